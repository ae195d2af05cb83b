"""`sellion.Gallery`."""

from collections.abc import Iterable
from functools import lru_cache
from threading import Lock

from sellion.fitting import HeadFitter
from sellion.head import HeadModel
from sellion.identity.crops import Crop
from sellion.identity.decisions import DEFAULT_FAR
from sellion.identity.gallery import AbstractGallery
from sellion.imaging import Picture
from sellion.networks import Crop as Square
from sellion.networks import Detection
from sellion.tracking import Face
from sellion.tracking.acquaintance import Acquaintance
from sellion.tracking.finder import FaceFinder
from sellion.tracking.follower import View
from sellion.tracking.naming import Namer

_finder_lock = Lock()


class Gallery(AbstractGallery):
    """Enrolled people, in one file that threads and processes may share.

    Args:
        path: the file. A new one is readable by its owner only. None keeps people in memory.
        recogniser: for a new gallery: "embedded" (the default), "sface" or a network's file.
        create: whether to make the file if it is missing.
    """

    def identify(self, faces: Iterable[Face], far: float = DEFAULT_FAR) -> list[Face]:
        """The faces of one photo, with their `name` and `match_score`.

        `far` is the rate at which a stranger may be given any name.
        """
        return list(Namer(self, far).name_photo(list(faces)))

    def _refit(self, crop: Crop, head_model: HeadModel) -> Face | None:
        view = View(Picture.from_array(crop.rgb), crop.camera, 0.0)
        square = Square.around_detection(Detection(1, crop.box, crop.five_px))
        with _finder_lock:
            finder = _finder(head_model)
            found = finder.look(view.picture, view.camera, square, None, passes=3)
            if found is None:
                return None
            acquaintance = Acquaintance(finder.fitter, view, found)
            return acquaintance.as_face(view, 0, found.confidence, found.outline)


@lru_cache(1)
def _finder(head_model: HeadModel) -> FaceFinder:
    return FaceFinder(HeadFitter(head_model))
