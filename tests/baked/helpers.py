"""A baked style for any test, made in NumPy alone."""

import math
from pathlib import Path

import numpy as np

from geotoon.stylize.engines.baked.network import weight_shapes
from geotoon.stylize.engines.baked.weights import encode_weights
from geotoon.stylize.styles import BakedStyle, save_style


def random_weights(seed=0):
    """Every layer has a visible effect, and few pixels are driven to black or white."""
    random = np.random.default_rng(seed)
    weights = {}
    for name, shape in weight_shapes().items():
        scale = 0.02 if name.endswith("bias") else 0.7 / math.sqrt(math.prod(shape[1:]))
        weights[name] = random.normal(0, scale, shape).astype(np.float32)
    return weights


def write_baked_style(path, seed=0):
    """Write a valid style file and its weights, and return the style file's path."""
    path = Path(path).absolute()
    weights = path.with_suffix(".safetensors")
    weights.write_bytes(encode_weights(random_weights(seed)))
    save_style(BakedStyle(name=path.stem, weights=str(weights)), path)
    return path


def assert_same_but_for_rounding(first, second):
    """BLAS orders a sum by where it falls in a matrix, which can tip a value that is at a half."""
    difference = np.abs(first.astype(int) - second)
    assert difference.max() <= 1
    assert difference.mean() < 1e-3
