"""Starts the QGIS desktop that belongs to this Python, and runs one test in it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSIDE = "GEOTOON_TEST_DESKTOP"
SECONDS = 300


@contextmanager
def x_server(width, height):
    screen = ["-screen", "0", f"{width}x{height}x24", "-dpi", "96", "-nolisten", "tcp"]
    command = ["Xvfb", "-displayfd", "1", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


class Launcher:
    """Each run shares one profile and one home folder."""

    def __init__(self, folder, plugin_zip, scale=1, theme="default", size=(1366, 768), unzip=True):
        self.folder, self.scale, self.size = folder, scale, size
        self.profile = folder / "profiles" / "default"
        (self.profile / "QGIS").mkdir(parents=True)
        ini = (ROOT / "scripts" / "QGIS3.ini").read_text() + f"\n[UI]\nUITheme={theme}\n"
        (self.profile / "QGIS" / "QGIS3.ini").write_text(
            ini if unzip else ini.replace("geotoon=true", "")
        )
        shutil.copy(plugin_zip, folder / "plugin.zip")
        if unzip:
            with zipfile.ZipFile(plugin_zip) as archive:
                archive.extractall(self.profile / "python" / "plugins")

    def __call__(self, function, status=0):
        self.run(f"{function.__code__.co_filename}::{function.__name__}", status)

    def run(self, test, status=0):
        boot = Path(__file__).with_name("boot.py")
        command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", self.folder]
        # The plugin must come from the profile, not from the checkout.
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        with x_server(*(int(side * self.scale) for side in self.size)) as display:
            environment = {
                **os.environ,
                INSIDE: str(self.folder),
                "GEOTOON_TEST_NAME": test,
                "GEOTOON_TEST_PACKAGES": sysconfig.get_path("purelib"),
                "PATH": f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{os.environ['PATH']}",
                "PYTHONPATH": os.pathsep.join(p for p in paths if not Path(p, "geotoon").exists()),
                "DISPLAY": display,
                "HOME": str(self.folder),
                "QT_QPA_PLATFORM": "xcb",
                "QT_SCALE_FACTOR": str(self.scale),
                "PROJ_NETWORK": "OFF",
            }
            log = self.folder / "log.txt"
            with log.open("w") as stream:
                ended = subprocess.run(
                    [*command, "--code", boot],
                    env=environment,
                    cwd=self.folder,
                    stdout=stream,
                    stderr=stream,
                    timeout=SECONDS,
                )
        print(log.read_text(errors="replace").partition("QGIS died")[0])
        assert ended.returncode == status, f"QGIS ended with {ended.returncode}"
