"""QGIS's own command line."""

import os
import shutil
import subprocess
import sys
import zipfile

from geotoon.scripts.build_zip import build_zip


def install_for_qgis_process(folder):
    """Enable the plugin's ZIP in a new profile. Returns the program and its environment."""
    with zipfile.ZipFile(build_zip(folder)) as archive:
        archive.extractall(folder / "profiles" / "default" / "python" / "plugins")
    programs = f"{sys.base_prefix}/bin"
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}
    environment["PATH"] = f"{programs}:{environment['PATH']}"
    # Debian's wrapper script passes an option that the program does not know.
    found = (shutil.which(name, path=programs) for name in ("qgis_process.bin", "qgis_process"))
    program = next(filter(None, found))
    subprocess.run([program, "plugins", "enable", "geotoon"], env=environment, capture_output=True)
    return program, environment
