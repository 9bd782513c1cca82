"""The way in to the ONNX export, which can be imported without the extra."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from hornbeam.errors import HornbeamError
from hornbeam.tree.data import single_target

if TYPE_CHECKING:
    from onnx import ModelProto


def export_onnx(model: Any) -> "ModelProto":
    """An ONNX model that predicts as the tree does, in double precision.

    Each column that the tree asks about is an input of that name, with one entry for each row.
    Numbers are doubles, text is strings, and dates and times are NumPy's 64-bit counts. A tree
    fitted on an array of numbers has the one input `X`. The outputs are `prediction`, for classes
    `probabilities`, `leaf`, and `segment` if leaves have names; it is "" for those that have none.

    >>> onnx.save(export_onnx(model), "penguins.onnx")
    """
    tree = single_target(model, "ONNX")
    if find_spec("onnx") is None:
        raise HornbeamError('ONNX export needs an extra: pip install "hornbeam[onnx]".')
    from hornbeam.exports.onnx_model import onnx_model

    return onnx_model(tree)
