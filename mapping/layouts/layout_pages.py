"""What a layout's map shows on each page, as recipes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from qgis.core import (
    QgsLayout,
    QgsLayoutItemMap,
    QgsMapSettings,
    QgsPrintLayout,
    QgsProject,
    QgsReadWriteContext,
    QgsUnitTypes,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QSizeF
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...stylize.errors import SourceError
from ...stylize.pipeline.line_weight import MILLIMETRES_PER_INCH
from ...stylize.raster.grid import Tiling, Window
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import Style
from ..i18n import tr
from ..jobs.plan import Choices, plan
from ..render.recipe import Recipe
from ..render.reduced_source import ReducedSource
from .map_override import remove_override


@dataclass(frozen=True)
class Page:
    """The map on one page."""

    recipe: Recipe
    view: QgsMapSettings
    """As the layout would render it, with the variables of the layout and of its atlas."""
    number: int
    feature: int | None
    """The id of the atlas's feature."""

    @property
    def on_top(self) -> tuple[str, ...]:
        """The layers that are drawn over the cartoon, and not through the engine."""
        recipe = self.recipe
        return recipe.crisp + (recipe.guidance.on_top if recipe.guidance and recipe.guided else ())


class PageSource(ReducedSource):
    """Made on the main thread. If it is `bare`, labels and crisp layers are left to the layout."""

    def __init__(self, page: Page, project: QgsProject, bare: bool) -> None:
        with ExitStack() as overridden:
            # A map's locked styles and its theme are lent to the layers, as QGIS lends them.
            for name, xml in page.view.layerStyleOverrides().items():
                layer = project.mapLayer(name) if name in page.recipe.layers else None
                if layer is not None and layer.styleManager().setOverrideStyle(xml):
                    overridden.callback(layer.styleManager().restoreOverrideStyle)
            super().__init__(page.recipe, project)
            self.copies.finish()
        self._bare, settings = bare, self._renderer.settings
        settings.setExpressionContext(page.view.expressionContext())
        settings.setLabelBlockingRegions(page.view.labelBlockingRegions())
        settings.setLabelBoundaryGeometry(page.view.labelBoundaryGeometry())

    def is_empty(self) -> bool:
        """Whether the page lies beyond its imagery, or with none, beyond all its guides."""
        if self.has_imagery or not self.guides:
            tiles = Tiling(self.width, self.height).scattered()
            return not any(self.read(tile)[..., 3].any() for tile in tiles)
        return not any(True for layer in self.guides.layers for _ in layer.records())

    def overlay(self, window: Window, cartoon: Pixels) -> Pixels:
        return cartoon if self._bare else super().overlay(window, cartoon)


def maps_of(layout: QgsLayout) -> list[QgsLayoutItemMap]:
    """A layout's maps, largest first."""
    maps = [item for item in layout.items() if isinstance(item, QgsLayoutItemMap)]
    if not maps:
        raise SourceError(tr("This layout has no map; add one first."))
    return sorted(maps, key=lambda item: -item.rect().width() * item.rect().height())


def layout_of(item: QgsLayoutItemMap) -> QgsPrintLayout:
    """The print layout that holds a map. QGIS's bindings may know it only as a `QgsLayout`."""
    if not item.layout().inherits("QgsPrintLayout"):
        raise SourceError(tr("A report's maps cannot be drawn; use a print layout."))
    return sip.cast(item.layout(), QgsPrintLayout)


def copy_of(item: QgsLayoutItemMap) -> tuple[QgsPrintLayout, QgsLayoutItemMap]:
    """A private copy of a map's layout, and the map in it, showing its own layers."""
    # `clone` would give the items new ids.
    layout = QgsPrintLayout(item.layout().project())
    document, context = QDomDocument(), QgsReadWriteContext()
    layout.readXml(layout_of(item).writeXml(document, context), document, context)
    # QGIS 3.22 reads this setting without applying it.
    layout.atlas().setHideCoverage(layout.atlas().hideCoverage())
    own = next(other for other in maps_of(layout) if other.uuid() == item.uuid())
    remove_override(own)
    return layout, own


def paper_size(item: QgsLayoutItemMap) -> tuple[float, float]:
    """A map's width and height in millimetres."""
    unit = QgsUnitTypes.LayoutUnit.LayoutMillimeters
    size = item.layout().convertFromLayoutUnits(item.rect().size(), unit)
    return size.width(), size.height()


def pages_of(
    item: QgsLayoutItemMap, style: Style, dpi: float, crisp: Sequence[str] = ()
) -> list[Page]:
    """One page, or one for each feature if the layout has an atlas."""
    layout, own = copy_of(item)
    choices, pages = Choices(crisp=tuple(crisp)), []
    for number, feature in enumerate(_turning_pages(layout), 1):
        size = (max(round(side * dpi / MILLIMETRES_PER_INCH), 1) for side in paper_size(own))
        view = own.mapSettings(own.extent(), QSizeF(*size), dpi, True)
        if not view.hasValidSettings():
            raise SourceError(tr("The map shows no area; give it an extent first."))
        view.setBackgroundColor(own.backgroundColor() if own.hasBackground() else QColor("white"))
        pages.append(Page(plan(choices, style, view, layout.project()), view, number, feature))
    return pages


def page_count(item: QgsLayoutItemMap) -> int:
    """How many times a map is printed."""
    layout, _ = copy_of(item)
    return layout.atlas().updateFeatures() if has_atlas(layout) else 1


def has_atlas(layout: QgsPrintLayout) -> bool:
    """Whether a layout is printed once for each feature of a layer."""
    return layout.atlas().enabled() and layout.atlas().coverageLayer() is not None


def _turning_pages(layout: QgsPrintLayout) -> Iterator[int | None]:
    if not has_atlas(layout):
        yield None
        return
    atlas = layout.atlas()
    if not atlas.beginRender():
        raise SourceError(tr("The atlas has no pages; check its coverage layer and its filter."))
    while atlas.next():
        yield layout.reportContext().feature().id()
    atlas.endRender()
