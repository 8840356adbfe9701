"""Builds the plugin ZIP, by default into `dist/`."""

from __future__ import annotations

import argparse
import configparser
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The baseline tells the plugin repository's scan that the models' revisions are not secrets.
FILES = ".secrets.baseline LICENSE README.md pyproject.toml resources.qrc __init__.py plugin.py"
FOLDERS = "docs execution i18n icons mapping sample stylize ui"

CONTACTS = ("email", "tracker", "repository", "homepage")
"""The plugin repository wants these. They belong to whoever publishes the plugin."""


def build_zip(folder: Path, **contacts: str) -> Path:
    """Pack what QGIS and the worker need, under the name that QGIS will import."""
    metadata = (ROOT / "metadata.txt").read_text(encoding="utf-8")
    # QGIS and the repository read this with configparser, for which % is special.
    metadata += "".join(f"{k}={v.replace('%', '%%')}\n" for k, v in contacts.items() if v)
    (parsed := configparser.ConfigParser()).read_string(metadata)
    path = folder / f"geotoon-{parsed['general']['version']}.zip"
    files = [ROOT / name for name in FILES.split()]
    files += [file for name in FOLDERS.split() for file in sorted((ROOT / name).rglob("*.*"))]
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        entry = zipfile.ZipInfo.from_file(ROOT / "metadata.txt", "geotoon/metadata.txt")
        archive.writestr(entry, metadata)
        for file in files:
            if "__pycache__" not in file.parts and not file.name.endswith(".aux.xml"):
                archive.write(file, Path("geotoon", file.relative_to(ROOT)))
    return path


def main() -> None:
    """Build it, and say what the plugin repository would miss."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "dist")
    for name in CONTACTS:
        parser.add_argument(f"--{name}", default="")
    contacts = vars(parser.parse_args())
    print(build_zip(contacts.pop("folder"), **contacts))
    if missing := [name.upper() for name in CONTACTS if not contacts[name]]:
        variables = " ".join(f"{name}=..." for name in missing)
        print(
            f"QGIS installs this ZIP, but for the plugin repository run: make zip {variables}",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
