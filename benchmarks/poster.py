"""Times an A2 sheet at 300 dpi through `qgis_process`, as a GeoTIFF and as a PDF.

RASTER=town.tif scripts/qgis conda -s benchmarks/poster.py

STYLE names another style than the default, and SHEETS a folder in which to keep the results.
"""

import os
import subprocess
import time
from pathlib import Path

from qgis.core import QgsApplication, QgsProject

from support.layouts import add_layout
from support.maps import add_raster
from support.qgis_process import install_for_qgis_process

A2 = 594, 420


def test_poster(tmp_path):
    """Print a row for each format."""
    os.environ.update(QT_QPA_PLATFORM="offscreen", GDAL_PAM_ENABLED="NO")
    application = QgsApplication([], True, str(tmp_path))
    application.initQgis()
    add_layout(add_raster(Path(os.environ["RASTER"]).resolve()), A2, 300)
    QgsProject.instance().write(project := str(tmp_path / "poster.qgs"))
    QgsProject.instance().clear()
    program, environment = install_for_qgis_process(tmp_path)
    print(f"\nLoad {os.getloadavg()[0]:.1f}\n| Result | Time | CPU time | Peak memory | Size |")
    for name in ("poster.tif", "poster.pdf"):
        output = Path(os.environ.get("SHEETS", tmp_path), name)
        command = [program, "run", "geotoon:stylizelayout", f"--PROJECT_PATH={project}", "--"]
        command += ["LAYOUT=Sheet", f"STYLE={os.environ.get('STYLE', 'storybook')}"]
        started = time.perf_counter()
        child = subprocess.Popen(
            [*command, f"OUTPUT={output}", "OVERWRITE=true"],
            env=environment,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        print(
            f"| {name} | {time.perf_counter() - started:.0f} s "
            f"| {usage.ru_utime + usage.ru_stime:.0f} s | {usage.ru_maxrss / 1024:.0f} MiB "
            f"| {output.stat().st_size / 1e6:.0f} MB |"
        )
