"""Names the features that a style highlights, while it mutes the rest."""

from __future__ import annotations

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QStringListModel, Qt
from qgis.PyQt.QtGui import QFocusEvent
from qgis.PyQt.QtWidgets import QCompleter, QLineEdit

from ...mapping.i18n import tr
from ...mapping.render.guidance import Guidance
from ..state import State

SEPARATOR = ";"
"""A name may hold a comma."""

MOST_NAMES = 20_000


class _LastNameCompleter(QCompleter):
    def splitPath(self, text: str) -> list[str]:
        return [text.rpartition(SEPARATOR)[2].strip()]

    def pathFromIndex(self, index: object) -> str:
        before = self.widget().text().split(SEPARATOR)[:-1]
        return f"{SEPARATOR} ".join([*map(str.strip, before), super().pathFromIndex(index)])


class HighlightBox(QLineEdit):
    """Offers the names that the guides have."""

    def __init__(self, state: State) -> None:
        super().__init__(clearButtonEnabled=True)
        self._state, self.guidance = state, Guidance()
        self._shown: tuple[str, ...] = ()
        self.setPlaceholderText(tr("Names, as in Market Square; Harbour"))
        self.setToolTip(tr("Features with these names stand out, and the rest is muted."))
        self._names = QStringListModel(self)
        completer = _LastNameCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.setCompleter(completer)
        completer.activated.connect(self._store)
        self.editingFinished.connect(self._store)
        self.textEdited.connect(lambda text: None if text else self._store())

    def show_names(self, names: tuple[str, ...]) -> None:
        if names != self._shown:
            self._shown = names
            self.setText(f"{SEPARATOR} ".join(names))

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._names.setStringList(self._known_names())
        super().focusInEvent(event)

    def _known_names(self) -> list[str]:
        names = set()
        for role in self.guidance.roles:
            layer = QgsProject.instance().mapLayer(role.layer)
            if (
                isinstance(layer, QgsVectorLayer)
                and (at := layer.fields().lookupField("name")) >= 0
            ):
                names |= {n for n in layer.uniqueValues(at, MOST_NAMES) if isinstance(n, str) and n}
        return sorted(names, key=str.casefold)

    def _store(self) -> None:
        names = tuple(filter(None, map(str.strip, self.text().split(SEPARATOR))))
        if names != getattr(self._state.style, "highlight", names):
            self._state.edit_style(highlight=names)
