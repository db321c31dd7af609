"""Writing an ONNX graph as a chain of calls."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# A tensor of the graph, by its name.
Node = str

CONTRIB = "com.microsoft"


class Graph:
    def __init__(self) -> None:
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        empty = helper.make_graph([], "tower", [], [])
        self._model = helper.make_model(empty, opset_imports=versions, ir_version=10)
        self._graph = self._model.graph

    def input(self, dtype: type[np.generic], *shape: int) -> Node:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info("input", kind, shape))
        return "input"

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Node:
        """Inputs that are not nodes become constants: floats as float32, integers as int64."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[Node]:
        names = [each if isinstance(each, Node) else self._constant(each) for each in inputs]
        outputs = [f"{operator}{len(self._graph.node)}.{index}" for index in range(count)]
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def serialize(self, output: Node) -> bytes:
        self._graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return self._model.SerializeToString()

    def _constant(self, values: Any) -> Node:
        array = np.asarray(values)
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name
