"""Fetches and loads the published networks, which stay warm. It imports transformers."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging

from ...errors import ModelError
from ...progress import Report
from ...styles.diffusion import Model
from ..diffusion.models.hub import HubRepository


def load_pretrained(
    kind: Any, model: Model, device: torch.device, dtype: torch.dtype, report: Report
) -> Any:
    """A network of one of transformers' classes."""
    return _load(kind, fetch_pretrained(model, report).parent, device, dtype)


def fetch_pretrained(model: Model, report: Report) -> Path:
    """The file of weights, beside its configuration. Once they are cached, the hub is not asked."""
    config, weights = map(HubRepository(model, report).find, ("config.json", "model.safetensors"))
    if not (config and weights):
        raise ModelError(f"{model.path} lacks its config.json or its model.safetensors.")
    return weights


# DINOv2 and SAM for `fine`, and SAM for clicks, which may be in another precision.
@lru_cache(maxsize=3)
def _load(kind: Any, folder: Path, device: torch.device, dtype: torch.dtype) -> Any:
    logging.disable_progress_bar()
    # SAM's file also holds the parts for video, of which transformers would warn.
    logging.set_verbosity_error()
    return kind.from_pretrained(folder, dtype=dtype, local_files_only=True).to(device)
