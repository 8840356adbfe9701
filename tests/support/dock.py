"""Works the dock's lists, menus and questions."""

from qgis.PyQt.QtWidgets import QAbstractScrollArea, QFileDialog


def open_dock(desktop, raster=True):
    if raster:
        desktop.add_raster()
        desktop.canvas.zoomByFactor(0.8)
    desktop.click("dock")
    dock = desktop.controller.panel
    desktop.wait_until(lambda: not dock.preview.image.isNull())
    return dock


def has_to_scroll(dock):
    areas = dock.findChildren(QAbstractScrollArea)
    return [area for area in areas if area.isVisible() and area.verticalScrollBar().maximum()]


def pick(box, text):
    assert box.findText(text) >= 0
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def choose(menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def choose_file(monkeypatch, path, kind=""):
    for dialog in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), kind))


def draw_again(desktop, answer, restyle=True):
    def reply(box):
        if not restyle:
            box.checkBox().setChecked(False)
        next(button for button in box.buttons() if answer in button.text()).click()

    desktop.answer(reply)
    desktop.click("run_again")
