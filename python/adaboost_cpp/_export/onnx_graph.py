"""A small builder of ONNX graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

ML = "ai.onnx.ml"
OPSET, IR_VERSION = 15, 8  # far from the newest, so that older runtimes can read the file


def element_type(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class Graph:
    """Nodes in order. Values are known by name, and no two get the same one."""

    def __init__(self) -> None:
        self._proto = onnx.ModelProto(ir_version=IR_VERSION, producer_name="adaboost_cpp")
        self._proto.graph.name = "adaboost_cpp"
        self._names = {""}
        self.ml_opset = 3

    def _claim(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def inputs(self, names: Sequence[str], dtypes: Sequence[DTypeLike], columns: int) -> list[str]:
        """Declare the inputs, first of all. They keep their names, unless empty or repeated."""
        taken, claimed = {""}, []
        self._names.update(names)
        for wanted, dtype in zip(names, dtypes, strict=True):
            name = self._claim(wanted) if wanted in taken else wanted
            taken.add(name)
            claimed.append(name)
            value = helper.make_tensor_value_info(name, element_type(dtype), ["rows", columns])
            self._proto.graph.input.append(value)
        return claimed

    def output(self, name: str, value: str, dtype: DTypeLike, *columns: int) -> None:
        """Publish a value that no node reads."""
        node = next(node for node in self._proto.graph.node if node.output[0] == value)
        name = node.output[0] = self._claim(name)
        info = helper.make_tensor_value_info(name, element_type(dtype), ["rows", *columns])
        self._proto.graph.output.append(info)

    def constant(self, value: ArrayLike) -> str:
        name = self._claim(f"constant{len(self._names)}")
        self._proto.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add a node and name its result. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = self._claim(f"{operator}{len(self._names)}")
        node = self._proto.graph.node.add(op_type=operator, domain=domain, name=result)
        node.input.extend(names)
        node.output.append(result)
        for key, value in attributes.items():
            _set_attribute(node, key, value)
        return result

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.add("Cast", value, to=element_type(dtype))

    def second_result(self) -> str:
        """Name the second result of the node that was added last."""
        node = self._proto.graph.node[-1]
        name = self._claim(f"{node.name}second")
        node.output.append(name)
        return name

    def finish(self, metadata: dict[str, str]) -> onnx.ModelProto:
        self._proto.opset_import.add(domain="", version=OPSET)
        self._proto.opset_import.add(domain=ML, version=self.ml_opset)
        helper.set_model_props(self._proto, metadata)
        return self._proto


def _set_attribute(node: onnx.NodeProto, key: str, value: Any) -> None:
    """Arrays skip onnx's helper, which inspects every one of what may be millions of entries."""
    if not isinstance(value, np.ndarray):
        node.attribute.append(helper.make_attribute(key, value))
    elif key.endswith("_tensor"):
        node.attribute.append(helper.make_attribute(key, numpy_helper.from_array(value)))
    elif value.dtype == object:
        node.attribute.add(name=key, type=onnx.AttributeProto.STRINGS).strings.extend(
            value.tolist()
        )
    else:
        node.attribute.add(name=key, type=onnx.AttributeProto.INTS).ints.extend(value.tolist())
