"""Reading the weights in dlib_face_recognition_resnet_model_v1.dat, without dlib.

The file is dlib's own serialisation: a version for each layer, then the layers from the input up.
Only this one architecture is read, so every size is known before it is allocated.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sellion.errors import InputError
from sellion.geometry.arrays import Floats

SIDE_PX = 150
BLOCK_CHANNELS = (32, 32, 32, 64, 64, 64, 64, 128, 128, 128, 256, 256, 256, 256)
HALVING_BLOCKS = (3, 7, 10, 13)

_OUTPUTS = 128
_MOST_LAYERS = 200
_INPUT_LAYER_VERSION = 3


class Convolution(NamedTuple):
    """With the affine layer that follows it folded in."""

    filters: Floats
    """(out, in, rows, columns)"""
    biases: Floats
    stride: int
    padding: int


class Weights(NamedTuple):
    mean_rgb: Floats
    stem: Convolution
    blocks: tuple[tuple[Convolution, Convolution], ...]
    output: Floats
    """(256, 128)"""


def read_weights(content: bytes) -> Weights:
    reader = _Reader(content)
    reader.expect(1)
    reader.name("loss_metric_2")
    reader.reals(2)
    if not any(reader.integer() == _INPUT_LAYER_VERSION for _ in range(_MOST_LAYERS)):
        raise reader.fault()
    reader.name("input_rgb_image_sized")
    mean_rgb = np.array(reader.reals(3), np.float32)
    reader.expect(SIDE_PX, SIDE_PX)
    stem = _convolution(reader, (BLOCK_CHANNELS[0], 3, 7, 7), stride=2, is_first=True)
    _plain_layer(reader, "relu_")
    _plain_layer(reader, "max_pool_2", 3, 3, 2, 2, 0, 0)
    blocks = tuple(_blocks(reader))
    _plain_layer(reader, "avg_pool_2", 0, 0, 1, 1, 0, 0)
    reader.name("fc_2")
    reader.expect(_OUTPUTS, BLOCK_CHANNELS[-1])
    output = reader.tensor(BLOCK_CHANNELS[-1] * _OUTPUTS).reshape(-1, _OUTPUTS)
    return Weights(mean_rgb, stem, blocks, output)


def _blocks(reader: "_Reader") -> Iterator[tuple[Convolution, Convolution]]:
    for i, channels in enumerate(BLOCK_CHANNELS):
        stride = 2 if i in HALVING_BLOCKS else 1
        first = _convolution(reader, (channels, BLOCK_CHANNELS[max(i - 1, 0)], 3, 3), stride)
        _plain_layer(reader, "relu_")
        second = _convolution(reader, (channels, channels, 3, 3), stride=1)
        if stride == 2:
            _plain_layer(reader, "avg_pool_2", 2, 2, 2, 2, 0, 0)
        _plain_layer(reader, "add_prev_")
        _plain_layer(reader, "relu_")
        yield first, second


def _convolution(
    reader: "_Reader", shape: tuple[int, int, int, int], stride: int, is_first: bool = False
) -> Convolution:
    count, _, side, _ = shape
    padding = side // 2 if stride == 1 else 0
    reader.name("con_4")
    filters, biases = np.split(reader.tensor(math.prod(shape) + count), [-count])
    reader.expect(count, side, side, stride, stride, padding, padding)
    reader.expect(1, *shape, 1, 1, count, 1, 1)  # the two views into the parameters
    reader.reals(4)  # learning rates
    reader.training_state()
    if is_first:
        reader.integer()  # samples for each picture
    reader.name("affine_")
    gains, shifts = np.split(reader.tensor(2 * count), 2)
    reader.expect(1, 1, count, 1, 1, 1, 1, count, 1, 1, 0)  # its two views, and "by channel"
    reader.training_state()
    with np.errstate(over="ignore"):  # the runtime refuses an output that is not finite
        filters = filters.reshape(shape) * gains[:, None, None, None]
        return Convolution(filters, biases * gains + shifts, stride, padding)


def _plain_layer(reader: "_Reader", name: str, *settings: int) -> None:
    reader.name(name)
    reader.expect(*settings)
    reader.training_state()


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = memoryview(content), 0

    def fault(self) -> InputError:
        return InputError(f"not dlib's face recognition ResNet, or damaged near byte {self._at}")

    def take(self, count: int) -> memoryview:
        if self._at + count > len(self._content):
            raise self.fault()
        self._at += count
        return self._content[self._at - count : self._at]

    def integer(self) -> int:
        """A byte with the sign in its top bit and the length in its low four, then the digits."""
        (control,) = self.take(1)
        size = int.from_bytes(self.take(control & 0x0F), "little")
        return -size if control & 0x80 else size

    def reals(self, count: int) -> list[float]:
        """Each is a whole mantissa and a power of two."""
        parts = [(self.integer(), self.integer()) for _ in range(count)]
        if any(not -200 < exponent < 32 for _, exponent in parts):
            raise self.fault()
        return [math.ldexp(*part) for part in parts]

    def expect(self, *integers: int) -> None:
        if any(self.integer() != integer for integer in integers):
            raise self.fault()

    def name(self, name: str) -> None:
        self.expect(len(name))
        if self.take(len(name)) != name.encode():
            raise self.fault()

    def tensor(self, size: int) -> Floats:
        self.expect(2)
        if math.prod([self.integer() for _ in range(4)]) != size:
            raise self.fault()
        values = np.frombuffer(self.take(4 * size), "<f4")
        if not np.isfinite(values).all():
            raise self.fault()
        return values

    def training_state(self) -> None:
        """Three flags, and three tensors that are empty in a saved network."""
        self.take(3)
        for _ in range(3):
            self.tensor(0)
