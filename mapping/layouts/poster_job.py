"""Draws every page of a layout's map with one measurement and one pen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Callable, NamedTuple

from qgis.core import QgsLayoutItemMap

from ...stylize.analysis.measurements import Measurements
from ...stylize.engines.contract import EngineRequest
from ...stylize.errors import SourceError
from ...stylize.pipeline.destination import Destination, check_output, saving
from ...stylize.pipeline.geotiff import result_bytes
from ...stylize.pipeline.line_weight import check_weight, for_paper, usual_weight
from ...stylize.pipeline.loop import Drawing
from ...stylize.pipeline.provenance import provenance
from ...stylize.pipeline.shares import Shares
from ...stylize.pipeline.source import Mosaic
from ...stylize.pipeline.survey import SAMPLES, measure_as, sample, survey
from ...stylize.progress import Report
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import Style
from ..i18n import tr
from ..install.host import open_engine, request_for
from ..jobs.memory import bounded_memory
from ..main_thread import on_main_thread
from ..render.layer_facts import files_of
from ..results.geotiff_sink import GeoTiffSink
from .layout_pages import Page, PageSource, pages_of, paper_size
from .map_override import can_stay_live


@dataclass(frozen=True)
class PosterOptions:
    """With 0, the line weight suits the map's size, and the resolution is the layout's."""

    millimetres: float = 0.0
    dpi: float = 0.0
    crisp: tuple[str, ...] = ()
    like: str = ""
    for_layout: bool = True
    """Whether the layout will show the cartoons. If so, it draws the labels itself, as vectors."""


class DrawnPage(NamedTuple):
    """A page, and its GeoTIFF."""

    page: Page
    path: Path
    bare: bool
    """Whether its labels and crisp layers were left to the layout."""


class PosterJob:
    """Made on the main thread. A page's layers are copied when its turn comes."""

    def __init__(self, item: QgsLayoutItemMap, style: Style, options: PosterOptions) -> None:
        self._style, self._like, self._project = style, options.like, item.layout().project()
        self.millimetres = options.millimetres or usual_weight(*paper_size(item))
        check_weight(self.millimetres)
        self.dpi = options.dpi or item.layout().renderContext().dpi()
        self.pages = pages_of(item, style, self.dpi, options.crisp)
        recipes = [page.recipe for page in self.pages]
        self._bare = options.for_layout and can_stay_live(recipes, self._project)
        layers = map(self._project.mapLayer, {name for r in recipes for name in r.layers})
        self._inputs = [*files_of(layers), *style.local_files()]
        self._ran = style
        self.notices: list[str] = []
        self.cancelled = Event()
        self._source: PageSource | None = None

    def cancel(self) -> None:
        self.cancelled.set()
        if (source := self._source) is not None:
            source.cancel()

    def summary(self) -> str:
        """What ran, once the pages are drawn."""
        frame, count = self.pages[0].recipe.frame, len(self.pages)
        pages = tr("1 page") if count == 1 else tr("{:,} pages").format(count)
        text = tr("{}, by the {} engine: {} of {:,} × {:,} px, at {:g} dpi, with lines of {:g} mm")
        sizes = frame.width, frame.height, self.dpi, self.millimetres
        return text.format(self._ran.name, tr(self._ran.engine), pages, *sizes)

    def page_file(self, output: Path, page: Page) -> Path:
        """An atlas's pages are numbered after the output's name."""
        if page.feature is None:
            return output
        digits = max(len(str(len(self.pages))), 3)
        return output.with_stem(f"{output.stem}-{page.number:0{digits}}")

    def save_maps(self, output: Path, overwrite: bool, report: Report) -> list[DrawnPage]:
        """Save the map of each page as a GeoTIFF. None appears until all are drawn."""
        files, saved = [self.page_file(output, page) for page in self.pages], []
        with self.claiming(output, files, overwrite) as claim:
            for drawn in self.draw(claim, report):
                file = self.page_file(output, drawn.page)
                own = claim if file == output else Destination(file, overwrite)
                with closing(own):
                    own.reserve(0)
                    drawn.path.replace(own.draft)
                    saved.append(drawn._replace(path=own.publish()))
            claim.discard()
        return saved

    @contextmanager
    def claiming(
        self, output: Path, files: Sequence[Path], overwrite: bool
    ) -> Iterator[Destination]:
        """Check the files that will be saved, and keep painted tiles under the output's name."""
        with saving(output):
            for file in files:
                check_output(file, overwrite, self._inputs)
            with closing(Destination(output, overwrite)) as claim:
                yield claim

    def draw(self, claim: Destination, report: Report) -> list[DrawnPage]:
        """Draw the pages into scratch files. After any failure, the same call continues."""
        sizes = [(page.recipe.frame.width, page.recipe.frame.height) for page in self.pages]
        pixels = sum(width * height for width, height in sizes)
        claim.reserve(pixels, sum(result_bytes(".tif", *size) for size in sizes))
        shares, drawn = Shares(report, len(self.pages)), []
        try:
            with bounded_memory() as tidy:
                like, request = self._settle_look(report)
                for page in self.pages:
                    source, share = self._open(page), shares.next(1)
                    if source.is_empty():
                        text = tr("Page {} has nothing to draw, so it has no cartoon.")
                        self.notices.append(text.format(page.number))
                        continue
                    path, layer = claim.scratch / f"{page.number}.tif", f"page {page.number} "
                    store = claim.store.layer(layer)
                    drawing = Drawing(source, request, open_engine, share, like, store=store)
                    with closing(drawing):
                        _save(drawing, page, path, share, tidy)
                    self.notices += [*source.notices(), *drawing.notices]
                    self._ran = drawing.style
                    drawn.append(DrawnPage(page, path, self._bare))
        finally:
            self._source, self.notices = None, list(dict.fromkeys(self.notices))
        return drawn

    def _open(self, page: Page) -> PageSource:
        opener = partial(PageSource, page, self._project, self._bare)
        self._source = source = on_main_thread(opener, self.cancelled)
        return source

    def _settle_look(self, report: Report) -> tuple[Measurements, EngineRequest]:
        """Measure pages that are spread over the atlas as one picture, and fit the pen to it."""
        stride, wanted = -(-len(self.pages) // SAMPLES), min(len(self.pages), SAMPLES)
        spread = sorted(self.pages, key=lambda page: (page.number - 1) % stride)
        sources = (source for source in map(self._open, spread) if not source.is_empty())
        samples: list[Pixels] = []
        model = None
        for done, source in enumerate(islice(sources, 1 if self._like else wanted)):
            report("Measuring", done / wanted)
            if source.has_imagery and not self._like:
                samples += sample(Mosaic.of(source), SAMPLES // wanted)
            model = model if model and model.has_imagery else source
        if model is None:
            raise SourceError(tr("There is nothing to draw: the map is empty."))
        if self._like:
            like = Measurements.from_json(self._like, tr("The cartoon to match"))
            like = like.on(model.ground.metres, model.aspect)
        else:
            like = measure_as(model, samples) if samples else survey(model, Mosaic.of(model))
        style, notices = for_paper(self._style, like, model.contents, self.millimetres, self.dpi)
        self.notices += notices
        return like, request_for(style)


def _save(
    drawing: Drawing, page: Page, path: Path, report: Report, tidy: Callable[[], None]
) -> None:
    with (
        closing(GeoTiffSink(page.recipe.frame, path, provenance(drawing))) as sink,
        closing(drawing.tiles()) as tiles,
    ):
        for window, pixels in tiles:
            sink.write(window, pixels)
            tidy()
        sink.finish(lambda stage, fraction: report("Drawing", 1.0))
