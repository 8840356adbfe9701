"""The weights file: safetensors, read and written by NumPy alone."""

from __future__ import annotations

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from ...array_types import NDArray
from ...errors import ModelError
from .network import weight_shapes

Weights = dict[str, NDArray[np.float32]]

FORMAT = "geotoon-baked"
VERSION = "1"
MAX_BYTES = 10_000_000
PREFIX = 8
"""The bytes that hold the length of the header, and the alignment of what follows it."""


def encode_weights(weights: Weights) -> bytes:
    """The content of a weights file."""
    header: dict[str, Any] = {"__metadata__": {"format": FORMAT, "version": VERSION}}
    body = bytearray()
    for name, tensor in sorted(weights.items()):
        start = len(body)
        body += tensor.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [start, len(body)]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % PREFIX)
    return len(text).to_bytes(PREFIX, "little") + text + body


def read_weights(path: Path) -> Weights:
    """Read a weights file, or say what is wrong with it."""
    try:
        with path.open("rb") as file:
            # Someone may name a checkpoint of gigabytes; its header is enough to refuse it.
            return decode_weights(file.read(MAX_BYTES))
    except OSError as error:
        raise ModelError(
            f"Cannot read the weights {path}: {error.strerror}. "
            "A baked style is two files; copy its .safetensors file along with its .json file."
        ) from error
    except ModelError as error:
        raise ModelError(f"Cannot use {path}. {error}") from error


def decode_weights(data: bytes) -> Weights:
    """The inverse of `encode_weights`."""
    start = PREFIX + int.from_bytes(data[:PREFIX], "little")
    try:
        header, body = json.loads(data[PREFIX:start]), memoryview(data)[start:]
        _check_kind(header.get("__metadata__", {}))
        return {name: _tensor(header[name], shape, body) for name, shape in weight_shapes().items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(
            "The weights are cut short, damaged or not safetensors; copy or bake them again."
        ) from error


def fingerprint(weights: Weights) -> str:
    """A short hash of the values."""
    return hashlib.sha256(encode_weights(weights)).hexdigest()[:16]


def _check_kind(metadata: dict[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise ModelError("These weights are of another model, not of a baked style.")
    if metadata["version"] != VERSION:
        raise ModelError(
            f"The weights are version {metadata['version']}, but this GeoToon reads {VERSION}. "
            "Upgrade it."
        )


def _tensor(entry: dict[str, Any], shape: tuple[int, ...], body: memoryview) -> NDArray[np.float32]:
    start, stop = entry["data_offsets"]
    count = math.prod(shape)
    if entry["dtype"] != "F32" or tuple(entry["shape"]) != shape or stop - start != 4 * count:
        raise ValueError("a tensor has the wrong type or shape")
    tensor = np.frombuffer(body, "<f4", count, start).reshape(shape)
    if not np.isfinite(tensor).all():
        raise ValueError("a tensor is not finite")
    return tensor.astype(np.float32)
