"""A fitted model as a step of a graph that skl2onnx builds, such as that of a pipeline.

Inputs and outputs follow skl2onnx's conventions, and between them stands the graph of `to_onnx`.
A class is registered when skl2onnx first meets it, so importing the package needs no skl2onnx.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, compose
from skl2onnx import update_registered_converter  # type: ignore[import-untyped]
from skl2onnx.common.data_types import (  # type: ignore[import-untyped]
    DictionaryType,
    DoubleTensorType,
    FloatTensorType,
    Int64TensorType,
    SequenceType,
    StringTensorType,
)

from .._fitted.link import Link
from .._fitted.record import Fitted
from .onnx import label_constants, to_onnx
from .onnx_graph import ML, element_type

_ALIAS = "AdaBoostCpp"


def _fitted(model: Any) -> Fitted:
    fitted: Fitted = model._require_fit()
    return fitted


def _labels(link: Link) -> list[int] | list[str]:
    """The classes as skl2onnx has them: integers or text."""
    labels = label_constants(link.classes)
    if labels.dtype == object:
        return [str(label) for label in labels]
    if (labels.astype(np.int64) != labels).any():
        raise ValueError("skl2onnx takes only classes that are text or fit an int64.")
    return [int(label) for label in labels]


def _is_single(inputs: list[Any]) -> bool:
    """Whether float32 holds the inputs as they are."""
    return all(isinstance(each.type, FloatTensorType | StringTensorType) for each in inputs)


def _outputs(model: Any, scope: Any, inputs: list[Any]) -> list[Any]:
    fitted, declare = _fitted(model), scope.declare_local_variable
    if fitted.link is None:
        is_double = any(isinstance(each.type, DoubleTensorType) for each in inputs)
        return [declare("variable", DoubleTensorType() if is_double else FloatTensorType())]
    label = StringTensorType if isinstance(_labels(fitted.link)[0], str) else Int64TensorType
    if not scope.get_options(model, {"zipmap": True})["zipmap"]:
        return [declare("label", label()), declare("probabilities", FloatTensorType())]
    maps = SequenceType(DictionaryType(label([]), FloatTensorType([])))
    return [declare("output_label", label()), declare("output_probability", maps)]


def _parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
    """What skl2onnx does by itself for a class that is not yet registered."""
    operator = scope.declare_local_operator(_ALIAS, model)
    operator.inputs = inputs
    operator.outputs.extend(_outputs(model, scope, inputs))
    return operator.outputs


def parser_of(model: Any) -> Callable[..., list[Any]]:
    """Register the model's class, without which skl2onnx refuses the option "zipmap"."""
    options = {"zipmap": [True, False]}
    update_registered_converter(
        type(model), _ALIAS, set_shapes, convert, parser=_parse, options=options
    )
    return partial(_outputs, model)


def set_shapes(operator: Any) -> None:
    fitted = _fitted(operator.raw_operator)
    rows, link, outputs = operator.inputs[0].get_first_dimension(), fitted.link, operator.outputs
    if link is None:
        outputs[0].type.shape = [rows, 1]
        return
    outputs[0].type.shape = [rows, len(link.classes)] if link.multilabel else [rows]
    if not isinstance(outputs[1].type, SequenceType):
        outputs[1].type.shape = [rows, len(link.classes)]


def _connect_inputs(scope: Any, container: Any, given: list[Any], wanted: Any, count: int) -> None:
    """From one matrix or a variable per column, to the graph's one matrix or input per column."""

    def node(operator: str, inputs: list[str], result: str = "", **attributes: Any) -> str:
        result = result or scope.get_unique_variable_name(operator)
        container.add_node(operator, inputs, result, **attributes)
        return result

    widths = [each.type.shape[-1] if len(each.type.shape or ()) == 2 else 0 for each in given]
    if all(widths) and sum(widths) != count:
        raise ValueError(f"The model has {count} features, but skl2onnx gives it {sum(widths)}.")
    types = [each.type.tensor_type.elem_type for each in wanted]
    if TensorProto.STRING not in types:
        columns = [node("Cast", [each.full_name], to=types[0]) for each in given]
        node("Concat", columns, wanted[0].name, axis=1)
    elif len(given) == count:
        for each, place, kind in zip(given, wanted, types, strict=True):
            node("Cast", [each.full_name], place.name, to=kind)
    else:
        raise ValueError(
            "A model with columns of text needs an input for each column. Convert it with a "
            "DataFrame as the sample, or encode the text in an earlier step."
        )


def _connect_outputs(scope: Any, container: Any, link: Link | None, made: Any, wanted: Any) -> None:
    first = wanted[0].type.to_onnx_type().tensor_type.elem_type
    if link is None:
        axes, column = map(scope.get_unique_variable_name, ("axes", "column"))
        container.add_initializer(axes, element_type(np.int64), [1], [1])
        container.add_node("Unsqueeze", [made[0].name, axes], column)
        container.add_node("Cast", column, wanted[0].full_name, to=first)
        return
    container.add_node("Cast", made[0].name, wanted[0].full_name, to=first)
    if isinstance(wanted[1].type, SequenceType):
        key = "classlabels_strings" if first == TensorProto.STRING else "classlabels_int64s"
        container.add_node("ZipMap", made[1].name, wanted[1].full_name, ML, **{key: _labels(link)})
    else:
        container.add_node("Identity", made[1].name, wanted[1].full_name)


def convert(scope: Any, operator: Any, container: Any) -> None:
    fitted = _fitted(operator.raw_operator)
    proto = to_onnx(fitted, np.float32 if _is_single(operator.inputs) else np.float64)
    prefix = scope.get_unique_variable_name("adaboost_cpp") + "/"
    graph = compose.add_prefix_graph(proto.graph, prefix, inplace=True)
    _connect_inputs(scope, container, operator.inputs, graph.input, fitted.schema.n_features)
    container.nodes.extend(graph.node)
    container.initializers.extend(graph.initializer)
    container.node_domain_version_pair_sets.update(
        (opset.domain, opset.version) for opset in proto.opset_import
    )
    _connect_outputs(scope, container, fitted.link, graph.output, operator.outputs)
