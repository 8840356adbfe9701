"""The panel of touch-ups: how a shape is chosen, and what is said of it."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.gui import QgsColorButton, QgsDockWidget
from qgis.PyQt.QtCore import QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from qgis.PyQt.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from ...mapping.i18n import tr
from ...mapping.render.images import painting
from ...mapping.touch_up.corrections_layer import Meaning, role_labels
from ...stylize.styles.role_colours import USUAL
from ..actions import icon
from ..widgets import SPACING, column, flat_button, note, question, row
from .shape_tool import BRUSH, CLICK, ERASE, POLYGON

SWATCHES = {
    **{role: colours[0] for role, colours in USUAL.items()},
    "buildings": USUAL["roofs"][0],
    "paved": USUAL["ground"][0],
    "crop": "#e6c878",
    "bare": "#c99868",
}
FIRST_COLOUR = "#e8483e"
BRUSH_PIXELS, BRUSH_STEP = (4, 120), 4
COLUMNS = 3


def swatch(role: str) -> QIcon:
    """A role's usual colour, or an empty frame for none."""
    (picture := QPixmap(64, 64)).fill(Qt.GlobalColor.transparent)
    with painting(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(SWATCHES[role]).darker(150) if role else QColor("gray"), 4))
        painter.setBrush(QColor(SWATCHES.get(role, "transparent")))
        painter.drawRoundedRect(QRectF(6, 6, 52, 52), 12, 12)
    return QIcon(picture)


class TouchUpPanel(QgsDockWidget):
    """Holds the choices, and does nothing with them."""

    mode_chosen = pyqtSignal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("Touch up"), parent)
        self.setObjectName("geotoonTouchUp")
        self._hints = {
            CLICK: tr("Click a roof, a river or a field. Shift adds it to the last shape."),
            BRUSH: tr("Drag to paint. The keys [ and ] change the brush's size."),
            POLYGON: tr("Click each corner, then right-click to finish."),
            ERASE: tr("Click a touch-up to take it away."),
        }
        self.modes = {
            CLICK: _button(tr("Click"), "/mActionSelect.svg"),
            BRUSH: _button(tr("Brush"), "/propertyicons/symbology.svg"),
            POLYGON: _button(tr("Polygon"), "/mActionCapturePolygon.svg"),
            ERASE: _button(tr("Erase"), "/mActionDeleteSelectedFeatures.svg"),
        }
        for mode, button in self.modes.items():
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            button.clicked.connect(lambda _=False, mode=mode: self.mode_chosen.emit(mode))
        self.roles, grid = {}, QGridLayout()
        for index, (role, label) in enumerate({"": tr("As it is"), **role_labels()}.items()):
            self.roles[role] = _button(label, swatch(role))
            grid.addWidget(self.roles[role], *divmod(index, COLUMNS))
        grid.setSpacing(0)
        self._groups = [self._group(buttons.values()) for buttons in (self.modes, self.roles)]
        self.roles[""].setChecked(True)

        self.smaller = _button(tr("Smaller"), "/symbologyRemove.svg")
        self.larger = _button(tr("Larger"), "/symbologyAdd.svg")
        self.smaller.setToolTip(tr("Take a smaller shape for the last click: ["))
        self.larger.setToolTip(tr("Take a larger shape for the last click: ]"))
        self.brush = QSlider(Qt.Orientation.Horizontal, toolTip=tr("The size of the brush"))
        self.brush.setRange(*BRUSH_PIXELS)
        self.brush.setSingleStep(BRUSH_STEP)
        self.sam = QCheckBox(tr("Use SAM"))
        self.sam.setToolTip(tr("SAM 2.1 finds shapes far better than their colours do."))
        self.has_colour, self.highlight = QCheckBox(tr("Colour")), QCheckBox(tr("Highlight"))
        self.highlight.setToolTip(tr("Ring it, and mute all that is not highlighted."))
        self.colour = QgsColorButton(None, tr("Colour"))
        self.colour.setColor(QColor(FIRST_COLOUR))
        self.colour.colorChanged.connect(lambda: self.has_colour.setChecked(True))
        self.name = QLineEdit(placeholderText=tr("Name (optional)"))
        self.undo = _button(tr("Undo"), "/mActionUndo.svg")
        self.redo = _button(tr("Redo"), "/mActionRedo.svg")
        self.done = _button(tr("Done"), "/mIconSuccess.svg")
        self.status, self._mode, self._work = note(), "", ""
        # The buttons under it must not move as its text changes.
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        page = QWidget()
        page.setLayout(
            column(
                row(*self.modes.values()),
                self.status,
                row(self.smaller, self.larger, self.sam, self.brush),
                question(tr("What is it?")),
                grid,
                row(self.has_colour, self.colour, self.highlight),
                self.name,
                row(self.undo, self.redo, self.done),
                None,
            )
        )
        page.layout().setContentsMargins(*[SPACING] * 4)
        self.setWidget(page)

    @property
    def meaning(self) -> Meaning:
        role = next(role for role, button in self.roles.items() if button.isChecked())
        colour = self.colour.color().name() if self.has_colour.isChecked() else ""
        return Meaning(role, colour, self.name.text().strip(), self.highlight.isChecked())

    def show_mode(self, mode: str) -> None:
        """With none, another of QGIS's tools has the map."""
        self._mode, group = mode, self._groups[0]
        group.setExclusive(False)
        for name, button in self.modes.items():
            button.setChecked(name == mode)
        group.setExclusive(True)
        for widget in (self.smaller, self.larger, self.sam):
            widget.setVisible(mode != BRUSH)
        self.brush.setVisible(mode == BRUSH)
        self.show_work(self._work)

    def show_work(self, text: str) -> None:
        """What is being done, or else how to go on."""
        self._work, idle = text, tr("The cartoon follows any edit of the Touch-ups layer.")
        self.status.setText(text or self._hints.get(self._mode, idle))

    def _group(self, buttons: Iterable[QToolButton]) -> QButtonGroup:
        group = QButtonGroup(self)
        for button in buttons:
            button.setCheckable(True)
            group.addButton(button)
        return group


def _button(text: str, picture: QIcon | str) -> QToolButton:
    button = flat_button(text, icon(picture) if isinstance(picture, str) else picture)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button
