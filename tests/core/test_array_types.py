"""Code that QGIS runs must import on NumPy 1.20."""

from support.pictures import ROOT


def test_ndarray_comes_from_array_types():
    folders = "stylize", "execution", "mapping", "ui"
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    found = {
        file.relative_to(ROOT).as_posix()
        for file in files
        if "numpy.typing" in file.read_text(encoding="utf-8") and "diffusion" not in file.parts
    }
    assert found == {"stylize/array_types.py"}, "Import NDArray from stylize.array_types."
