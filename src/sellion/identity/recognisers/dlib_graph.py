"""dlib's ResNet as an ONNX graph."""

from typing import Any

import numpy as np

from sellion.identity.recognisers.dlib_file import SIDE_PX, Convolution, Weights
from sellion.networks.onnx_runtime import import_extra

_OPSET, _IR_VERSION = 13, 8


def as_onnx(weights: Weights) -> bytes:
    """A network from 1 x 3 x 150 x 150 RGB, 0 to 255, to dlib's own 128 numbers."""
    graph = _Graph()
    x = graph.add("Sub", "face", weights.mean_rgb.reshape(3, 1, 1))
    stem = weights.stem._replace(filters=weights.stem.filters / 256)
    x = graph.add("Relu", graph.convolve(x, stem))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])
    side = _strided(_strided(SIDE_PX, 7), 3)
    for first, second in weights.blocks:
        y = graph.convolve(graph.add("Relu", graph.convolve(x, first)), second)
        if first.stride == 2:
            # dlib adds tensors of different sizes as if the smaller went on with zeros.
            x = graph.add("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
            x = graph.pad(x, channels=first.filters.shape[0] - first.filters.shape[1])
            y = graph.pad(y, side=_strided(side, 2) - _strided(side, 3))
            side = _strided(side, 2)
        x = graph.add("Relu", graph.add("Add", y, x))
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    return graph.finish(graph.add("MatMul", x, weights.output), weights.output.shape[1])


def _strided(side: int, window: int) -> int:
    return (side - window) // 2 + 1


class _Graph:
    def __init__(self) -> None:
        self._onnx = import_extra("onnx")
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, x: str, *others: str | np.ndarray, **attributes: object) -> str:
        inputs = [x, *(one if isinstance(one, str) else self._constant(one) for one in others)]
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def convolve(self, x: str, layer: Convolution) -> str:
        strides, pads = [layer.stride] * 2, [layer.padding] * 4
        return self.add("Conv", x, layer.filters, layer.biases, strides=strides, pads=pads)

    def pad(self, x: str, channels: int = 0, side: int = 0) -> str:
        amounts = np.array([0, 0, 0, 0, 0, channels, side, side], np.int64)
        return self.add("Pad", x, amounts) if amounts.any() else x

    def finish(self, output: str, size: int) -> bytes:
        helper, real = self._onnx.helper, self._onnx.TensorProto.FLOAT
        inputs = [helper.make_tensor_value_info("face", real, [1, 3, SIDE_PX, SIDE_PX])]
        outputs = [helper.make_tensor_value_info(output, real, [1, size])]
        graph = helper.make_graph(self._nodes, "dlib_resnet", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name
