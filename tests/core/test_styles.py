import json
from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotoon.stylize.errors import StyleError
from geotoon.stylize.styles import builtin_styles, load_style, save_style, style_from_dict
from geotoon.stylize.styles.style_files import KINDS

TEXT = '{\n  "name": "Café 地図",\n  "engine": "ink",\n  "outline": 0.8\n}\n'
KEYS = sorted({key.name for kind in KINDS.values() for key in fields(kind)} | {"path", "format"})
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@pytest.mark.parametrize("name", builtin_styles())
def test_a_builtin_style_survives_saving(name, tmp_path):
    style = load_style(name)
    save_style(style, str(tmp_path / "copy.json"))
    assert style.description
    assert load_style(tmp_path / "copy.json") == style


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_editors_save_it(tmp_path, encoding, newline):
    file = tmp_path / "mon stylé 地図.json"
    file.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert (load_style(file).name, load_style(file).outline) == ("Café 地図", 0.8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"engine": "ink", "outlin": 1}', 'no key "outlin". Did you mean "outline"'),
        ('{"engine": "ink", "outline": 7}', '"outline" must be a number from 0 to 1, not 7'),
        ('{"engine": "ink", "outline": NaN}', '"outline" must be a number'),
        ('{"engine": "ink", "outline": true}', '"outline" must be a number'),
        ('{"engine": "diffusion", "steps": 2.5}', '"steps" must be a whole number'),
        ('{"engine": "oil"}', '"engine" must be one of illustrator, ink, diffusion, baked'),
        ('{"engine": "ink", "format": 2}', "Upgrade"),
        ('{"engine": "ink",}', "not valid JSON.*line 1"),
        ("[]", "must be a JSON object"),
    ],
)
def test_a_fault_names_itself(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(StyleError, match=message):
        load_style(tmp_path / "bad.json")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(StyleError, match='Did you mean "comic"'):
        load_style("comics")


def test_a_folder_of_style_and_models_can_be_moved(tmp_path):
    (home := tmp_path / "a").mkdir()
    (home / "my.safetensors").touch()
    data = {"engine": "diffusion", "loras": ["my.safetensors"], "prompt": str(home / "text")}
    save_style(style_from_dict(data, home), home / "style.json")
    moved = load_style(home.rename(tmp_path / "b") / "style.json")
    assert moved.loras[0].path == str(tmp_path / "b" / "my.safetensors")
    assert moved.prompt == data["prompt"]


@settings(max_examples=400)
@given(st.sampled_from(list(KINDS)), st.dictionaries(st.sampled_from(KEYS), JSON, max_size=2))
def test_any_json_is_refused_clearly_or_survives_a_round_trip(engine, data):
    try:
        style = style_from_dict({"engine": engine, **data})
    except StyleError:
        return
    assert style_from_dict(json.loads(json.dumps(style.to_dict()))) == style


@given(st.integers(0, len(TEXT)), st.binary(max_size=4))
def test_a_damaged_file_raises_only_style_errors(tmp_path_factory, place, junk):
    file = tmp_path_factory.getbasetemp() / "fuzzed.json"
    file.write_bytes(TEXT.encode()[:place] + junk + TEXT.encode()[place + 1 :])
    with suppress(StyleError):
        assert load_style(file).engine == "ink"


def test_numpy_numbers_are_numbers():
    style = load_style("comic").but(outline=np.float64(0.8), detail=np.int32(1))
    assert (style.outline, type(style.detail)) == (0.8, float)


@pytest.mark.parametrize("version", ["1", True, 0, None])
def test_a_malformed_format_does_not_ask_for_an_upgrade(version):
    with pytest.raises(StyleError, match='"format" must be a whole number'):
        style_from_dict({"format": version, "engine": "ink"})
