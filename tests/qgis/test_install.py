"""The installer, against a loopback server, a pretend uv and a pretend worker."""

import hashlib
import json
import os
import platform
import subprocess
import sys
import tarfile
import threading
import venv
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEvent, QTimer
from qgis.PyQt.QtNetwork import QNetworkProxy
from qgis.PyQt.QtWidgets import QApplication, QWidget

from geotoon.mapping import host, settings
from geotoon.mapping.frame import Frame
from geotoon.mapping.gdal_io import GeoTiffSink
from geotoon.mapping.install import (
    OWN_PYTHON,
    child_environment,
    download,
    engine_python,
    home,
    machine,
    steps,
)
from geotoon.mapping.install.machine import APPLE, CPU, CUDA_12, CUDA_13, Machine
from geotoon.mapping.task import stop_all_tasks
from geotoon.stylize.engine import EngineRequest, quiet
from geotoon.stylize.errors import Cancelled, EngineError
from geotoon.stylize.job import Job, run_job
from geotoon.stylize.source import ArraySource
from geotoon.stylize.styles import load_style
from geotoon.ui.setup import dialog, ensure_engine, wording
from support.maps import read
from support.pictures import ROOT, noise
from support.waiting import wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the pretend programs are scripts")

# A script's first line cannot hold the spaces that the checkout's path may have.
PYTHON = os.path.realpath(sys.executable)
LINUX = Machine("linux-x86_64")
WITH_GPU = Machine("linux-x86_64", CUDA_13, "RTX 4080")

UV = """
import json, os, pathlib, shutil, sys, time
stage = pathlib.Path(os.environ["STAGE"])
with (stage / "calls").open("a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
if sys.argv[1] == "venv":
    os.makedirs(sys.argv[-1] + "/bin", exist_ok=True)
    shutil.copy(stage / "python", sys.argv[-1] + "/bin/python")
    sys.exit()
os.makedirs(os.environ["UV_CACHE_DIR"], exist_ok=True)
(stage / "pid").write_text(str(os.getpid()))
pathlib.Path(os.environ["UV_CACHE_DIR"], "wheel").write_bytes(bytes(1000))
while (stage / "stall").exists():
    time.sleep(0.02)
if (stage / "fail").exists():
    os.write(2, b"Resolved 9 packages\\nerror: Failed to fetch \\xff\\xfe torch\\n")
    sys.exit(2)
"""

WORKER = """
import os, sys
sys.path[:0] = os.environ["WORKER_PATH"].split(os.pathsep)
from geotoon.stylize.errors import ModelError
from geotoon.stylize.pipe.server import Server
def describe(message, report):
    found = {"torch": "2.13.0+cpu", "cuda_build": None, "cuda_problem": "a CPU build"}
    return {**found, "device": "cpu, float32", "gpus": []}, []
def open_(message, report):
    if os.path.exists(os.environ["STAGE"] + "/offline"):
        raise ModelError("Cannot download <b>it</b>.")
    os.makedirs(os.environ["HF_HUB_CACHE"], exist_ok=True)
    return {"layout": {}}, []
Server(sys.stdout.buffer, {"describe": describe, "open": open_}).serve(sys.stdin.buffer)
"""


def script(path, text, interpreter=PYTHON):
    path.write_text(f"#!{interpreter}\n{text}")
    path.chmod(0o755)
    return path


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """Serves the pretend uv. Each entry of `answers` spoils one response."""
    program, answers, requests = script(tmp_path / "uv", UV), [], []
    with zipfile.ZipFile(tmp_path / "uv.zip", "w") as archive:
        archive.write(program, "uv.exe")
    with tarfile.open(tmp_path / "uv.gz", "w:gz") as archive:
        archive.add(program, "uv-some-platform/uv")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/moved"):
                self.send_response(302)
                self.send_header("Location", f"/moved{self.path}")
                self.end_headers()
                return
            body = (tmp_path / ("uv.zip" if ".zip" in self.path else "uv.gz")).read_bytes()
            if self.path.endswith(".sha256"):
                sent = f"{hashlib.sha256(body).hexdigest()} *uv".encode()
                promised = len(sent)
            else:
                requests.append(self.path)
                sent, promised = (answers.pop(0) if answers else lambda b: (b, len(b)))(body)
            self.send_response(200)
            self.send_header("Content-Length", str(promised))
            self.send_header("Cache-Control", "max-age=3600")
            self.end_headers()
            self.wfile.write(sent)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(download, "RELEASE", f"http://127.0.0.1:{server.server_port}")
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not Path(f, "uv").exists()))
    monkeypatch.setenv("STAGE", str(tmp_path))
    monkeypatch.setenv("WORKER_PATH", os.pathsep.join(sys.path))
    monkeypatch.delenv("UV_FIND_LINKS", raising=False)
    folder = tmp_path / "Mes données 地図"
    yield SimpleNamespace(
        folder=str(folder),
        home=home.Home(folder),
        python=script(tmp_path / "python", WORKER),
        answers=answers,
        requests=requests,
        calls=lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()],
    )
    host.HOST.stop()
    server.shutdown()
    server.server_close()


def test_requirements_are_those_of_the_project():
    project = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = {*project["dependencies"], *extras["diffusion"], *extras["cluster"], "socksio>=1"}
    listed = {line for line in home.REQUIREMENTS.read_text().splitlines() if line[0] != "#"}
    assert listed == {
        line for line in wanted if not line.startswith(("rasterio", "scikit-image", "scipy"))
    }


@pytest.mark.parametrize(
    ("answer", "build", "obstacle"),
    [
        ("RTX 4080, 580.65.06, 8.9", CUDA_13, ""),
        ("RTX 4080, 560.94, 8.9", CUDA_12, ""),
        ("GTX 1080, 581.15, 6.1", CUDA_12, ""),
        ("V100, 580.65.06, 7.0", CUDA_12, ""),
        ("RTX 5090, 590.10, 12.0", CUDA_13, ""),
        ("RTX 5090, 572.16, 12.0", CPU, "update it"),
        ("RTX 2060, 515.43, 7.5", CPU, "update it"),
        ("RTX 2060, 470.82", CPU, "update it"),
        ("GTX 780, 535.10, 3.5", CPU, "too old for PyTorch"),
        ("No devices were found", CPU, ""),
    ],
)
def test_the_build_suits_card_and_driver(answer, build, obstacle, tmp_path, monkeypatch):
    script(tmp_path / "nvidia-smi", f"echo '{answer}'", "/bin/sh")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    found = machine.examine()
    assert (found.platform, found.build) == ("windows-x86_64", build)
    assert obstacle in found.obstacle and bool(obstacle) == bool(found.obstacle)
    assert ("an estimate" in wording.graphics(found)) == (build == CPU)


def test_apple_silicon_is_seen_through_rosetta_and_intel_macs_are_refused(stage, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(platform, "version", lambda: "root:xnu-11215/RELEASE_ARM64_T6000")
    assert machine.examine().build == APPLE
    monkeypatch.setattr(platform, "version", lambda: "root:xnu-11215/RELEASE_X86_64")
    with pytest.raises(EngineError, match="no current build"):
        steps.install(stage.folder, machine.examine(), quiet)
    assert not stage.home.root.exists()


@pytest.mark.parametrize(
    ("computer", "torch", "managed"),
    [
        (Machine("windows-x86_64", CUDA_12), "+cu126 --torch-backend cu126", True),
        (Machine("macos-arm64", APPLE), "", True),
        (Machine("linux-aarch64"), "+cpu --torch-backend cpu", False),
    ],
)
def test_install_uses_neither_qgis_python_nor_pip(
    computer, torch, managed, stage, tmp_path, monkeypatch
):
    second_qgis = script(tmp_path / "qgis-bin", f"touch {tmp_path}/opened", "/bin/sh")
    monkeypatch.setattr(sys, "executable", str(second_qgis))
    monkeypatch.setitem(sys.modules, "pip", None)
    steps.install(stage.folder, computer, quiet)
    create, fill = stage.calls()
    assert ("--managed-python" in create) == managed
    assert " ".join(fill).endswith(f"torch=={machine.TORCH}{torch}")
    assert engine_python() == stage.home.python
    assert child_environment()["HF_HUB_CACHE"] == str(stage.home.models)
    assert not (tmp_path / "opened").exists()
    assert not stage.home.cache.exists()


@pytest.mark.parametrize(
    "spoil",
    [lambda b: (b"", 0), lambda b: (b[:99], len(b)), lambda b: (b[::-1], len(b))],
    ids=["empty", "cut off", "altered"],
)
def test_a_bad_download_is_retried_and_never_installed(spoil, stage):
    stage.answers += [spoil] * (download.ATTEMPTS + 1)
    with pytest.raises(EngineError, match="Cannot download the installer"):
        steps.install(stage.folder, LINUX, quiet)
    assert len(stage.requests) == download.ATTEMPTS
    assert engine_python() is None
    assert not stage.home.tools.exists()
    steps.install(stage.folder, LINUX, quiet)
    assert engine_python()


@pytest.mark.parametrize(("version", "downloads"), [("0.4.30", 1), ("1.0.0", 0)])
def test_the_users_own_uv_is_used_if_it_is_recent(version, downloads, stage, tmp_path, monkeypatch):
    script(tmp_path / "uv", f"import sys\nif '--version' in sys.argv: print('uv {version}')\n{UV}")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    steps.install(stage.folder, LINUX, quiet)
    assert (len(stage.requests), engine_python()) == (downloads, stage.home.python)


def test_a_failed_gpu_install_says_why_and_does_not_fall_back(stage, tmp_path):
    (tmp_path / "fail").touch()
    with pytest.raises(EngineError, match=r"stopped: Failed to fetch \S+ torch\..*地図"):
        steps.install(stage.folder, WITH_GPU, quiet)
    assert engine_python() is None
    assert len(stage.calls()) == 2


def test_cancel_ends_uv_and_the_next_attempt_continues(stage, tmp_path):
    def cancel_once_under_way(text, fraction):
        if "PyTorch" in text and fraction:
            raise Cancelled("Cancelled.")

    (tmp_path / "stall").touch()
    with pytest.raises(Cancelled):
        steps.install(stage.folder, LINUX, cancel_once_under_way)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
    assert engine_python() is None
    assert any(stage.home.cache.iterdir())
    (tmp_path / "stall").unlink()
    steps.install(stage.folder, LINUX, quiet)
    assert engine_python()
    assert len(stage.requests) == 1


def test_an_environment_whose_worker_dies_is_not_complete(stage):
    script(stage.python, r"printf 'DLL \377 failed' >&2; exit 3", "/bin/sh")
    with pytest.raises(EngineError, match=r"DLL \S failed"):
        steps.install(stage.folder, LINUX, quiet)
    assert engine_python() is None


def test_new_requirements_ask_for_an_update_and_repair_keeps_the_models(stage, monkeypatch):
    steps.install(stage.folder, LINUX, quiet)
    stage.home.models.mkdir()
    (damaged := stage.home.environment / "damaged.so").touch()
    monkeypatch.setattr(home, "REQUIREMENTS", stage.python)
    assert engine_python() is None
    steps.install(stage.folder, LINUX, quiet, afresh=True)
    assert engine_python() and stage.home.models.exists() and not damaged.exists()


def test_remove_deletes_only_what_geotoon_created(stage, tmp_path):
    steps.install(stage.folder, LINUX, quiet)
    (elsewhere := tmp_path / "big disk").mkdir()
    stage.home.models.symlink_to(elsewhere)
    theirs = [Path(stage.folder, "thesis"), stage.home.root / "notes", elsewhere / "weights"]
    for file in theirs:
        file.touch()
    settings.STYLE.set(load_style("cute-cartoon").to_dict())
    steps.remove(quiet)
    assert all(file.exists() for file in theirs)
    assert os.listdir(stage.home.root) == ["notes"]  # noqa: PTH208
    assert engine_python() is None and not settings.STYLE.get()


def test_a_namesake_folder_is_neither_used_nor_removed(stage):
    stage.home.models.mkdir(parents=True)
    with pytest.raises(EngineError, match="not GeoToon's"):
        steps.install(stage.folder, LINUX, quiet)
    home.FOLDER.set(stage.folder)
    steps.remove(quiet)
    assert stage.home.models.exists()


def test_an_unwritable_folder_is_named(stage):
    with pytest.raises(EngineError, match="check that it is writable"):
        steps.install(str(stage.python), LINUX, quiet)


@pytest.mark.parametrize(
    "path",
    ["/Applications/QGIS-LTR.app/Contents/MacOS/bin/python3", "C:/OSGeo4W/bin/qgis-ltr-bin.exe"],
)
def test_a_program_of_qgis_is_not_taken_for_python(path):
    with pytest.raises(EngineError, match="part of QGIS"):
        steps.adopt(Path(path), quiet)
    assert engine_python() is None


def test_a_gpu_with_a_cpu_torch_names_the_remedy(stage):
    steps.install(stage.folder, LINUX, quiet)
    assert wording.unused_gpu(LINUX) == ""
    assert "Repair installs torch 2.13.0+cu130" in wording.unused_gpu(WITH_GPU)
    steps.adopt(stage.python, quiet)
    assert "Install torch 2.13.0+cu130" in wording.unused_gpu(WITH_GPU)


def test_a_child_sees_nothing_of_qgis_but_keeps_the_drivers(tmp_path, monkeypatch):
    venv.create(tmp_path / "venv", symlinks=True)
    folders = [tmp_path / name for name in ("QGIS 3.44/bin", "GIS/bin", "nvidia")]
    for folder in folders:
        folder.mkdir(parents=True)
    junk = ["PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "PROJ_LIB", "PROJ_DATA", "GDAL_DATA"]
    for name in [*junk, "SSL_CERT_FILE"]:
        monkeypatch.setenv(name, "/junk")
    for name in ("PATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("OSGEO4W_ROOT", str(tmp_path / "GIS"))
    before = dict(os.environ)
    code = "import json, os, sys; print(json.dumps([sys.prefix, dict(os.environ)]))"
    command = [tmp_path / "venv/bin/python", "-c", code]
    prefix, seen = json.loads(subprocess.check_output(command, env=child_environment()))
    assert prefix == str(tmp_path / "venv")
    assert "/junk" not in seen.values()
    assert seen["PATH"] == seen["LD_LIBRARY_PATH"] == str(folders[2])
    assert dict(os.environ) == before


@pytest.mark.parametrize(("kind", "scheme"), [("HttpProxy", "http"), ("Socks5Proxy", "socks5h")])
def test_a_child_gets_the_proxy_of_qgis(kind, scheme, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    manager = QgsNetworkAccessManager.instance()
    before = QNetworkProxy(manager.fallbackProxy())
    proxy = QNetworkProxy(getattr(QNetworkProxy.ProxyType, kind), "127.0.0.1", 8, "a\\b", "c@d")
    manager.setFallbackProxyAndExcludes(proxy, [], ["https://mirror.test/simple", "localhost"])
    seen = child_environment()
    manager.setFallbackProxyAndExcludes(before, [], [])
    assert seen["HTTPS_PROXY"] == f"{scheme}://a%5Cb:c%40d@127.0.0.1:8"
    assert seen["NO_PROXY"] == "mirror.test,localhost"
    assert "https_proxy" not in seen


def test_a_result_is_written_without_pip_or_gdal_array(tmp_path, monkeypatch, plain_engine):
    for module in ("pip", "osgeo.gdal_array", "osgeo._gdal_array"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delattr("osgeo.gdal_array", raising=False)
    pixels, path = noise(300, 200), tmp_path / "Mes données 地図.tif"
    frame = Frame("", 0, 0, 1, 300, 200)
    job = Job(EngineRequest(load_style("comic")), path)
    run_job(job, ArraySource(pixels), lambda *a: GeoTiffSink(frame, *a), plain_engine.open)
    assert (read(path) == pixels).all()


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
