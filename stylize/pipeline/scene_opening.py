"""Understands a source: by its guides, by a recogniser, or by both."""

from __future__ import annotations

from ..analysis.measurements import Measurements
from ..analysis.recognisers.odds import ALIGN
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import recogniser_of
from ..errors import SourceError
from ..guides.index import FeatureIndex
from ..progress import Report
from ..raster.canvas import Canvas
from ..raster.resampling import squaring
from .map_scene import MapScene
from .scene_cells import SceneCells
from .source import Mosaic, Source, grid_of
from .store import TileStore
from .understanding import Understanding


def open_scene(
    source: Source,
    mosaic: Mosaic,
    measured: Measurements,
    request: EngineRequest,
    open_engine: EngineOpener,
    store: TileStore,
    report: Report,
    part: Canvas | None = None,
) -> SceneCells:
    """The scene of a source, or of a part of it, for the request's style."""
    grid, (across, down), index = grid_of(source), squaring(measured.aspect), None
    if source.guides:
        if not measured.metres:
            raise SourceError("Guides need a picture that has a CRS and a geotransform.")
        metres = measured.metres, measured.metres * down / across
        index = FeatureIndex(source.guides, grid, metres, report)
    if not source.has_imagery and not (index and index.counts):
        raise SourceError("There is nothing to draw: no feature in the area has a role.")
    if not source.has_imagery or not (recogniser := recogniser_of(request.style)):
        return MapScene(grid, grid.zoomed(across, down, ALIGN), measured.metres / across, index)
    nadir = getattr(request.style, "view", "auto") != "oblique"
    scene = Understanding(source, mosaic, measured, recogniser, nadir, index)
    scene.recognise(request, open_engine, store, report, part)
    return scene
