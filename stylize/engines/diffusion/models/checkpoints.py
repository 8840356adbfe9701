"""Reads files of weights and settings, and never runs code from them."""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from diffusers.models.model_loading_utils import load_state_dict
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from ....errors import ModelError

Weights = dict[str, torch.Tensor]

SAMPLES, SAMPLE_BYTES = 256, 2**16


def read_weights(path: Path) -> Weights:
    """Read a safetensors file, or a .bin file through torch's tensors-only reader."""
    with _reading(path):
        if path.suffix == ".safetensors":
            return load_file(path)
        weights = load_state_dict(str(path))
        if not isinstance(weights, dict):
            raise ValueError("it holds no named tensors")
        return weights


def read_metadata(path: Path) -> dict[str, str]:
    """Read the free text in the header of a safetensors file."""
    with _reading(path), safe_open(path, "pt") as file:
        return file.metadata() or {}


def read_shapes(path: Path) -> dict[str, list[int]]:
    """Read the names and shapes of the tensors in a safetensors file, and none of their values."""
    with _reading(path), safe_open(path, "pt") as file:
        return {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118


def read_text(path: Path) -> str:
    """Read a text file of any encoding that extends ASCII."""
    with _reading(path):
        return path.read_text(encoding="utf-8", errors="replace")


def read_json(path: Path) -> dict[str, Any]:
    """Read a JSON object."""
    with _reading(path):
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict):
            raise ValueError("it holds no JSON object")
        return data


def check_whole(path: Path) -> None:
    """Raise `ModelError` if a file is empty, cut short or not of its kind."""
    if path.suffix == ".safetensors":
        read_metadata(path)
    elif path.suffix == ".json":
        read_json(path)
    elif path.suffix == ".bin" and not zipfile.is_zipfile(path):
        read_weights(path)
    elif not path.stat().st_size:
        raise ModelError(f"{path} is empty.")


def fingerprint(paths: Iterable[Path]) -> str:
    """Hash the content of small files, and evenly spread samples of large ones."""
    digest = hashlib.sha256()
    for path in paths:
        with _reading(path), path.open("rb") as file:
            size = path.stat().st_size
            digest.update(str(size).encode())
            for offset in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()[:16]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(
            f"Cannot read {path}: {str(error).strip().rstrip('.')}. It is damaged, or holds more "
            "than weights. Delete it and fetch it again."
        ) from error
