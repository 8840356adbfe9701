"""Keeps a finished result in step with its touch-ups, by drawing only what they change."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
from shapely import wkb
from shapely.errors import ShapelyError

from ..analysis import measurements
from ..engines.contract import Engine, EngineOpener, EngineRequest
from ..errors import GeoToonError
from ..guides.correction_records import STEP, TAG, checksum, corrections_tag
from ..guides.guide_layers import GuideLayer, Guides, Record
from ..guides.index import FeatureIndex
from ..guides.roles import CORRECTIONS
from ..pipeline.destination import Destination, saving
from ..pipeline.geotiff import BLOCK, MARKER
from ..pipeline.loop import Drawing, Recognised
from ..pipeline.provenance import provenance
from ..pipeline.scene_cells import SceneCells
from ..pipeline.source import Source, grid_of
from ..pipeline.store import TileStore
from ..pipeline.understanding import Understanding
from ..pipeline.windows_files import long_path
from ..progress import Report, quiet
from ..raster.canvas import Canvas
from ..raster.grid import Tiling, Window
from ..raster.pixels import Pixels
from ..raster.resampling import squaring
from ..styles import InkStyle
from .changes import changed_windows, differing
from .corrected_index import CorrectedIndex
from .placing import Placing, around
from .result_file import ResultFile
from .tiff_blocks import UnknownLayoutError

MOST_PIXELS = 32_000_000
"""A patch is held in memory. More is better left to a job, which can be stopped and continued."""

WINDOW = 384
"""The side of the windows that are painted. Smaller ones would be mostly margin."""

RIM, STRAYS = 8, 0.002
"""So many pixels are drawn around a change, and no more than this share may differ from before."""

SAME_TAGS = MARKER, "GEOTOON_ENGINE", "GEOTOON_SETTINGS", "GEOTOON_BOLDNESS"


class WholeChangeError(GeoToonError):
    """No patch would match the rest of the result, so all of it must be drawn again."""


class Retoucher:
    """One result, and its source, which this takes over and whose guides hold no touch-ups.

    It keeps what it has read and recognised. Use it from one thread at a time, and close it.
    """

    def __init__(
        self,
        path: Path,
        source: Source,
        geotransform: Sequence[float],
        request: EngineRequest,
        open_engine: EngineOpener,
        first: Window,
        report: Report = quiet,
        labelled: bool = True,
    ) -> None:
        """`first` is a part that is prepared at once. `labelled` is as in `GuideLayer`."""
        self.source, self.placing = source, Placing(geotransform)
        self._path, self._request, self._open = path, request, open_engine
        self._has_guides, self._guides = bool(source.guides), source.guides or Guides(geotransform)
        self._known, self._labelled = dict[str, Record](), labelled
        self._shown: tuple[list[str], Drawing] | None = None
        self._recognised = [first]
        with self._opened("rb") as result:
            self._like = measurements.Measurements.from_json(
                result.tag(measurements.TAG), path.name
            )
        self._store, source.guides = TileStore(""), self._guides
        plain = Drawing(
            source, request, open_engine, report, self._like, store=self._store, only=first
        )
        plain.close()
        self._plain, self._scene = plain, cast(SceneCells, plain.understanding)

    def prepare(self, part: Window, report: Report = quiet) -> None:
        """Recognise what decides a part of the picture, unless that has been done."""
        scene, part = self._scene, part.intersect(grid_of(self.source).whole)
        if isinstance(scene, Understanding) and part not in map(part.intersect, self._recognised):
            request = replace(self._request, style=self._plain.style)
            scene.recognise(request, self._open, self._store, report, Canvas(*part))
            self._recognised.append(part)

    def scene_at(self, part: Window, report: Report = quiet) -> SceneCells:
        """The scene as the result last showed it, of which a part may be asked for."""
        self.prepare(part, report)
        return cast(SceneCells, self._shown[1].understanding) if self._shown else self._scene

    def warm_up(self, part: Window, report: Report = quiet) -> None:
        """Do ahead what a touch-up in a part of the picture would wait for."""
        self._prepare_around(part, report)
        scene = self.scene_at(part, report)
        for cell in scene.cells.touching(grid_of(self.source).canvas(part, scene.grid).covering()):
            report("Recognising", 1.0)
            scene.scene(cell)

    def redraw(
        self, corrections: Sequence[Record], report: Report = quiet, earlier: Sequence[Record] = ()
    ) -> list[Window]:
        """Make the result show these touch-ups, and return the windows that were drawn.

        After any failure it is as it was. Those that it shows must have been given here before, or
        be among these or the `earlier` ones.
        """
        wanted = list(map(checksum, corrections))
        self._known.update({checksum(record): record for record in (*earlier, *corrections)})
        with self._opened("rb") as result:
            shown = result.tag(TAG).split()
        if not self._known.keys() >= set(shown):
            raise WholeChangeError("The cartoon shows touch-ups that are gone.")
        before = self._drawing_shown(shown, report)
        if shown == wanted:
            return []
        touched = [*filter(None, map(self._bounds, differing(shown, wanted)))]
        self._check_size(touched)
        with (
            closing(self._drawing(wanted, report)) as after,
            saving(self._path),
            closing(Destination(self._path, overwrite=True)),
            self._opened("r+b") as result,
        ):
            self._check_alike(result, before, after, shown)
            for part in touched:
                self._prepare_around(part, report)
            windows = changed_windows(before, after, touched)
            self._check_size(windows)
            parts = [self._drawn(after, window, report) for window in windows]
            _check_rims(result, parts, windows)
            report("Saving", 0.0)
            inner = [(window, new[window.within(at)]) for window, (at, new) in zip(windows, parts)]
            result.save(inner, {TAG: corrections_tag(corrections)})
        self._shown = wanted, after
        return windows

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def _opened(self, mode: str) -> Iterator[ResultFile]:
        try:
            with saving(self._path), long_path(self._path).open(mode, buffering=0) as file:
                yield ResultFile(file)  # type: ignore[arg-type]
        except UnknownLayoutError as error:
            raise WholeChangeError("The cartoon's file cannot be changed in part.") from error

    def _bounds(self, key: str) -> Window | None:
        """Of a touch-up that can be read and lies near the picture, in the picture's pixels."""
        try:
            shape = self.placing.to_pixels(wkb.loads(self._known[key][0]))
        except (ShapelyError, NotImplementedError):
            return None
        if shape.is_empty or not all(map(math.isfinite, shape.bounds)):
            return None
        near = around(shape).intersect(Canvas(*grid_of(self.source).whole).covering(2 * BLOCK))
        return near if near.width and near.height else None

    def _drawing(self, keys: list[str], report: Report) -> Drawing:
        scene, records = copy(self._scene), enumerate(map(self._known.__getitem__, keys))
        # Those of several layers have each their own steps.
        numbered = [(shape, {**fields, STEP: step}) for step, (shape, fields) in records]
        layer, (across, down) = (
            GuideLayer("", CORRECTIONS, numbered.copy, labelled=self._labelled),
            squaring(self._like.aspect),
        )
        metres = self._like.metres, self._like.metres * down / across
        own = Guides(self._guides.geotransform, [layer])
        index = CorrectedIndex(cast(FeatureIndex, scene.index), own, grid_of(self.source), metres)
        is_guided = self._has_guides or bool(keys)
        self.source.guides, scene.index = (self._guides, index) if is_guided else (None, None)
        found = Recognised(scene)
        return Drawing(
            self.source, self._request, self._in_blocks, report, self._like, recognised=found
        )

    def _drawing_shown(self, keys: list[str], report: Report) -> Drawing:
        if not self._shown or self._shown[0] != keys:
            self._shown = keys, self._drawing(keys, report)
            self._shown[1].close()
        return self._shown[1]

    def _in_blocks(self, request: EngineRequest, report: Report) -> Engine:
        """Its windows agree wherever they are cut, and small ones waste less around a patch."""
        engine = self._open(request, report)
        engine.info = replace(engine.info, layout=replace(engine.info.layout, size=WINDOW))
        return engine

    def _prepare_around(self, part: Window, report: Report) -> None:
        """For all the windows that share in a part, and all that those look at."""
        reach = math.ceil(self._plain.info.layout.reach * self._plain.boldness)
        self.prepare(Canvas(*part).covering(WINDOW + 2 * reach), report)

    def _check_size(self, windows: Sequence[Window]) -> None:
        if sum(window.width * window.height for window in windows) > MOST_PIXELS:
            raise WholeChangeError("These touch-ups cover much of the cartoon.")

    def _check_alike(
        self, result: ResultFile, before: Drawing, after: Drawing, shown: list[str]
    ) -> None:
        tags, names = provenance(after), cast(InkStyle, after.style).highlight
        old, new = (cast(SceneCells, drawing.understanding) for drawing in (before, after))
        if result.whole != after.output.whole or result.tag(TAG).split() != shown:
            raise WholeChangeError("Something else has changed the cartoon's file.")
        if result.tag(MARKER) != tags[MARKER]:
            raise WholeChangeError("Another version of GeoToon drew this cartoon.")
        is_stamped = [scene.has_things or bool(scene.index) for scene in (old, new)]
        if any(result.tag(name) != tags[name] for name in SAME_TAGS) or len(set(is_stamped)) > 1:
            raise WholeChangeError("With touch-ups, this style draws roofs and trees as things.")
        if len({bool(scene.index and scene.index.highlights(names)) for scene in (old, new)}) > 1:
            raise WholeChangeError("A highlight mutes all the rest.")

    def _drawn(self, drawing: Drawing, window: Window, report: Report) -> tuple[Window, Pixels]:
        """A window and its rim."""
        whole = drawing.output.whole
        window, tiles = Canvas(*window).covering(RIM).intersect(whole), Tiling(*whole[2:])
        self._prepare_around(window, report)
        pixels = drawing.read(window)
        # What lies on top is rendered in the job's own tiles, as its pixels depend on the extent.
        for tile in (tiles.window(*place) for place in tiles.touching(window)):
            shared, page = tile.intersect(window), np.zeros((tile.height, tile.width, 4), np.uint8)
            page[shared.within(tile)] = pixels[shared.within(window)]
            pixels[shared.within(window)] = drawing.overlaid(tile, page)[1][shared.within(tile)]
        return window, pixels


def _check_rims(
    result: ResultFile, parts: Sequence[tuple[Window, Pixels]], windows: Sequence[Window]
) -> None:
    """A patch that did not match what is around it would show as a seam."""
    for place, pixels in parts:
        rim = np.ones(pixels.shape[:2], bool)
        for window in windows:
            rim[window.intersect(place).within(place)] = False
        apart = np.abs(pixels[rim].astype(np.int16) - result.read(place)[rim]).max(1, initial=0)
        if (apart > 1).sum() > STRAYS * len(apart):
            raise WholeChangeError("The layers have changed since this cartoon was drawn.")
