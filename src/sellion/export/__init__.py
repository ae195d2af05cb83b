"""Results to files and to other programs: tables, overlays, plots, faces, opentrack and ROS."""

from sellion.export.faces import write_mesh, write_rectified
from sellion.export.in_memory import to_arrow, to_pandas
from sellion.export.opentrack import OpenTrack
from sellion.export.overlay import SIGNATURE, OverlayVideo, write_overlay_photo
from sellion.export.plot import PLOT_SUFFIXES, AnglePlot, plot_angles
from sellion.export.reference import RelativeTo
from sellion.export.ros import RosTransform, ros_transform
from sellion.export.rows import Column, RowLayout
from sellion.export.tables import Table, open_table

__all__ = [
    "PLOT_SUFFIXES",
    "SIGNATURE",
    "AnglePlot",
    "Column",
    "OpenTrack",
    "OverlayVideo",
    "RelativeTo",
    "RosTransform",
    "RowLayout",
    "Table",
    "open_table",
    "plot_angles",
    "ros_transform",
    "to_arrow",
    "to_pandas",
    "write_mesh",
    "write_overlay_photo",
    "write_rectified",
]
