import json
import re
from dataclasses import fields
from pathlib import Path

import pytest

from geotoon.stylize.engines.diffusion.presets import plan_for
from geotoon.stylize.errors import StyleError
from geotoon.stylize.styles import DiffusionStyle, load_style, save_style, style_from_dict
from geotoon.stylize.styles.diffusion import Model


def read(folder=Path(), **settings):
    return style_from_dict({"engine": "diffusion", **settings}, folder)


@pytest.mark.parametrize("path", ["base", "./a/b", "a/b/c", "a/b.safetensors", "here/too"])
def test_relative_paths_start_at_the_style_file(tmp_path, path):
    (tmp_path / "here/too").mkdir(parents=True)
    base = read(tmp_path, base=path).base
    assert (base.path, base.on_hub) == (str(tmp_path / path), False)


def test_a_hub_id_stays_as_it_is(tmp_path):
    assert read(tmp_path, base="someone/model-1.5").base == Model("someone/model-1.5")


def test_an_underpainting_is_a_built_in_name_or_an_absolute_path(tmp_path):
    assert (read().underpaint, read(tmp_path, underpaint="comic").underpaint) == ("", "comic")
    for path in ("mine.json", "./mine", "styles/mine.json"):
        style = read(tmp_path, underpaint=path)
        assert style.underpaint == style.but(steps=3).underpaint == str(tmp_path / path)


@pytest.mark.parametrize(
    ("settings", "guidance"),
    [
        ({"loras": ["a/b"], "strength": 0.5}, 5),
        ({"strength": 0.5}, 3),
        ({"few_step_lora": "a/b"}, 5),
        ({"few_step_lora": "a/b", "preset": "fast"}, 1),
        ({"few_step_lora": "a/b", "preset": "fast", "few_step_guidance": 4}, 4),
    ],
    ids=str,
)
def test_guidance_follows_the_strength_and_the_adapter(settings, guidance):
    assert plan_for(read(guidance=5, **settings)).guidance == guidance


def test_a_style_survives_json_and_saving(style, tmp_path):
    for original in (style, load_style("cute-cartoon")):
        assert style_from_dict(json.loads(json.dumps(original.to_dict()))) == original
        save_style(original, tmp_path / "saved.json")
        assert load_style(tmp_path / "saved.json") == original


def test_ones_own_lora_replaces_the_built_in_one(tmp_path):
    built_in, file = load_style("cute-cartoon"), str(tmp_path / "mine.safetensors")
    own = built_in.but(loras=[{"path": file}], prompt="mine")
    assert own.models == (built_in.base, built_in.controlnet, Model(file), built_in.few_step_lora)


@pytest.mark.parametrize(
    "settings",
    [
        {"base": ""},
        {"base": 3},
        {"base": {"file": "x"}},
        {"loras": "a/b"},
        {"steps": 0},
        {"underpaint": 1},
    ],
    ids=str,
)
def test_a_malformed_setting_is_refused(settings):
    with pytest.raises(StyleError):
        read(**settings)


def test_every_key_is_documented():
    page = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    keys = [field.name for kind in (DiffusionStyle, Model) for field in fields(kind)]
    assert [key for key in keys if not re.search(rf"^\|[^|]*`{key}`", page, re.MULTILINE)] == []
