"""The set-up dialog, over a pretend installer."""

import os

import pytest
from qgis.PyQt.QtCore import QEvent, QTimer
from qgis.PyQt.QtWidgets import QApplication, QWidget

from geotoon.mapping import settings
from geotoon.mapping.install import OWN_PYTHON, engine_python
from geotoon.mapping.task import stop_all_tasks
from geotoon.stylize.styles import load_style
from geotoon.ui.setup import dialog, ensure_engine
from support.installer import LINUX
from support.waiting import wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the pretend programs are scripts")


@pytest.fixture
def window(stage, monkeypatch):
    monkeypatch.setattr(dialog, "examine", lambda: LINUX)
    monkeypatch.setattr(dialog, "default_folder", lambda: stage.folder)
    monkeypatch.setattr(dialog, "free_megabytes", lambda _: 1e6)
    return QWidget()


def offered(window, act):
    """Ask for a style with hub models, and act on the dialog."""
    QTimer.singleShot(0, lambda: act(QApplication.activeModalWidget()))
    return ensure_engine(window, load_style("cute-cartoon"))


def test_agreeing_installs_once_and_makes_the_style_the_default(window, stage):
    assert offered(window, lambda shown: shown.agree.click())
    assert stage.home.models.exists()
    assert settings.STYLE.get()["name"] == "Cute cartoon"
    assert ensure_engine(window, load_style("cute-cartoon"))


def test_setting_up_a_recogniser_or_an_edited_style_leaves_the_chosen_style(window, stage):
    fine = load_style("storybook").but(recogniser="fine")
    for style in (fine, load_style("cute-cartoon").but(name="Cute cartoon (edited)")):
        QTimer.singleShot(0, lambda: QApplication.activeModalWidget().agree.click())
        assert ensure_engine(window, style)
        assert not settings.STYLE.get()


def test_a_cluster_needs_no_models_here(window, stage):
    def through_cluster(shown):
        shown.advanced.scheduler.setText("tcp://127.0.0.1:8786")
        shown.advanced.device.setCurrentText("cuda:1")
        shown.advanced.device.setCurrentText("cuda:")
        shown.agree.click()

    assert offered(window, through_cluster)
    assert not stage.home.models.exists()
    assert settings.DEVICE.get() == "cuda:1"


def test_a_failed_model_is_reported_and_asked_for_again(window, stage, tmp_path):
    (tmp_path / "offline").touch()
    shown = dialog.SetupDialog(window, load_style("cute-cartoon"))
    shown.agree.click()
    wait_until(lambda: shown.task is None)
    assert "Cannot download <b>it</b>." in shown.outcome.text()
    assert engine_python() and not settings.STYLE.get()
    assert shown.agree.isVisible() and "PyTorch" not in shown.downloads.text()
    shown.close()


def test_a_full_disk_or_no_folder_blocks_the_install(window, monkeypatch):
    shown = dialog.SetupDialog(window, load_style("cute-cartoon"))
    shown.folder.setFilePath("")
    assert not shown.agree.isEnabled()
    monkeypatch.setattr(dialog, "free_megabytes", lambda _: 900)
    shown.folder.setFilePath("/small")
    assert not shown.agree.isEnabled() and "more than is free" in shown.space.text()


@pytest.mark.parametrize("unloaded", [False, True])
def test_work_goes_on_in_the_background(unloaded, window, tmp_path):
    (tmp_path / "stall").touch()
    assert not offered(window, lambda shown: (shown.agree.click(), shown.leave.click()))
    shown = window.findChild(dialog.SetupDialog)
    wait_until((tmp_path / "pid").exists)
    if unloaded:
        stop_all_tasks()
        wait_until(
            lambda: (
                QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
                or not window.findChildren(dialog.SetupDialog)
            )
        )
    else:
        (tmp_path / "stall").unlink()
        wait_until(shown.isVisible)
        shown.close()
    assert (engine_python() is None) == unloaded


def test_own_python_is_verified_and_can_be_given_up(window, stage):
    settings.SCHEDULER.set("tcp://127.0.0.1:8786")
    shown = dialog.SetupDialog(window, load_style("cute-cartoon"))
    choices = ("/missing/python", None), (stage.python, stage.python), ("", stage.home.python)
    for chosen, used in choices:
        shown.advanced.python.setFilePath(str(chosen))
        shown.agree.click()
        wait_until(lambda: shown.task is None)
        assert engine_python() == used
    assert OWN_PYTHON.get() == ""
    shown.close()
