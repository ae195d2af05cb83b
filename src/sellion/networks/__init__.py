"""The face detectors and the landmark network: the only code that runs a neural network."""

from sellion.networks.detector import Detection, FaceDetector
from sellion.networks.landmarker import Crop, Landmarker, Landmarks

__all__ = ["Crop", "Detection", "FaceDetector", "Landmarker", "Landmarks"]
