"""The tone of a whole job, measured once so that every tile is graded alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tone:
    """Plain numbers, so that it travels as JSON. The defaults describe a well-exposed photo."""

    artwork: bool = False
    """The picture is flat artwork, such as a street map, and not a photo."""


def measure_tone(samples: Sequence[NDArray[np.uint8]]) -> Tone:
    """Measure RGBA tiles that are spread over the job. Each has some opaque pixels."""
    return Tone()
