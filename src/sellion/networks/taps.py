"""Reading a LiteRT network's inner layers."""
# mypy: allow-untyped-calls

import struct
from collections.abc import Sequence

from ai_edge_litert import schema_py_generated as schema

_OUTPUTS_SLOT = 8  # of a subgraph's table: its third field


def with_taps(content: bytes, tensors: Sequence[int]) -> bytes:
    """The same network, with these tensors as further outputs.

    A flatbuffer's list cannot grow in place, so a longer one is appended and pointed to.
    """
    graph = schema.Model.GetRootAs(content).Subgraphs(0)
    outputs = [*graph.OutputsAsNumpy().tolist(), *tensors]
    pointer = graph._tab.Pos + graph._tab.Offset(_OUTPUTS_SLOT)
    buffer = bytearray(content) + bytes(-len(content) % 4)
    struct.pack_into("<I", buffer, pointer, len(buffer) - pointer)
    return bytes(buffer + struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs))
