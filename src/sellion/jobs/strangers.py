"""Where an overlay must be blurred."""

from pathlib import Path

from sellion.geometry import Box
from sellion.imaging import Picture
from sellion.networks import FaceDetector
from sellion.tracking import Frame
from sellion.tracking.finder import is_same_face

_HOLD_S = 0.6
_MIN_NEAR_SCORE = 0.5  # below it are mostly shirts, whose blur would cover half the picture
_SEARCH_PX = (384, 1280)


class StrangerFinder:
    """Finds every face that has no name, where the tracker finds only those it can fit.

    The tracker also searches just a few times a second, and heeds `--max-faces` and `--region`.
    Here the detectors run on all of every frame, and a place stays hidden for a moment after.
    """

    def __init__(self, models: Path | None) -> None:
        self._detector = FaceDetector(models)
        self._held: list[tuple[float, Box]] = []

    def find(self, picture: Picture, frame: Frame) -> list[Box]:
        least_px, most_px = _SEARCH_PX
        side_px = min(max(picture.width_px // 2, picture.height_px // 2, least_px), most_px)
        near = [d for d in self._detector.detect_near(picture) if d.score >= _MIN_NEAR_SCORE]
        detections = near + self._detector.detect_far(picture, side_px)
        seen = [(frame.time_s, detection.box) for detection in detections]
        if frame.index:
            seen += [(s, box) for s, box in self._held if 0 <= frame.time_s - s <= _HOLD_S]
        named = [face.box for face in frame.faces if face.name is not None]
        self._held = [(frame.time_s, face.box) for face in frame.faces if face.name is None]
        for time_s, box in seen:
            is_covered = any(box.overlap(other) > 0.55 for _, other in self._held)
            if not is_covered and not any(is_same_face(box, other) for other in named):
                self._held.append((time_s, box))
        return [box for _, box in self._held]
