"""How a raster file is to be read: its bands, its transparency and its stretch.

The plugin and the command line both ask here, so that they agree. Each part is judged when
it is first needed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from ..errors import SourceError
from ..progress import Report, quiet
from ..raster.grid import Layout, Tiling, Window
from .collar import MARGIN, Fill, corner_fills, filled, find_collar, may_be_lossy
from .colour_bands import colour_bands
from .raster_file import RasterFile
from .value_range import display_range, is_transparency, outlying_fill

PATCHES = Layout(256)
PATCH_COUNT = 32
OVERVIEW_SIDE, OVERVIEW_STRIPS = 1024, 16

NO_NODATA = "none"


def parse_nodata(text: str) -> float | str:
    """A number, or `NO_NODATA`."""
    try:
        return NO_NODATA if text.strip().lower() == NO_NODATA else float(text)
    except ValueError:
        raise SourceError(f'The nodata value must be a number or "none", not {text!r}.') from None


class Reading:
    """`bands` and `nodata`, a number or `NO_NODATA`, overrule what the file says or shows."""

    def __init__(
        self,
        file: RasterFile,
        bands: Sequence[int] = (),
        nodata: float | str | None = None,
        report: Report = quiet,
    ) -> None:
        self._file, self._report = file, report
        self._whole = Window(0, 0, file.width, file.height)
        self._nodata = None if nodata is None else parse_nodata(str(nodata))
        self.bands = list(bands) or colour_bands(file)
        if len(self.bands) not in (1, 3) or not all(0 < n <= len(file.bands) for n in self.bands):
            raise SourceError(f"Choose one band or three, each from 1 to {len(file.bands)}.")
        self.first = file.bands[self.bands[0] - 1]
        if self.first.dtype.startswith("complex"):
            raise SourceError(f"{file.name} holds complex numbers; convert it to amplitudes.")
        self.has_palette = len(self.bands) == 1 and self.first.role == "palette"
        self.stretched = not self.has_palette and self.first.dtype != "uint8"
        """Whether the values are measurements, whose range is found from a sample."""

    @cached_property
    def alpha(self) -> tuple[int, float]:
        """The band that truly is transparency, or 0, and its value for opaque."""
        roles = [band.role for band in self._file.bands]
        band = roles.index("alpha") + 1 if "alpha" in roles else 0
        if not band or band in self.bands:
            return 0, 255
        if not self._file.placed and self.first.dtype == "uint8":
            return band, 255
        patches = (np.nan_to_num(self._file.values([band], w).ravel()) for w in self._patches())
        sample = np.concatenate([*islice(filter(np.any, patches), PATCH_COUNT)] or [[255]])
        opaque = 255 if sample.dtype == np.uint8 else float(sample.max())
        return (band if is_transparency(sample) else 0), opaque

    @cached_property
    def declared(self) -> list[Fill]:
        """The nodata value that the user or the file gives. NaN is always nodata."""
        value = self.first.nodata if self._nodata is None else self._nodata
        if value is None or isinstance(value, str) or not math.isfinite(value):
            return []
        return [Fill(value)]

    @cached_property
    def collars(self) -> list[Fill]:
        """Undeclared fill that reaches the picture's edge."""
        bilevel = self.first.tags.get("NBITS") == "1"
        if self._nodata is not None or self.has_palette or bilevel:
            return []
        right, bottom = self._file.width - 1, self._file.height - 1
        places = [Window(x, y, 1, 1) for y in (0, bottom) for x in (0, right)]
        corners = [self._file.values(self.bands, w)[:, 0] for w in places if self._opacity(w).all()]
        candidates = corner_fills(np.hstack(corners)) if corners else []
        if not (values := [value for value in candidates if value != self.first.nodata]):
            return []
        overview = self._overview()
        reduced = overview.shape[1:] != (self._file.height, self._file.width)
        found = (find_collar(overview, value, self._file.placed, reduced) for value in values)
        return [collar for collar in found if collar]

    @cached_property
    def outliers(self) -> list[Fill]:
        """An undeclared value, such as -9999, that lies far from all measurements."""
        if self._nodata is not None or not self.stretched:
            return []
        value = outlying_fill(self.sample(self.declared))
        return [] if value is None else [Fill(value)]

    @cached_property
    def fills(self) -> list[Fill]:
        everywhere = [*self.declared, *self.outliers]
        known = [fill.value for fill in everywhere]
        return everywhere + [collar for collar in self.collars if collar.value not in known]

    @cached_property
    def range(self) -> tuple[np.ndarray, np.ndarray]:
        """The values of black and of white in each band."""
        if self.stretched:
            black, white = display_range(self.sample(self.fills))
        else:
            top = 2 ** int(self.first.tags.get("NBITS", 8)) - 1
            black, white = np.zeros(len(self.bands)), np.full(len(self.bands), top)
        return (white, black) if self.first.tags.get("MINISWHITE") == "YES" else (black, white)

    def read(self, window: Window, fills: Sequence[Fill]) -> tuple[np.ndarray, np.ndarray]:
        """The raw values of a window, and its alpha."""
        margin = MARGIN if any(may_be_lossy(self.first.dtype, fill.value) for fill in fills) else 0
        x, y, width, height = window
        wide = Window(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
        wide = wide.intersect(self._whole)
        values, alpha = self._file.values(self.bands, wide), self._opacity(window)
        rows, columns = window.within(wide)
        for fill in fills:
            zone = fill.zone_in(wide, self._file.width, self._file.height)
            if self.has_palette:
                alpha[values[0, rows, columns] == fill.value] = 0
            elif zone is None or zone.any():
                alpha[filled(values, fill.value, zone)[rows, columns]] = 0
        values = values[:, rows, columns]
        if values.dtype.kind == "f":
            alpha[~np.isfinite(values).all(axis=0)] = 0
        return values, alpha

    def sample(self, fills: Sequence[Fill]) -> np.ndarray:
        """Valid values as bands × pixels, in runs along rows."""
        reads = (self.read(patch, fills) for patch in self._patches())
        valid = (values[:, alpha > 0] for values, alpha in reads if alpha.any())
        return np.hstack([*islice(valid, PATCH_COUNT)] or [np.zeros((len(self.bands), 1))])

    def describe(self, fill: Fill) -> str:
        """A sentence on a fill that the file does not declare."""
        what = f"the value {fill.value:g}" if fill.zone is None else f"a collar of {fill.value:g}"
        return f"{self._file.name} has {what} where it has no data, so that was left transparent."

    def _opacity(self, window: Window) -> np.ndarray:
        band, opaque = self.alpha
        alpha = np.full((window.height, window.width), 255, np.uint8)
        if band:
            share = np.nan_to_num(self._file.values([band], window)[0]) * (255 / opaque)
            alpha = np.rint(share.clip(0, 255)).astype(np.uint8)
        if (mask := self._file.mask(window)) is not None:
            alpha[mask == 0] = 0
        return alpha

    def _patches(self) -> Iterator[Window]:
        patches = Tiling(self._file.width, self._file.height, PATCHES).scattered()
        for done, patch in enumerate(patches):
            self._report("Reading", done / len(patches))
            yield patch

    def _overview(self) -> np.ndarray:
        width, height = self._file.width, self._file.height
        step = max(max(width, height) / OVERVIEW_SIDE, 1)
        rows, columns = math.ceil(height / step), math.ceil(width / step)
        cuts = np.unique(np.linspace(0, rows, OVERVIEW_STRIPS + 1).astype(int)).tolist()
        strips = []
        for start, stop in zip(cuts, cuts[1:]):
            self._report("Reading", start / rows)
            top, bottom = start * height // rows, stop * height // rows
            window = Window(0, top, width, bottom - top)
            strips.append(self._file.values(self.bands, window, (stop - start, columns)))
        return np.concatenate(strips, axis=1)
