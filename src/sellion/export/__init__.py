"""Results to files: tables, overlays, rectified faces and meshes."""

from sellion.export.faces import write_mesh, write_rectified
from sellion.export.overlay import SIGNATURE, OverlayVideo, write_overlay_photo
from sellion.export.rows import Column, RowLayout
from sellion.export.tables import Table, open_table

__all__ = [
    "SIGNATURE",
    "Column",
    "OverlayVideo",
    "RowLayout",
    "Table",
    "open_table",
    "write_mesh",
    "write_overlay_photo",
    "write_rectified",
]
