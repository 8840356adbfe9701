"""`NDArray` for code that runs inside QGIS. Its macOS builds have NumPy 1.20, which lacks it."""

from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray
else:
    NDArray = GenericAlias(np.ndarray, (Any, TypeVar("Scalar")))

__all__ = ["NDArray"]
