"""The list of camera positions that a film flies through."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from ...mapping.i18n import tr
from ...stylize.film.flight import Pose
from ..actions import icon
from ..widgets import column, row
from .camera import Camera, aim
from .views import View

POSE = Qt.ItemDataRole.UserRole
ROWS = 5


class Stops(QWidget):
    """A click on a position takes the camera there, and dragging one changes the order."""

    changed = pyqtSignal()

    def __init__(self, view: View, poses: tuple[Pose, ...]) -> None:
        super().__init__()
        self._view = view
        self.list = QListWidget()
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.list.setFixedHeight(ROWS * (self.fontMetrics().height() + 4))
        self.list.setToolTip(tr("Click a position to see it, and drag it to change the order."))
        self.list.itemClicked.connect(lambda item: aim(view.cameraController(), _pose(item)))
        self.list.model().rowsMoved.connect(lambda *_: self.changed.emit())
        self.add = QPushButton(icon("/symbologyAdd.svg"), tr("Add this view"), autoDefault=False)
        self.remove = QPushButton(icon("/symbologyRemove.svg"), tr("Remove"), autoDefault=False)
        self.add.clicked.connect(self._add)
        self.remove.clicked.connect(self._remove)
        self.setLayout(column(self.list, row(self.add, self.remove)))
        for pose in poses:
            self._append(pose)

    @property
    def poses(self) -> tuple[Pose, ...]:
        return tuple(_pose(self.list.item(n)) for n in range(self.list.count()))

    def _add(self) -> None:
        self._append(Camera.of(self._view).pose)
        self.changed.emit()

    def _remove(self) -> None:
        self.list.takeItem(self.list.currentRow())
        self.changed.emit()

    def _append(self, pose: Pose) -> None:
        text = tr("Facing {:.0f}°, tilted {:.0f}°, from {:,.0f} away")
        item = QListWidgetItem(text.format(-pose.yaw % 360, pose.pitch, pose.distance), self.list)
        item.setData(POSE, [*pose.target, pose.distance, pose.pitch, pose.yaw])
        self.list.setCurrentItem(item)


def _pose(item: QListWidgetItem) -> Pose:
    x, y, z, *rest = item.data(POSE)
    return Pose((x, y, z), *rest)
