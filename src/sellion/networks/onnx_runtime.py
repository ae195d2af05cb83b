"""Running an ONNX network that turns one picture into one vector."""

import importlib
import os
from types import ModuleType

import numpy as np

from sellion.errors import InputError, require_extra
from sellion.geometry.arrays import Floats

_NODES_THAT_MAY_SCALE = 8
_FATAL_ONLY = 4


def import_extra(name: str) -> ModuleType:
    """A library of the `onnx` extra."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
    require_extra(name, "onnx", "This recogniser")
    return importlib.import_module(name)


class OnnxNetwork:
    """Runs on one thread. Several threads may call it at once."""

    def __init__(self, content: bytes, side_px: int, name: str) -> None:
        import_extra("onnxruntime")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        self._name = name
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
            self._input = self._session.get_inputs()[0].name
            self(np.zeros((side_px, side_px, 3), np.float32))
        except Exception as error:  # onnxruntime's errors share no other base
            cause = str(error).partition("\n")[0].removeprefix(f"{name}: ")
            raise InputError(
                f"{name}: not an ONNX network for {side_px}x{side_px} RGB faces ({cause})"
            ) from error

    def __call__(self, rgb: Floats) -> Floats:
        """The first output for an (H, W, 3) picture, given to it as 1 x 3 x H x W."""
        planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], np.float32)
        vector = np.asarray(self._session.run(None, {self._input: planes})[0], np.float32)
        if vector.size < 2 or vector.size != max(vector.shape) or not np.isfinite(vector).all():
            raise InputError(f"{self._name}: its output is not one vector of finite numbers")
        return vector.ravel()


def scales_its_input(content: bytes) -> bool:
    """Whether a network starts by subtracting and multiplying, as MXNet's exports and SFace do."""
    first = import_extra("onnx").load_model_from_string(content).graph.node[:_NODES_THAT_MAY_SCALE]
    before_filters = set()
    for node in first:
        if node.op_type == "Conv":
            break
        before_filters.add(node.op_type)
    return "Sub" in before_filters and not before_filters.isdisjoint({"Mul", "Div"})
