"""Results that are drawn from files with touch-ups, afresh or by patching."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import rasterio

from geotoon.files import FileSink, open_guided
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.guides.guide_layers import GuideLayer, Guides
from geotoon.stylize.pipeline.destination import free_name
from geotoon.stylize.pipeline.job import Job, run_job
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import load_style
from geotoon.stylize.touch_up.placing import Placing
from geotoon.stylize.touch_up.retoucher import Retoucher


def pixels_of(path, level=None):
    with rasterio.open(path, **({} if level is None else {"overview_level": level})) as file:
        return np.moveaxis(file.read(), 0, 2).astype(int)


class Studio:
    """One input in one style. Shapes are given in its pixels."""

    def __init__(self, folder, path, style="storybook", pixel_size=0.0, **changes):
        self._folder, self._open = folder, partial(open_guided, path, pixel_size=pixel_size)
        self.request = EngineRequest(load_style(style).but(**changes))
        with self._open() as source:
            self.geotransform = source.georeference["transform"].to_gdal()
            self.whole = Window(0, 0, source.width, source.height)

    def record(self, shape, **fields):
        return Placing(self.geotransform).to_map(shape).wkb, fields

    def fresh(self, records=()):
        with self._open() as source:
            if records:
                guides = source.guides or Guides(self.geotransform)
                layer = GuideLayer("Touch-ups", "corrections", lambda: records)
                source.guides = replace(guides, layers=[layer, *guides.layers])
            job = Job(self.request, free_name(self._folder / "result.tif"))
            return run_job(job, source, partial(FileSink, source), start_in_numpy).path

    @contextmanager
    def retoucher(self, result):
        with self._open() as source:
            place = source, self.geotransform, self.request, start_in_numpy, Window(0, 0, 1, 1)
            retoucher = Retoucher(result, *place)
            yield retoucher
            retoucher.close()
