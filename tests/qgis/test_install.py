"""Installing, repairing and removing the engine."""

import os
import platform
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from geotoon.mapping import settings
from geotoon.mapping.install import (
    child_environment,
    download,
    engine_python,
    home,
    machine,
    prerequisites,
    steps,
)
from geotoon.mapping.install.machine import APPLE, CPU, CUDA_12, CUDA_13, Machine
from geotoon.stylize.errors import Cancelled, EngineError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from geotoon.ui.setup import wording
from support.installer import LINUX, UV, WITH_GPU, script
from support.pictures import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the pretend programs are scripts")


def test_requirements_are_those_of_the_project():
    project = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = {*project["dependencies"], *extras["diffusion"], *extras["cluster"], "socksio>=1"}
    listed = {line for line in home.REQUIREMENTS.read_text().splitlines() if line[0] != "#"}
    assert listed == {
        line
        for line in wanted
        if not line.startswith(("rasterio", "scikit-image", "matplotlib", "pyogrio", "shapely"))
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
    assert ("an estimate" in wording.graphics(found, load_style("cute-cartoon"))) == (build == CPU)
    assert "an estimate" not in wording.graphics(found, load_style("comic").but(recogniser="fine"))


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


def test_a_cache_that_cannot_be_deleted_does_not_undo_the_install(stage, monkeypatch):
    def too_long(path):
        raise OSError(3, "The system cannot find the path specified")

    monkeypatch.setattr("shutil.rmtree", too_long)
    steps.install(stage.folder, LINUX, quiet)
    assert engine_python() and stage.home.cache.exists()


def test_progress_counts_a_linked_file_once(tmp_path):
    (tmp_path / "wheel").write_bytes(bytes(10**6))
    os.link(tmp_path / "wheel", tmp_path / "same wheel")
    assert home.megabytes_in(tmp_path) == 1


@pytest.mark.parametrize(
    ("system", "name", "cause"),
    [("Darwin", "macos-arm64", "macOS 14"), ("Windows", "windows-x86_64", r"Visual C\+\+.*aka.ms")],
)
def test_what_torch_needs_is_checked_before_any_download(
    stage, tmp_path, monkeypatch, system, name, cause
):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "release", lambda: "22.6.0")
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    with pytest.raises(EngineError, match=cause):
        steps.install(stage.folder, Machine(name), quiet)
    assert (stage.requests, stage.home.root.exists()) == ([], False)
    monkeypatch.setattr(platform, "release", lambda: "23.0.0")
    (tmp_path / "System32").mkdir()
    for library in prerequisites.VISUAL_CPP:
        (tmp_path / "System32" / library).touch()
    assert prerequisites.system_obstacle(Machine(name)) == ""


@pytest.mark.parametrize(
    ("offer", "cause"),
    [("NTLM", "wants NTLM sign-in"), ('Basic realm="a"', "user name and password")],
)
def test_a_proxy_that_turns_the_installer_away_is_named(stage, offer, cause):
    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.send_response(407)
            self.send_header("Proxy-Authenticate", offer)
            self.end_headers()

    manager = QgsNetworkAccessManager.instance()
    before = QNetworkProxy(manager.fallbackProxy())
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        proxy = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, *server.server_address)
        manager.setFallbackProxyAndExcludes(proxy, [], [])
        try:
            with pytest.raises(EngineError, match=cause):
                steps.install(stage.folder, LINUX, quiet)
        finally:
            manager.setFallbackProxyAndExcludes(before, [], [])
    assert stage.requests == []
