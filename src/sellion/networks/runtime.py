"""Loading and running a LiteRT network on one thread."""
# mypy: allow-untyped-calls

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from sellion.compiled import kernel
from sellion.errors import InputError
from sellion.geometry.arrays import Floats, Pixels

PACKED_WEIGHTS = Path(__file__).parent / "weights"

_stderr_lock = threading.Lock()


def read_network(name: str, folder: Path | None) -> bytes:
    """The bytes of a network's file, from `folder` or from those packed with sellion."""
    path = Path(folder or PACKED_WEIGHTS) / f"{name}.tflite"
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    # Decoding and calibration hold for these very networks, so another one must not pass.
    if f"{hashlib.sha256(content).hexdigest()}  {path.name}" not in _checksums():
        raise InputError(f"{path}: damaged, or not the network from mediapipe 0.10.21")
    return content


def _checksums() -> list[str]:
    return (Path(__file__).parent / "SHA256SUMS").read_text("ascii").splitlines()


class Network:
    """A network that takes one RGB picture. Not for two threads at once."""

    def __init__(
        self, content: bytes, size_px: tuple[int, int], input_range: tuple[float, float]
    ) -> None:
        self._interpreter = Interpreter(model_content=_resized(content, size_px), num_threads=1)
        index = self._interpreter.get_input_details()[0]["index"]
        self._interpreter.resize_tensor_input(index, [1, size_px[1], size_px[0], 3])
        with _without_stderr():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(index)
        self._outputs = [d["index"] for d in self._interpreter.get_output_details()]
        self._black = np.float32(input_range[0])
        self._gain = np.float32((input_range[1] - input_range[0]) / 255)

    def __call__(self, rgb: Pixels) -> list[Floats]:
        # The view is not kept: LiteRT refuses to run while one is alive.
        _scale(rgb.reshape(-1), self._gain, self._black, self._input().reshape(-1))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


@kernel
def _scale(levels: Pixels, gain: np.float32, black: np.float32, tensor: Floats) -> None:
    for i in range(min(len(levels), len(tensor))):
        tensor[i] = gain * np.float32(levels[i]) + black


def _resized(content: bytes, size_px: tuple[int, int]) -> bytes:
    """Fit a convolutional network to another input size.

    Only its upsampling layers state a size, each as a constant (height, width).
    """
    buffer = bytearray(content)
    model = schema.Model.GetRootAs(buffer)
    graph = model.Subgraphs(0)
    _, height, width, _ = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()
    if (width, height) == size_px:
        return content
    for i in range(graph.OperatorsLength()):
        operator = graph.Operators(i)
        if operator.BuiltinOptionsType() == schema.BuiltinOptions.ResizeBilinearOptions:
            constant = model.Buffers(graph.Tensors(operator.Inputs(1)).Buffer())
            size = constant.DataAsNumpy().view("<i4")
            size[:] = size * size_px[::-1] // (height, width)
    return bytes(buffer)


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and its Python API has no switch for that."""
    with _stderr_lock, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
