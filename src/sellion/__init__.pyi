from sellion.errors import InputError as InputError
from sellion.export import OpenTrack as OpenTrack
from sellion.export import plot_angles as plot_angles
from sellion.export import ros_transform as ros_transform
from sellion.export import to_arrow as to_arrow
from sellion.export import to_pandas as to_pandas
from sellion.geometry import Box as Box
from sellion.geometry import Camera as Camera
from sellion.geometry import HeadPose as HeadPose
from sellion.geometry import Lens as Lens
from sellion.head import HeadModel as HeadModel
from sellion.jobs import Gallery as Gallery
from sellion.jobs import analyze as analyze
from sellion.jobs import solve as solve
from sellion.jobs import solve_file as solve_file
from sellion.jobs import track as track
from sellion.labels import Label as Label
from sellion.labels import ShapeMap as ShapeMap
from sellion.media import LiveSource as LiveSource
from sellion.media import read_camera as read_camera
from sellion.tracking import Face as Face
from sellion.tracking import Frame as Frame
from sellion.tracking import Mesh as Mesh
from sellion.tracking import RectifiedFace as RectifiedFace
from sellion.tracking import Solution as Solution
from sellion.tracking import Tracker as Tracker

__version__: str
