"""Finds the red, green and blue bands of a raster by their names, wavelengths or tags."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import SourceError
from .raster_file import Band, RasterFile

COLOURS = ("red", "green", "blue")
NANOMETRES = ((655, 45), (555, 35), (475, 40))
"""The middle of each colour, and how far from it a band may be."""

SENSOR_BAND = re.compile(r"(?:^|[\W_])B0?(\d{1,2}A?)(?:$|[\W_])", re.IGNORECASE)
NOT_ON_OLD_LANDSAT = {"8A", "9", "10", "11", "12"}
WAVELENGTH = re.compile(r"(\d+(?:\.\d+)?) ?(?:nm|nanomet|[uµμ]m|micromet)", re.IGNORECASE)
WAVELENGTH_TAGS = ("central_wavelength_um", "wavelength", "center_wavelength")


def colour_bands(file: RasterFile) -> list[int]:
    """The one band or three to show. Raises `SourceError` where that would be a guess."""
    bands = file.bands
    # GDAL tags any three 8-bit bands as red, green and blue, so the tags count least.
    if found := _by_word([band.name for band in bands]) or _by_wavelength(bands):
        return found
    numbers = [match[1].upper() if (match := SENSOR_BAND.search(b.name)) else "" for b in bands]
    if found := _by_sensor_number(numbers):
        return found
    tagged = _by_word([band.role for band in bands])
    # Some tools call the bands of any picture b1, b2 and b3.
    of_a_sensor = sum(bool(n) and b.name != f"b{n}" for n, b in zip(numbers, bands)) >= 3
    if tagged and not (of_a_sensor and tagged == [1, 2, 3]):
        return tagged
    if of_a_sensor or len(bands) > 4:
        names = ", ".join(band.name for band in bands if band.name)
        raise SourceError(
            f"{file.name} has {len(bands)} bands{f' ({names})' if of_a_sensor else ''} and does "
            "not say which are red, green and blue; choose them, as in --bands 3,2,1, or under "
            "Bands in Processing."
        )
    return [1, 2, 3] if len(bands) >= 3 else [1]


def _by_word(names: Sequence[str]) -> list[int]:
    words = [set(re.findall("[a-z]+", name.lower())) - {"band", "b", "sr", "nm"} for name in names]
    found = [words.index({colour}) + 1 for colour in COLOURS if {colour} in words]
    return found if len(found) == 3 else []


def _by_wavelength(bands: Sequence[Band]) -> list[int]:
    lengths, found = [_nanometres(band) for band in bands], []
    for middle, reach in NANOMETRES:
        offset, number = min((abs(length - middle), n) for n, length in enumerate(lengths, 1))
        if offset > reach:
            return []
        found.append(number)
    return found


def _nanometres(band: Band) -> float:
    tagged = (f"{text} nm" for name, text in band.tags.items() if name.lower() in WAVELENGTH_TAGS)
    match = WAVELENGTH.search(" ".join([*tagged, band.name]))
    length = float(match[1]) if match else 0.0
    return length * 1000 if length < 20 else length


def _by_sensor_number(numbers: Sequence[str]) -> list[int]:
    """B4 is red on Sentinel-2 and Landsat 8 and 9. On older Landsats B3 is, and B1 is blue."""
    if list(numbers) == ["3", "2", "1"]:
        return [1, 2, 3]
    newer = "1" not in numbers or NOT_ON_OLD_LANDSAT & set(numbers)
    if newer and {"2", "3", "4"} <= set(numbers):
        return [numbers.index(number) + 1 for number in "432"]
    return []
