"""Works out which files a style's models stand for, and fetches no others."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, NamedTuple, Union

from ....errors import ModelError
from ....progress import Report
from ....styles.diffusion import SD15_CONFIG, SDXL_CONFIG, DiffusionStyle, Model
from .architectures import FAMILIES, Config, check_controlnet, check_unet, fitting, is_xl
from .checkpoints import read_json
from .hub import HubRepository
from .single_file import Contents, examine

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
    tokenizers: tuple[tuple[Path, ...], ...]
    text_encoders: tuple[Part, ...]
    vae: Part
    unet: Part
    controlnet: Part
    unet_config: Path
    contents: Contents | None = None
    """What the base says of itself, if it is a single file."""
    modified: tuple[int, ...] = field(init=False)
    """Tells these files from later ones of the same names."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "modified", tuple(p.stat().st_mtime_ns for p in self.paths()))

    def paths(self) -> list[Path]:
        groups = (*self.tokenizers, *self.text_encoders, self.vae, self.unet, self.controlnet)
        return [self.scheduler, *(path for group in groups for path in group if path)]

    def noise_schedule(self, prediction: str) -> Config:
        """The scheduler's configuration, corrected by the checkpoint and then by the style."""
        config = read_json(self.scheduler)
        if self.contents and self.contents.velocity and prediction == "auto":
            prediction = "velocity"
        if prediction != "auto":
            config["prediction_type"] = {"noise": "epsilon", "velocity": "v_prediction"}[prediction]
        if self.contents and self.contents.zero_terminal_snr and prediction == "velocity":
            config["rescale_betas_zero_snr"] = True
        return config


class Folder:
    """A local folder, with the interface of a `HubRepository`."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path

    def find(self, *names: str) -> Path | None:
        return next((self._path / name for name in names if (self._path / name).is_file()), None)

    def names(self) -> list[str]:
        return [path.name for path in self._path.iterdir()]


Repository = Union[Folder, HubRepository]


def locate_networks(
    style: DiffusionStyle, report: Report, admit: Callable[[Config], object] = lambda unet: None
) -> NetworkFiles:
    """Find or fetch the base model, the ControlNet and the VAE.

    What can be refused from a configuration is refused before its gigabytes are fetched. `admit`
    is given the UNet's, and may raise to do the same.
    """
    base, checkpoint, contents = _locate_base(style, report)
    unet = read_json(unet_config := _require(base, "unet/config.json"))
    with fitting(base.name, "UNet"):
        check_unet(unet)
        if contents and contents.xl != is_xl(unet):
            raise ValueError(f'{checkpoint} is of another design. Correct "base_config"')
        admit(unet)

    def part(folder: str, names: list[str] = DIFFUSERS_WEIGHTS) -> Part:
        config = _require(base, f"{folder}/config.json")
        return Part(config, checkpoint or _require(base, *(f"{folder}/{n}" for n in names)))

    def own_vae(model: Model) -> Part:
        config, weights = _standalone(model, report)
        return Part(config or _require(base, "vae/config.json"), weights)

    with fitting(style.controlnet.path, "ControlNet"):
        controlnet = _standalone(style.controlnet, report, lambda own: check_controlnet(own, unet))
    endings = ("", "_2") if is_xl(unet) else ("",)
    return NetworkFiles(
        scheduler=_require(base, "scheduler/scheduler_config.json"),
        tokenizers=tuple(_tokenizer(base, f"tokenizer{ending}") for ending in endings),
        text_encoders=tuple(part(f"text_encoder{ending}", TEXT_WEIGHTS) for ending in endings),
        vae=own_vae(style.vae) if style.vae else part("vae"),
        unet=part("unet"),
        controlnet=controlnet,
        unet_config=unet_config,
        contents=contents,
    )


def locate_lora(model: Model, report: Report) -> Part:
    """Find or fetch a LoRA. PEFT keeps the alphas of its adapters in a file beside them."""
    repository, file = _open(model, report)
    weights = _single_file(repository, file)
    if weights.name != "adapter_model.safetensors":
        return Part(None, weights)
    config = Path(file).parent / "adapter_config.json"
    return Part(repository.find(config.as_posix()), weights)


def _locate_base(
    style: DiffusionStyle, report: Report
) -> tuple[Repository, Path | None, Contents | None]:
    """Where the base's configuration is and, for a single file, that file and its contents."""
    base, file = _open(style.base, report)
    if not file and base.find("unet/config.json"):
        return base, None, None
    if not file and _optional(base, "transformer/config.json"):
        raise ModelError(
            f"{base.name} is a diffusion transformer, as SD 3 and Flux are. {FAMILIES}."
        )
    checkpoint = _single_file(base, file)
    yaml = _optional(base, Path(file or checkpoint.name).with_suffix(".yaml").as_posix())
    contents = examine(checkpoint, yaml)
    if not contents.vae and not style.vae:
        example = "madebyollin/sdxl-vae-fp16-fix" if contents.xl else "stabilityai/sd-vae-ft-mse"
        raise ModelError(
            f'{checkpoint} holds no VAE. Set "vae" in the style to the one that its author names, '
            f'or to "{example}".'
        )
    default = style.base_config.path == SD15_CONFIG.path
    configs, _ = _open(SDXL_CONFIG if contents.xl and default else style.base_config, report)
    return configs, checkpoint, contents


def _optional(repository: Repository, name: str) -> Path | None:
    """A file that most models lack, and whose absence must not stop a job that is offline."""
    with suppress(ModelError):
        return repository.find(name)
    return None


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


def _standalone(
    model: Model, report: Report, check: Callable[[Config], None] | None = None
) -> Part:
    repository, file = _open(model, report)
    config = None if file else repository.find("config.json")
    if config and check:
        check(read_json(config))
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


def _tokenizer(base: Repository, folder: str) -> tuple[Path, ...]:
    vocabulary = _require(base, f"{folder}/vocab.json", f"{folder}/tokenizer.json")
    files = [vocabulary, _require(base, f"{folder}/tokenizer_config.json")]
    if vocabulary.name == "vocab.json":
        files.append(_require(base, f"{folder}/merges.txt"))
        files.extend(filter(None, [base.find(f"{folder}/special_tokens_map.json")]))
    return tuple(files)


def _require(repository: Repository, *names: str) -> Path:
    path = repository.find(*names)
    if path is None:
        raise ModelError(f"{repository.name} has no file {' or '.join(names)}.")
    return path
