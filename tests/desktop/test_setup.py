import os
import sys
from pathlib import Path

import numpy as np
import pytest
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QMessageBox

from support.desktop import SAMPLE
from support.maps import read


def choose_style(style):
    from geotoon.mapping import settings
    from geotoon.stylize.styles import load_style

    chosen = load_style(style)
    settings.STYLE.set((chosen.but(steps=2) if isinstance(style, Path) else chosen).to_dict())


def run_small(desktop):
    """Cartoon 25 m of the sample."""
    from qgis.core import QgsRectangle

    centre = desktop.add_raster().extent().center()
    desktop.canvas.setExtent(QgsRectangle.fromCenterAndSize(centre, 25, 25))
    desktop.redraw()
    desktop.click("run")


def agree(desktop, dialog):
    """A dialog that stays open has failed, and would block the test."""
    dialog.agree.click()
    dialog.task.failed.connect(lambda error: (desktop.errors.append(str(error)), dialog.reject()))


def assert_drawn_apart_from_qgis(desktop):
    from geotoon.mapping.gdal_io import file_tags
    from geotoon.mapping.install.home import FOUND

    tags = file_tags(desktop.finish().source())
    assert tags["GEOTOON_ENGINE"] == "diffusion"
    assert tags["GEOTOON_DEVICE"] == FOUND.get()["device"]
    assert "torch" not in sys.modules


@pytest.mark.screen(scale=2, theme="Night Mapping")
def test_the_first_diffusion_style_asks_and_declining_installs_nothing(desktop):
    seen = {}

    def decline(dialog):
        QTest.keyClick(dialog.folder.lineEdit(), Qt.Key.Key_Return)
        seen.update(table=dialog.downloads.text(), task=dialog.task)
        seen.update(folder=Path(dialog.folder.filePath()))
        desktop.screenshot("setup")
        dialog.advanced.setCollapsed(False)
        desktop.screenshot("setup-advanced")
        seen.update(size=dialog.size())
        dialog.leave.click()

    choose_style("cute-cartoon")
    desktop.answer(decline)
    run_small(desktop)
    assert all(part in seen["table"] for part in ("PyTorch", "CreativeML OpenRAIL-M", "2.1 GB"))
    assert seen["size"].boundedTo(QApplication.primaryScreen().size() * 0.92) == seen["size"]
    assert seen["task"] is None
    assert not (seen["folder"] / "geotoon-engine").exists()
    assert not desktop.controller.runner.queue.jobs


@pytest.mark.slow
def test_own_python_runs_the_real_worker(desktop, trained_style):
    def use_own(dialog):
        dialog.advanced.python.setFilePath(os.environ["GEOTOON_TEST_PYTHON"])
        agree(desktop, dialog)

    choose_style(trained_style)
    desktop.answer(use_own)
    run_small(desktop)
    assert_drawn_apart_from_qgis(desktop)


@pytest.mark.slow
def test_the_real_installer_from_agreement_to_removal(desktop, trained_style):
    from geotoon.mapping.install import engine_python
    from geotoon.mapping.install.home import FOUND, megabytes_in

    folder = desktop.home / "Mes données 地図"

    def install(dialog):
        dialog.folder.setFilePath(str(folder))
        dialog.agree.click()
        desktop.wait_until(lambda: "PyTorch" in dialog.outcome.text() and dialog.progress.value())
        desktop.screenshot("setup-working")
        dialog.stop.click()
        desktop.wait_until(lambda: dialog.task is None)
        agree(desktop, dialog)

    def remove(dialog):
        desktop.screenshot("setup-installed")
        desktop.answer(lambda question: question.button(QMessageBox.StandardButton.Yes).click())
        dialog.remove.click()
        desktop.wait_until(lambda: dialog.task is None)
        dialog.leave.click()

    choose_style(trained_style)
    desktop.answer(install)
    run_small(desktop)
    assert_drawn_apart_from_qgis(desktop)
    assert Path(FOUND.get()["prefix"]).is_relative_to(folder)
    print(f"The environment takes {megabytes_in(folder):.0f} MB.")
    desktop.answer(remove)
    desktop.click("set_up")
    assert engine_python() is None
    assert not any(folder.iterdir())


@pytest.mark.slow
def test_fine_is_set_up_from_the_dock_without_stable_diffusion(desktop):
    from geotoon.mapping.gdal_io import file_tags
    from geotoon.mapping.install.home import private_home

    def install(dialog):
        dialog.folder.setFilePath(str(desktop.home / "engine"))
        desktop.screenshot("setup-fine")
        seen.append(dialog.status.text() + dialog.graphics.text() + dialog.downloads.text())
        agree(desktop, dialog)

    seen = []
    desktop.use_default_style()
    desktop.add_raster(SAMPLE.with_name("amsterdam.tif"))
    desktop.click("dock")
    box = desktop.controller.panel.findChild(QComboBox, "recogniser")
    desktop.answer(install)
    QTest.keyClick(box, Qt.Key.Key_F)
    desktop.screenshot("fine-chosen", 2000)
    desktop.click("run_layer")
    result = desktop.finish().source()
    desktop.screenshot("fine-drawn", 3000)
    assert "dinov2-small" in seen[0]
    assert "diffusion" not in seen[0].lower()
    assert file_tags(result)["GEOTOON_RECOGNISER"] == "fine"
    red, _, blue, _ = np.median(read(result)[500:600, 980:1080], (0, 1))
    assert blue > red + 100
    assert {folder.name for folder in private_home().models.glob("models--*")} == {
        "models--facebook--dinov2-small",
        "models--facebook--sam2.1-hiera-tiny",
    }
    assert "torch" not in sys.modules


def test_set_up_ends_with_a_try_out_of_the_diffusion_styles(desktop, trained_style):
    from geotoon.mapping.install import steps
    from geotoon.ui.app import controller

    desktop.use_engine()
    choose_style(trained_style)
    desktop.add_raster()
    desktop.canvas.setFixedSize(128, 128)
    desktop.redraw()
    controller.open_setup = lambda parent: steps.AGREED.set(["owner/model"])
    desktop.click("set_up")
    cells = desktop.controller.sheet.cells
    desktop.wait_until(lambda: all(button.isEnabled() for button, _ in cells[:3]))
    desktop.screenshot("try-out-diffusion")
    assert len(cells) == 15
    assert not any(button.isEnabled() for button, _ in cells[3:]), "Nobody agreed to these."
    cells[2][0].click()
    assert desktop.controller.state.style.strength == 1.4
