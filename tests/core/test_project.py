"""The shape of the project: what each folder imports, and what the ZIP holds."""

import ast
import configparser
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from geotoon.scripts.build_zip import build_zip
from geotoon.stylize.version import VERSION
from support.pictures import ROOT

TORCH = "torch triton diffusers transformers safetensors huggingface_hub accelerate tqdm"
DIFFUSION, TRAINING = "stylize/engines/diffusion", "stylize/engines/baked/training"
FINE, RECOGNITION = "stylize/analysis/recognisers/fine", "stylize/engines/recognition"
ILLUSTRATOR = "stylize/engines/illustrator"
DRAWING = "matplotlib scipy shapely PIL"
MAY_IMPORT = {
    "stylize": "numpy stylize scipy shapely matplotlib PIL",
    "stylize/engines/ink": "numpy stylize stylize/engines/ink",
    ILLUSTRATOR: f"numpy stylize stylize/engines/ink {ILLUSTRATOR} matplotlib scipy shapely",
    "stylize/design": f"numpy stylize stylize/design stylize/engines/ink {ILLUSTRATOR} {DRAWING}",
    FINE: f"numpy scipy stylize {FINE} {TORCH}",
    RECOGNITION: f"numpy stylize {RECOGNITION} {FINE} {DIFFUSION} {TORCH}",
    "stylize/hub": "huggingface_hub",
    DIFFUSION: f"numpy stylize stylize/hub {DIFFUSION} {TORCH}",
    TRAINING: f"numpy stylize {DIFFUSION} {TRAINING} {TORCH}",
    "execution": f"stylize execution execution/pipe execution/cluster {DIFFUSION} {TRAINING} torch",
    "execution/pipe": "numpy stylize execution/pipe",
    "execution/cluster": "stylize execution execution/cluster execution/pipe distributed",
    "mapping": "numpy shapely stylize stylize/design execution/pipe mapping osgeo qgis.core "
    "qgis.PyQt",
    "ui": "numpy stylize stylize/design stylize/engines/ink mapping ui qgis",
    "files": "numpy stylize files rasterio PIL pyogrio shapely",
}


def layer_of(path):
    """The longest folder in `MAY_IMPORT` that holds a path, or the path's first part."""
    path = path.relative_to(ROOT)
    folders = [folder for folder in MAY_IMPORT if path.is_relative_to(folder)]
    return max(folders, key=len, default=path.parts[0])


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            yield from (layer_of(base / alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_the_design_allows(folder):
    allowed = tuple(f"{name}." for name in [*MAY_IMPORT[folder].split(), *sys.stdlib_module_names])
    files = [file for file in (ROOT / folder).rglob("*.py") if layer_of(file) == folder]
    found = {(file.name, name) for file in files for name in imports(file)}
    assert found
    assert not {(file, name) for file, name in found if not f"{name}.".startswith(allowed)}
    assert folder == "ui" or not [name for _, name in found if name.endswith("QtWidgets")]


def test_the_resource_list_is_complete():
    listed = {entry.text for entry in ElementTree.parse(ROOT / "resources.qrc").iter("file")}
    assert listed == {f"icons/{icon.name}" for icon in (ROOT / "icons").iterdir()}


def test_the_zip_holds_what_qgis_needs(tmp_path):
    path = build_zip(tmp_path)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        (metadata := configparser.ConfigParser()).read_string(
            archive.read("geotoon/metadata.txt").decode()
        )
    general = dict(metadata["general"])
    assert (path.name, general["version"]) == (f"geotoon-{VERSION}.zip", VERSION)
    assert (general["qgisminimumversion"], general["qgismaximumversion"]) == ("3.22", "4.99")
    assert all(general[key] for key in ("name", "description", "about", "author"))
    assert path.stat().st_size < 25_000_000
    assert {"geotoon/__init__.py", "geotoon/LICENSE", f"geotoon/{general['icon']}"} <= set(names)
    assert all(name.startswith("geotoon/") for name in names)
    assert not [name for name in names if "/.git" in name or name.endswith((".pyc", ".so", ".exe"))]


def test_the_wheel_has_every_module_and_data_file(tmp_path):
    copy = shutil.copytree(ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "build"))
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if re.match("geotoon/.*/", name)}
    folders = "cli", "execution", "files", "sample", "scores", "stylize"
    files = (file for folder in folders for file in (copy / folder).rglob("*.*"))
    assert packed == {
        f"geotoon/{file.relative_to(copy).as_posix()}"
        for file in files
        if not file.name.endswith((".pyc", ".aux.xml"))
    }


def test_only_the_registry_branches_on_an_engines_name():
    files = [
        f
        for n in ("cli", "execution", "files", "mapping", "stylize", "ui")
        for f in (ROOT / n).rglob("*.py")
    ]
    assert not [f.name for f in files if re.search(r'engine (==|!=|in) \(?"', f.read_text("utf-8"))]
