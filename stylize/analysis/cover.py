"""The classes of land cover, and the odds that a recogniser gives for them."""

from __future__ import annotations

from enum import IntEnum


class Cover(IntEnum):
    """The bands of an array of odds. A raster of classes holds these plus 1, and 0 for nodata."""

    BUILDING = 0
    PAVED = 1
    WATER = 2
    TREE = 3
    GRASS = 4
    CROP = 5
    BARE = 6


CLASSES = len(Cover)
"""The odds of these first bands add up to 1. The two that follow stand alone."""

STREET = CLASSES
"""The odds of a street, as against a yard or a car park."""

RIM = CLASSES + 1
"""The odds of a roof's outline, which parts roofs that touch."""

CLEARED = RIM
"""Once the roofs are found, that band says how far a guide has overruled what the photo shows."""

BANDS = CLASSES + 2
