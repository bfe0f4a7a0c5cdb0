"""Short names for array types, and a quick way to join records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Records = NDArray[Any]  # a structured array; kernels read its fields as attributes


def joined(*parts: Records) -> Records:
    """A new array of these records, which have one type. numpy would copy field by field, ten times as slowly."""
    raw = np.dtype((np.void, parts[0].itemsize))
    return np.concatenate([part.view(raw) for part in parts]).view(parts[0].dtype)
