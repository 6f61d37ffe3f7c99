"""The methods by which an estimator is exported."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from .._export.c import to_c
from .._fitted.record import Fitted

if TYPE_CHECKING:
    from onnx import ModelProto


class Exports:
    """A base of `Estimator`."""

    def _require_fit(self) -> Fitted:
        raise NotImplementedError

    def to_onnx(self, dtype: DTypeLike | None = None) -> "ModelProto":
        """Export the model as an ONNX graph. This needs the ``onnx`` extra.

        Parameters
        ----------
        dtype : {numpy.float32, numpy.float64}, default=None
            The type of the graph's input. None is that of training.

        Returns
        -------
        onnx.ModelProto
            The graph.
        """
        from .._export.onnx import to_onnx  # onnx is optional.

        return to_onnx(self._require_fit(), dtype)

    def to_c(self, prefix: str = "model", dtype: DTypeLike = "float64") -> str:
        """Export the model as one C99 file without dependencies.

        Parameters
        ----------
        prefix : str, default="model"
            What the names in the file begin with.
        dtype : {numpy.float32, numpy.float64}, default="float64"
            The type that the file computes in. float32 is for microcontrollers: its tables are
            compact, and a model that needs more digits is refused.

        Returns
        -------
        str
            The source code.
        """
        return to_c(self._require_fit(), prefix, dtype)

    # skl2onnx looks for these three methods on a model that it does not know.

    def onnx_parser(self) -> Callable[..., Any]:
        """Tell skl2onnx which outputs the model has. Only skl2onnx calls this.

        Returns
        -------
        callable
            The parser.
        """
        from .._export.skl2onnx import parser_of  # skl2onnx is optional.

        return parser_of(self)

    def onnx_shape_calculator(self) -> Callable[..., None]:
        """Tell skl2onnx the shapes of the outputs. Only skl2onnx calls this.

        Returns
        -------
        callable
            The shape calculator.
        """
        from .._export.skl2onnx import set_shapes

        return set_shapes

    def onnx_converter(self) -> Callable[..., None]:
        """Give skl2onnx the model's graph. Only skl2onnx calls this.

        Returns
        -------
        callable
            The converter.
        """
        from .._export.skl2onnx import convert

        return convert
