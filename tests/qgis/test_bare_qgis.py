"""A Linux QGIS may come without SciPy, Shapely, Matplotlib and Pillow."""

import subprocess
import sys


def test_the_toolbar_and_the_dock_load_without_them():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['scipy', 'shapely', 'matplotlib', 'PIL']));"
        "import geotoon.plugin, geotoon.ui.app.controller"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
