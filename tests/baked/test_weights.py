"""The two files of a baked style."""

import json
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.baked.network import DILATIONS, weight_shapes
from geotoon.stylize.engines.baked.weights import (
    MAX_BYTES,
    decode_weights,
    encode_weights,
    read_weights,
)
from geotoon.stylize.errors import ModelError, StyleError
from geotoon.stylize.styles import load_style, style_from_dict
from geotoon.tests.baked.helpers import random_weights, write_baked_style

WEIGHTS = random_weights()
FILE = encode_weights(WEIGHTS)


def test_the_safetensors_library_reads_ours_and_we_read_its():
    library = pytest.importorskip("safetensors.numpy")
    theirs = library.save(WEIGHTS, {"format": "geotoon-baked", "version": "1"})
    np.testing.assert_equal(library.load(FILE), WEIGHTS)
    np.testing.assert_equal(decode_weights(theirs), WEIGHTS)


def test_version_1_keeps_its_structure():
    shapes = weight_shapes()
    assert (len(shapes), sum(map(np.prod, shapes.values()))) == (24, 26_723)
    assert DILATIONS == (1, 2, 8, 4, 1)
    assert len(FILE) < MAX_BYTES


BAD_FILES = {
    "empty": (b"", "cut short"),
    "cut in the header": (FILE[:100], "cut short"),
    "cut by a byte": (FILE[:-1], "cut short"),
    "a web page": (b"<!doctype html><title>Sign in</title>", "not safetensors"),
    "a list": (b"\2\0\0\0\0\0\0\0[]", "not safetensors"),
    "another model": (FILE.replace(b"geotoon-baked", b"another-model"), "another model"),
    "newer": (FILE.replace(b'"version": "1"', b'"version": "2"'), "version 2.*Upgrade"),
    "another type": (FILE.replace(b"F32", b"I32"), "damaged"),
    "a tensor short": (encode_weights(dict(list(WEIGHTS.items())[1:])), "damaged"),
    "another shape": (encode_weights({**WEIGHTS, "leave.bias": np.zeros(4)}), "damaged"),
    "not finite": (encode_weights({**WEIGHTS, "leave.bias": np.full(3, np.nan)}), "damaged"),
}


@pytest.mark.parametrize(("content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (path := tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(ModelError, match=rf"bad\.safetensors.*{message}"):
        read_weights(path)


@given(st.integers(0, int.from_bytes(FILE[:8], "little")), st.integers(0, 255))
def test_a_damaged_header_is_refused_or_harmless(place, byte):
    with suppress(ModelError):
        weights = decode_weights(FILE[:place] + bytes([byte]) + FILE[place + 1 :])
        np.testing.assert_equal(weights, WEIGHTS)


def test_a_style_without_its_weights_says_what_to_copy(tmp_path):
    style = write_baked_style(tmp_path / "lone.json")
    style.with_suffix(".safetensors").unlink()
    with pytest.raises(ModelError, match=r"lone\.safetensors.*two files"):
        BakedEngine(load_style(style))


def test_a_style_moves_with_its_folder(tmp_path):
    (tmp_path / "mine").mkdir()
    style = write_baked_style(tmp_path / "mine" / "étang.json")
    assert json.loads(style.read_bytes())["weights"] == "étang.safetensors"
    moved = shutil.move(style.parent, tmp_path / "yours")
    assert load_style(moved / style.name).weights == str(moved / "étang.safetensors")


@pytest.mark.parametrize("keys", [{}, {"weights": ""}, {"weights": 3}, {"weights": "a\0"}])
def test_a_style_must_name_a_file(keys):
    with pytest.raises(StyleError, match='"weights"'):
        style_from_dict({"engine": "baked", **keys})
