"""Builds the plugin ZIP: `python scripts/build_zip.py [FOLDER]`, by default into `dist/`."""

from __future__ import annotations

import configparser
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The baseline tells the plugin repository's scan that the models' revisions are not secrets.
FILES = (
    ".secrets.baseline LICENSE README.md metadata.txt pyproject.toml resources.qrc "
    "__init__.py plugin.py"
)
FOLDERS = "execution i18n icons mapping sample stylize ui"


def build_zip(folder: Path) -> Path:
    """Pack what QGIS and the worker need, under the name that QGIS will import."""
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    path = folder / f"geotoon-{metadata['general']['version']}.zip"
    files = [ROOT / name for name in FILES.split()]
    files += [file for name in FOLDERS.split() for file in sorted((ROOT / name).rglob("*.*"))]
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            if "__pycache__" not in file.parts and not file.name.endswith(".aux.xml"):
                archive.write(file, Path("geotoon", file.relative_to(ROOT)))
    return path


if __name__ == "__main__":
    print(build_zip(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
