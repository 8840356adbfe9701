"""Reads kohya and PEFT LoRAs, and merges them into a network as W + BA."""

from __future__ import annotations

import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ....errors import ModelError
from .checkpoints import Weights, read_json, read_metadata, read_weights
from .model_files import Part
from .single_file import checkpoint_names

KEY = re.compile(
    r"(?:(?P<text_encoder_2>lora_te2_|text_encoder_2\.|text_encoders\.clip_g\.transformer\.)"
    r"|(?P<text_encoder>lora_te1?_|text_encoder\.|text_encoders\.clip_l\.transformer\.)"
    r"|lora_unet_|lycoris_|unet\.|(?:model\.)?diffusion_model\.)?"
    r"(?:base_model\.model\.)?(?:text_model[._])?(?P<layer>.+?)"
    r"(?:[._]lora(?:_linear_layer)?[._](?P<role>down|up|mid|A|B)(?:\.default)?\.weight|\.alpha)"
)
ROLES = {"A": "down", "B": "up", None: "alpha"}
NETWORKS = ("unet", "text_encoder", "text_encoder_2")

EMBEDDING = re.compile(r"bundle_emb\.([^.]+)\..*|(emb_params|clip_[lg])")
"""A trigger word's textual inversion, which some trainers pack beside the LoRA."""

OTHER_KINDS = {"hada_": "LoHa", "lokr_": "LoKr", "dora_scale": "DoRA", "lora_magnitude": "DoRA"}
OTHER_BASE = "A LoRA for SDXL needs an SDXL base, and one for Stable Diffusion 1.5 needs that"

Layers = dict[tuple[str, str], tuple[str, torch.Size]]
"""A layer's name and shape, by its network and by each name that a LoRA may have for it."""

log = logging.getLogger(__name__)


class Update(NamedTuple):
    """Adds `up` @ `down` to the weight of one layer, with its kernel flattened."""

    up: Tensor
    down: Tensor

    def to(self, device: torch.device, dtype: torch.dtype) -> Update:
        return Update(self.up.to(device, dtype), self.down.to(device, dtype))

    def plus(self, other: Update) -> Update:
        """A sum of low-rank products is one product, of their ranks added."""
        return Update(torch.cat([self.up, other.up], dim=1), torch.cat([self.down, other.down]))


Patch = dict[str, Update]
"""The update of each layer, by the layer's name."""


def read_loras(loras: Sequence[tuple[Part, float]], *networks: nn.Module) -> list[Patch]:
    """Read weighted LoRAs into one patch for the UNet, and one for each text encoder after it."""
    layers = _layers(networks)
    patches: dict[str, Patch] = {network: {} for network in NETWORKS[: len(networks)]}
    for part, weight in loras:
        settings = _peft_settings(part)
        for (network, layer), tensors in _match(part, layers).items():
            name, shape = layers[network, layer]
            up, down = _factors(tensors, shape, part, name)
            scale = weight * _scale(tensors, len(down), settings, network, name)
            if scale:
                update, patch = Update(scale * up, down), patches[network]
                patch[name] = patch[name].plus(update) if name in patch else update
    return list(patches.values())


class Merger:
    """Switches one network between patches, in place, so that CUDA graphs stay valid.

    Each switch starts from saved originals, so no rounding error builds up. Only the layers that
    the current patch touches are saved, and they wait in host memory unless told otherwise.
    """

    def __init__(self, network: nn.Module) -> None:
        self._network, self._store = network, torch.device("cpu")
        self._originals: Weights = {}

    def keep_on(self, store: torch.device) -> None:
        """Move the saved originals to a device, and save later ones there."""
        self._store = store
        for name, original in self._originals.items():
            self._originals[name] = original.to(store)

    def apply(self, patch: Patch) -> None:
        """Make the weights the originals plus `patch`."""
        for name in self._originals.keys() - patch.keys():
            self._weight(name).copy_(self._originals[name])
            del self._originals[name]
        for name, update in patch.items():
            weight = self._weight(name)
            if name not in self._originals:
                self._originals[name] = weight.to(self._store, copy=True)
            original = self._originals[name].to(weight.device)
            up, down = update.to(weight.device, update.up.dtype)
            torch.add(original, (up @ down).view(weight.shape), out=weight)

    def restore(self) -> None:
        """Put the originals back, and keep them for the next `apply`."""
        for name, original in self._originals.items():
            self._weight(name).copy_(original)

    def _weight(self, name: str) -> Tensor:
        return self._network.get_parameter(f"{name}.weight")


def _layers(networks: Sequence[nn.Module]) -> Layers:
    layers: Layers = {}
    for label, network in zip(NETWORKS, networks):
        older = checkpoint_names(network) if label == "unet" else {}
        for name, module in network.named_modules():
            if isinstance(module, (nn.Linear, nn.Conv2d)):
                for alias in (name.removeprefix("text_model."), older.get(name, name)):
                    layers[label, alias.replace(".", "_")] = name, module.weight.shape
    return layers


def _match(part: Part, layers: Layers) -> dict[tuple[str, str], Weights]:
    """Group the tensors by layer. Leaving any out would silently weaken the style."""
    groups: dict[tuple[str, str], Weights] = defaultdict(dict)
    weights, unmatched, words = read_weights(part.weights), [], set()
    for key, tensor in weights.items():
        found = KEY.fullmatch(key)
        if found and (place := _place(found)) in layers:
            groups[place][ROLES.get(found["role"], found["role"])] = tensor.float()
        elif embedding := EMBEDDING.fullmatch(key):
            words.add(embedding[1] or embedding[2])
        else:
            unmatched.append(key)
    for mark, kind in OTHER_KINDS.items():
        if any(mark in key for key in unmatched):
            raise ModelError(f"{part.weights} is a {kind}, and GeoToon merges only LoRA and LoCon.")
    if unmatched:
        count = f"{len(unmatched)} of its {len(weights)} keys"
        raise _misfit(part, f"{count}, such as {min(unmatched)}, match no layer. {OTHER_BASE}")
    if not groups:
        raise _misfit(part, "it holds no update for any layer")
    if words:
        names = ", ".join(sorted(words))
        log.warning("The embeddings bundled in %s are not used: %s.", part.weights.name, names)
    return groups


def _place(found: re.Match[str]) -> tuple[str, str]:
    layer = found["layer"].replace(".processor.", ".").replace(".", "_")
    layer += "_0" if layer.endswith("to_out") else ""
    return next((name for name in NETWORKS[1:] if found[name]), "unet"), layer


def _factors(tensors: Weights, shape: torch.Size, part: Part, name: str) -> tuple[Tensor, Tensor]:
    if any(role not in tensors or tensors[role].ndim < 2 for role in ("up", "down")):
        raise _misfit(part, f"it has only half of the update for {name}")
    up, down = tensors["up"].flatten(1), tensors["down"].flatten(1)
    if "mid" in tensors:
        # LoCon's Tucker form keeps the kernel in a third factor.
        down = torch.einsum("abhw,bi->aihw", tensors["mid"], down).flatten(1)
    found, wanted = (len(up), down.shape[1]), (shape[0], shape[1:].numel())
    if found != wanted or up.shape[1] != len(down):
        raise _misfit(
            part, f"its update for {name} is {found} where the layer is {wanted}. {OTHER_BASE}"
        )
    return up, down


def _scale(tensors: Weights, rank: int, settings: dict[str, Any], network: str, name: str) -> float:
    """Alpha over rank. Kohya stores each layer's alpha beside it; PEFT keeps them apart."""
    if "alpha" in tensors:
        return float(tensors["alpha"]) / rank

    def setting(key: str, default: Any) -> Any:
        return settings.get(f"{network}.{key}", settings.get(key)) or default

    patterns = setting("alpha_pattern", {})
    own = (alpha for end, alpha in patterns.items() if re.fullmatch(rf"(.*\.)?({end})", name))
    alpha = next(own, setting("lora_alpha", rank))
    return alpha / (rank**0.5 if setting("use_rslora", False) else rank)


def _peft_settings(part: Part) -> dict[str, Any]:
    if part.config:
        return read_json(part.config)
    try:
        return dict(json.loads(read_metadata(part.weights).get("lora_adapter_metadata", "{}")))
    except (ValueError, TypeError) as error:
        raise _misfit(part, "its PEFT settings are not a JSON object") from error


def _misfit(part: Part, reason: str) -> ModelError:
    return ModelError(f"The LoRA {part.weights} does not fit the base model: {reason}.")
