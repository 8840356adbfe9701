"""Deleting a style deletes only what GeoToon made."""

from pathlib import Path

import pytest

from geotoon.mapping.library import keep, new_style_file, own_file, remove
from geotoon.stylize.errors import OutputError
from geotoon.stylize.styles import DiffusionStyle, load_style, save_style
from geotoon.tests.baked.helpers import write_baked_style


def test_a_lora_and_a_picture_of_the_same_stem_stay():
    file = new_style_file("woodcut")
    theirs = [file.with_suffix(suffix) for suffix in (".safetensors", ".png")]
    for path in theirs:
        path.touch()
    save_style(DiffusionStyle(name="woodcut").but(loras=[str(theirs[0])]), file)
    remove(file)
    assert [path.exists() for path in (file, *theirs)] == [False, True, True]
    assert new_style_file("woodcut") != file


def test_baked_weights_go_with_their_style(tmp_path):
    style = keep(load_style(write_baked_style(tmp_path / "baked.json")).but(name="Baked"))
    remove(file := own_file(style.name))
    assert not list(file.parent.glob("Baked.*"))
    assert list(tmp_path.glob("*.safetensors"))


def test_a_style_whose_weights_are_gone_is_refused_in_words(tmp_path):
    style = load_style(write_baked_style(tmp_path / "baked.json")).but(name="Lost")
    Path(style.weights).unlink()
    with pytest.raises(OutputError, match="Cannot save"):
        keep(style)
    assert own_file("Lost") is None


@pytest.mark.parametrize(
    ("name", "stem"), [("Aux", "_Aux"), ("nul.x", "_nul.x"), ("Contour", "Contour"), ("a:b", "a_b")]
)
def test_a_styles_file_has_a_name_that_windows_allows(name, stem):
    assert new_style_file(name).name == f"{stem}.json"
