"""The local files of a style that a worker will load. No other file leaves this computer.

The loader needs torch, which a machine that only hands out tiles may lack. So the layout of a
model folder is named here too, and a test holds the two together.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from ...stylize.errors import ModelError
from ...stylize.styles import Style

CONFIGS = (
    "scheduler/scheduler_config.json",
    *(f"{part}/config.json" for part in ("unet", "vae", "text_encoder", "text_encoder_2")),
    *(
        f"{tokenizer}/{name}"
        for tokenizer in ("tokenizer", "tokenizer_2")
        for name in (
            "vocab.json",
            "merges.txt",
            "tokenizer.json",
            "tokenizer_config.json",
            "special_tokens_map.json",
        )
    ),
)
ENDINGS = ("fp16.safetensors", "safetensors", "fp16.bin", "bin")
WEIGHTS = ("diffusion_pytorch_model", "model", "pytorch_model")
"""The stems of a network's weights, of which the loader takes the first in `ENDINGS`."""


class ModelUpload:
    """`style` is as workers know it, and `files` are its local files by their names there."""

    def __init__(self, style: Style) -> None:
        self.files: dict[str, Path] = {}
        self._own_vae = bool(getattr(style, "vae", None))
        self.style = {key: self._pack(key, value) for key, value in style.to_dict().items()}

    def _pack(self, key: str, value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._pack(key, item) for item in value]
        if key in ("weights", "underpaint") and Path(value).is_absolute():
            return self._register(Path(value), [Path(value)])
        if not isinstance(value, dict) or not Path(value.get("path", "")).is_absolute():
            return value
        path = Path(value["path"])
        if path.is_dir() and value["file"] and key != "base_config":
            path = Path(os.path.normpath(path / value["file"]))
        if not path.exists():
            raise ModelError(f"The model {path} does not exist. Correct its path in the style.")
        if path.is_dir() and (files := self._in_folder(key, path)):
            return {**value, "path": self._register(path, files), "file": ""}
        file = _only_checkpoint(path) if path.is_dir() else path
        beside = [file.with_suffix(".yaml")] if key == "base" else []
        if file.name == "adapter_model.safetensors":
            beside.append(file.with_name("adapter_config.json"))
        files = [file, *filter(Path.is_file, beside)]
        return {**value, "path": self._register(file, files), "file": ""}

    def _in_folder(self, key: str, folder: Path) -> list[Path]:
        """Nothing, if it is not in the layout of diffusers."""
        if key in ("controlnet", "vae"):
            weights, config = _weights_in(folder), folder / "config.json"
            return [config, *weights] if weights and config.is_file() else []
        if key not in ("base", "base_config") or not (folder / "unet/config.json").is_file():
            return []
        parts = ["unet", "text_encoder", "text_encoder_2", *["vae"] * (not self._own_vae)]
        weights = [file for part in parts for file in _weights_in(folder / part) if key == "base"]
        return [file for name in CONFIGS if (file := folder / name).is_file()] + weights

    def _register(self, model: Path, files: list[Path]) -> str:
        """Give a model a name that changes when its files do."""
        state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        folder = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
        for file in files:
            self.files[f"{folder}/{file.relative_to(model.parent).as_posix()}"] = file
        return f"{folder}/{model.name}"


def _weights_in(folder: Path) -> list[Path]:
    candidates = (folder / f"{stem}.{ending}" for ending in ENDINGS for stem in WEIGHTS)
    return [file for file in candidates if file.is_file()][:1]


def _only_checkpoint(folder: Path) -> Path:
    files = sorted(folder.glob("*.safetensors"))
    if not files:
        raise ModelError(f"{folder} holds no diffusers model or .safetensors file.")
    if len(files) > 1:
        raise ModelError(f'Set "file" for {folder} to one of: {", ".join(f.name for f in files)}.')
    return files[0]
