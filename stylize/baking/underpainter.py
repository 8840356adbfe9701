"""Draws the cartoons that a teacher with an `underpaint` style sees in place of the photo."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from ..analysis.measurements import Measurements
from ..engines.contract import EngineOpener, EngineRequest
from ..pipeline.loop import Drawing, draw_in_memory
from ..pipeline.source import ArraySource, Mosaic, Source
from ..pipeline.survey import survey
from ..progress import Report
from ..raster.pixels import Pixels
from ..styles import Style
from .samples import LEAST_TILES, Place, Sample


class Underpainter:
    """Finishes before the teacher is opened, as a recogniser may need the one worker too."""

    def __init__(self, style: Style, open_engine: EngineOpener) -> None:
        self._request = EngineRequest(style.but(treatment="photo"), "cpu")
        self._open_engine = open_engine
        self._measured: dict[int, Measurements] = {}

    def underpaint(self, samples: Sequence[Sample], seconds: float, report: Report) -> list[Sample]:
        """As many of the samples as the time allows, each with its underpainting."""
        started, done = time.monotonic(), list[Sample]()

        def watch(stage: str, fraction: float) -> None:
            report("Underpainting", len(done) / len(samples))

        for sample in samples:
            done.append(replace(sample, underpainting=self._draw(sample.place, watch)))
            if len(done) >= LEAST_TILES and time.monotonic() - started > seconds:
                break
        return done

    def _draw(self, place: Place, report: Report) -> Pixels:
        """As a job does: on the source's own pixels, and with the tone of the whole source."""
        source, area = place.source, place.resampler.needs(place.window)
        crop = ArraySource(source.read(area))
        crop.aspect, crop.ground = source.aspect, source.ground.moved(area.x, area.y)
        like = self._measure(source, report)
        cartoon = draw_in_memory(Drawing(crop, self._request, self._open_engine, report, like))
        return place.resampler.read(lambda part: cartoon[part.within(area)], place.window)

    def _measure(self, source: Source, report: Report) -> Measurements:
        if id(source) not in self._measured:
            self._measured[id(source)] = survey(source, Mosaic.of(source), report)
        return self._measured[id(source)]
