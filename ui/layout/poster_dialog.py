"""Asks for the style and the line weight of a layout's map."""

from __future__ import annotations

from qgis.core import QgsLayoutItemMap
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QWidget,
)

from ...mapping.i18n import tr
from ...mapping.layouts.layout_pages import page_count, paper_size
from ...mapping.library import library
from ...stylize.pipeline.line_weight import WEIGHTS, usual_weight
from ...stylize.styles import Style
from ..style_edits import plain_name, with_edits
from ..widgets import note, ok_or_cancel


class PosterDialog(QDialog):
    """It starts with the dock's style, and a weight that suits the map's size."""

    def __init__(self, parent: QWidget, item: QgsLayoutItemMap, style: Style) -> None:
        size, count = paper_size(item), page_count(item)
        super().__init__(parent)
        self.setWindowTitle(tr("Cartoon this map"))
        others = (other for other in library().values() if other.name != plain_name(style))
        self._styles = [style, *map(with_edits, others)]
        self.styles = QComboBox()
        self.styles.addItems([other.name for other in self._styles])
        self.weight = QDoubleSpinBox()
        self.weight.setRange(*WEIGHTS)
        self.weight.setSingleStep(0.05)
        self.weight.setSuffix(" mm")
        self.weight.setValue(usual_weight(*size))
        self.weight.setToolTip(tr("Of the outlines, on paper. Trees and marks grow with it."))
        text = tr("{}: {:.0f} × {:.0f} mm, at {:g} dpi").format(
            item.displayName(), *size, item.layout().renderContext().dpi()
        )
        self.sheet = note(text + (tr(", on {:,} pages").format(count) if count > 1 else ""))
        self.sheet.setWordWrap(False)
        form = QFormLayout(self)
        form.addRow(self.sheet)
        form.addRow(tr("Style"), self.styles)
        form.addRow(tr("Line weight"), self.weight)
        form.addRow(ok_or_cancel(self, tr("Draw")))

    @property
    def chosen_style(self) -> Style:
        return self._styles[self.styles.currentIndex()]
