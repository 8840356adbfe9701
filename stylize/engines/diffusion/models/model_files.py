"""Works out which files a style's models stand for, and fetches no others."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Union

from ....errors import ModelError
from ....progress import Report
from ....styles.diffusion import DiffusionStyle, Model
from .architectures import check_design, fitting
from .checkpoints import read_json
from .hub import HubRepository

FORMATS = ("fp16.safetensors", "safetensors", "fp16.bin", "bin")
DIFFUSERS_WEIGHTS = [f"diffusion_pytorch_model.{ending}" for ending in FORMATS]
TEXT_WEIGHTS = [("pytorch_model." if "bin" in ending else "model.") + ending for ending in FORMATS]


class Part(NamedTuple):
    """One network on disk. A single file comes without a configuration of its own."""

    config: Path | None
    weights: Path


@dataclass(frozen=True)
class NetworkFiles:
    """Everything that is loaded once and stays warm. LoRAs are not, as they change often."""

    scheduler: Path
    tokenizer: tuple[Path, ...]
    text_encoder: Part
    vae: Part
    unet: Part
    controlnet: Part
    modified: tuple[int, ...] = field(init=False)
    """Tells these files from later ones of the same names."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "modified", tuple(p.stat().st_mtime_ns for p in self.paths()))

    def paths(self) -> list[Path]:
        parts = (*self.text_encoder, *self.vae, *self.unet, *self.controlnet)
        return [self.scheduler, *self.tokenizer, *filter(None, parts)]


class Folder:
    """A local folder, with the interface of a `HubRepository`."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path

    def find(self, *names: str) -> Path | None:
        return next((self._path / name for name in names if (self._path / name).is_file()), None)

    def names(self) -> list[str]:
        return [path.name for path in self._path.iterdir()]


Repository = Union[Folder, HubRepository]


def locate_networks(style: DiffusionStyle, report: Report) -> NetworkFiles:
    """Find or fetch the base model, the ControlNet and the VAE."""
    base, file = _open(style.base, report)
    checkpoint = None
    if file or not base.find("unet/config.json"):
        checkpoint = _single_file(base, file)
        base, _ = _open(style.base_config, report)
    # A model of another design is refused before its gigabytes are fetched.
    with fitting(base.name, "UNet"):
        check_design(read_json(_require(base, "unet/config.json")))

    def part(folder: str, names: list[str] = DIFFUSERS_WEIGHTS) -> Part:
        config = _require(base, f"{folder}/config.json")
        return Part(config, checkpoint or _require(base, *(f"{folder}/{n}" for n in names)))

    def own_vae(model: Model) -> Part:
        config, weights = _standalone(model, report)
        return Part(config or _require(base, "vae/config.json"), weights)

    return NetworkFiles(
        scheduler=_require(base, "scheduler/scheduler_config.json"),
        tokenizer=_tokenizer(base),
        text_encoder=part("text_encoder", TEXT_WEIGHTS),
        vae=own_vae(style.vae) if style.vae else part("vae"),
        unet=part("unet"),
        controlnet=_standalone(style.controlnet, report),
    )


def locate_lora(model: Model, report: Report) -> Part:
    """Find or fetch a LoRA. PEFT keeps the alphas of its adapters in a file beside them."""
    repository, file = _open(model, report)
    weights = _single_file(repository, file)
    if weights.name != "adapter_model.safetensors":
        return Part(None, weights)
    config = Path(file).parent / "adapter_config.json"
    return Part(repository.find(config.as_posix()), weights)


def _open(model: Model, report: Report) -> tuple[Repository, str]:
    """The place that holds a model, and the file in it if the model names one."""
    if model.on_hub:
        return HubRepository(model, report), model.file
    path = Path(model.path)
    if path.is_dir():
        return Folder(path), model.file
    if path.is_file():
        return Folder(path.parent), path.name
    raise ModelError(f"The model {path} does not exist. Correct its path in the style.")


def _standalone(model: Model, report: Report) -> Part:
    repository, file = _open(model, report)
    config = None if file else repository.find("config.json")
    weights = repository.find(*DIFFUSERS_WEIGHTS) if config else None
    return Part(config, weights) if weights else Part(None, _single_file(repository, file))


def _single_file(repository: Repository, file: str) -> Path:
    if not file:
        names = sorted(name for name in repository.names() if name.endswith(".safetensors"))
        if not names:
            raise ModelError(f"{repository.name} holds no diffusers model or .safetensors file.")
        if len(names) > 1:
            raise ModelError(f'Set "file" for {repository.name} to one of: {", ".join(names)}.')
        file = names[0]
    if not file.endswith(".safetensors"):
        raise ModelError(
            f"{file} is not a .safetensors file. Other checkpoints are pickles, which can run "
            "code, so GeoToon does not open them. Use the model's .safetensors version."
        )
    return _require(repository, file)


def _tokenizer(base: Repository) -> tuple[Path, ...]:
    vocabulary = _require(base, "tokenizer/vocab.json", "tokenizer/tokenizer.json")
    files = [vocabulary, _require(base, "tokenizer/tokenizer_config.json")]
    if vocabulary.name == "vocab.json":
        files.append(_require(base, "tokenizer/merges.txt"))
        files.extend(filter(None, [base.find("tokenizer/special_tokens_map.json")]))
    return tuple(files)


def _require(repository: Repository, *names: str) -> Path:
    path = repository.find(*names)
    if path is None:
        raise ModelError(f"{repository.name} has no file {' or '.join(names)}.")
    return path
