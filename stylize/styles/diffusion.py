"""The settings of the diffusion engine."""

# ruff: noqa: RUF009  (`key` declares a field, as `dataclasses.field` does)

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from .base import Style
from .schema import choice, key, list_of, number, parse_text, read_record, text

HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.safetensors)", re.ASCII)


def parse_location(value: Any, folder: Path) -> str:
    """Keep a hub id, and make a path absolute. What exists on disk wins over the hub."""
    if not parse_text(value, folder).strip():
        raise ValueError("must name a hub id, a folder or a file")
    path = _absolute(value, folder)
    try:
        return value if HUB_ID.fullmatch(value) and not path.exists() else str(path)
    except OSError as error:
        raise ValueError(f"is not a usable path: {error}") from error


@dataclass(frozen=True)
class Model:
    """Where a set of weights is, and what a user should know before fetching it."""

    path: str = key(parse_location)
    file: str = text()
    revision: str = text("main")
    weight: float = number(1.0, -4, 4)
    licence: str = text()
    megabytes: int = number(0, 0, 1_000_000)

    @property
    def on_hub(self) -> bool:
        return HUB_ID.fullmatch(self.path) is not None

    def files_in_folder(self) -> list[Path]:
        """The weights and configurations that a local folder stands for."""
        folder = Path(self.path)
        if self.on_hub or not folder.is_dir():
            return []
        if self.file:
            return [folder / self.file]
        patterns = "*.safetensors", "*/*.safetensors", "*config.json", "*/*config.json"
        return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def parse_model(value: Any, folder: Path) -> Model:
    """Read a model from an object, or from a string that stands for its `path`."""
    return read_record(Model, {"path": value} if isinstance(value, str) else value, folder)


def parse_optional_model(value: Any, folder: Path) -> Model | None:
    """Read a model, or null."""
    return None if value is None else parse_model(value, folder)


def parse_underpaint(value: Any, folder: Path) -> str:
    """Keep a bare word, which names a built-in style, and make a style file's path absolute."""
    if re.fullmatch(r"[\w-]*", parse_text(value, folder)):
        return value
    return str(_absolute(value, folder))


def _absolute(value: str, folder: Path) -> Path:
    try:
        return (folder / Path(value).expanduser()).absolute()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"is not a usable path: {error}") from error


SD15 = Model(
    "stable-diffusion-v1-5/stable-diffusion-v1-5",
    revision="451f4fe16113bff5a5d2269ed5ad43b0592e9a14",
    licence="CreativeML OpenRAIL-M",
    megabytes=2134,
)
SD15_CONFIG = replace(SD15, megabytes=2)
SDXL_CONFIG = Model(
    "stabilityai/stable-diffusion-xl-base-1.0",
    revision="462165984030d82259a11f4367a4eed129e94a7b",
    licence="CreativeML OpenRAIL++-M",
    megabytes=4,
)
TILE_CONTROLNET = Model(
    "lllyasviel/control_v11f1e_sd15_tile",
    revision="3f877705c37010b7221c3d10743307d6b5b6efac",
    licence="OpenRAIL-M",
    megabytes=1445,
)


@dataclass(frozen=True)
class DiffusionStyle(Style):
    """Stable Diffusion with a cartoon LoRA and the tile ControlNet."""

    engine: ClassVar[str] = "diffusion"

    base: Model = key(parse_model, SD15)
    base_config: Model = key(parse_model, SD15_CONFIG)
    prediction: str = choice("auto", "noise", "velocity")
    controlnet: Model = key(parse_model, TILE_CONTROLNET)
    vae: Model | None = key(parse_optional_model, None)
    loras: tuple[Model, ...] = key(list_of(parse_model), ())
    few_step_lora: Model | None = key(parse_optional_model, None)
    few_steps: int = number(4, 1, 16)
    few_step_guidance: float = number(1.0, 1, 15)
    prompt: str = text()
    negative_prompt: str = text()
    clip_skip: int = number(1, 1, 12)
    underpaint: str = key(parse_underpaint, "")
    """The style in which a tile is drawn before diffusion sees it; empty for none."""

    strength: float = number(
        1.0, 0, 2, "Style strength", "Scales the cartoon LoRA or, without one, the guidance."
    )
    colour_fidelity: float = number(
        0.0, 0, 1, "Colour fidelity", "How closely areas keep the colours of the source."
    )
    control_weight: float = number(
        0.85, 0, 2, "Control weight", "How firmly shapes are held to the source."
    )
    steps: int = number(20, 1, 100, "Steps", "Steps of inversion, and again of sampling.")
    preset: str = choice(
        "paper",
        "fast",
        label="Preset",
        help="Paper is the published method. Fast takes fewer steps, in larger windows.",
    )
    guidance: float = number(
        1.0, 1, 15, "Guidance", "Above 1, the prompt counts for more and is slower.", expert=True
    )

    @property
    def models(self) -> tuple[Model, ...]:
        """Every set of weights that the style names."""
        named = (self.base, self.controlnet, self.vae, *self.loras, self.few_step_lora)
        return tuple(model for model in named if model)

    def local_files(self) -> list[Path]:
        inside = (model.files_in_folder() for model in (*self.models, self.base_config))
        return [*super().local_files(), *chain.from_iterable(inside)]
