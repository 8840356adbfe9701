"""The manual that ships with the plugin, readable offline."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument, QTextTable
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from ..mapping.i18n import tr

GUIDE = Path(__file__).parents[1] / "docs" / "guide.md"
PICTURE_WIDTH = 720


class Manual(QTextBrowser):
    """Shows Markdown pages, and follows the links between them."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(16)
        self.anchorClicked.connect(self._follow)
        self.sourceChanged.connect(self._space_tables)
        self.sourceChanged.connect(self._find_heading)
        self.setSource(QUrl.fromLocalFile(str(GUIDE)))

    def loadResource(self, kind: int, name: QUrl) -> object:
        if kind != QTextDocument.ResourceType.ImageResource:
            return super().loadResource(kind, name)
        picture = QImage(self.source().resolved(name).toLocalFile())
        width = min(picture.width(), PICTURE_WIDTH)
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)

    def _follow(self, link: QUrl) -> None:
        target = self.source().resolved(link)
        if target.isLocalFile() and target.path().endswith(".md"):
            self.setSource(target)
        elif target.isLocalFile():
            # Windows would run a source file, and not show it.
            QDesktopServices.openUrl(target.resolved(QUrl(".")))
        else:
            QDesktopServices.openUrl(target)

    def _space_tables(self) -> None:
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                form = table.format()
                form.setBorderCollapse(True)
                form.setCellPadding(5)
                form.setTopMargin(8)
                form.setBottomMargin(8)
                table.setFormat(form)

    def _find_heading(self, source: QUrl) -> None:
        """Qt gives the headings of Markdown no anchors."""
        block = self.document().begin()
        while source.fragment() and block.isValid():
            anchor = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == source.fragment():
                self.moveCursor(QTextCursor.MoveOperation.End)
                self.setTextCursor(QTextCursor(block))
                return
            block = block.next()


class HelpWindow(QDialog):
    """Opens at the guide."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("GeoToon help"))
        self.manual = Manual()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.close)
        self.back = buttons.addButton(tr("Back"), QDialogButtonBox.ButtonRole.ResetRole)
        self.back.setEnabled(False)
        self.back.clicked.connect(self.manual.backward)
        self.manual.backwardAvailable.connect(self.back.setEnabled)
        column = QVBoxLayout(self)
        column.addWidget(self.manual)
        column.addWidget(buttons)
        self.resize(PICTURE_WIDTH + 90, min(self.screen().availableSize().height() - 100, 900))
