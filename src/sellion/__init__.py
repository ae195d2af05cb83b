"""sellion fits a 3D head to every face in photos and video.

Names load on first use, so importing the package costs nothing; `__init__.pyi` has their types.
"""

from importlib import import_module

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "errors": ("InputError",),
    "export": ("OpenTrack", "plot_angles", "ros_transform", "to_arrow", "to_pandas"),
    "geometry": ("Box", "Camera", "HeadPose", "Lens"),
    "head": ("HeadModel",),
    "jobs": ("Gallery", "analyze", "solve", "solve_file", "track"),
    "jobs.many": ("track_files",),
    "labels": ("Label", "ShapeMap"),
    "media": ("LiveSource", "read_camera"),
    "tracking": ("Face", "Frame", "Mesh", "RectifiedFace", "Solution", "Tracker"),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = sorted(_MODULE_OF)  # noqa: PLE0605


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'sellion' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"sellion.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
