"""Writes Stable Diffusion with random weights, laid out as on the hub.

Speed does not depend on the values of weights, as long as they are not zero.
"""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import torch
from diffusers import AutoencoderKL, ControlNetModel, PNDMScheduler, UNet2DConditionModel
from safetensors.torch import save_file
from tokenizers.pre_tokenizers import ByteLevel
from torch import Tensor, nn
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection


class Design(NamedTuple):
    """The sizes of the networks. All else is as in Stable Diffusion 1.5, or as in SDXL."""

    unet: tuple[int, ...]
    vae: tuple[int, ...]
    layers: int
    groups: int
    heads: int
    text_width: int
    text_layers: int
    words: int
    rank: int
    xl: bool = False


FULL = Design((320, 640, 1280, 1280), (128, 256, 512, 512), 2, 32, 8, 768, 12, 49408, 32)
SMALL = Design((16, 32, 32, 32), (8, 8, 16, 16), 1, 4, 2, 24, 1, 514, 4)
SMALL_XL = SMALL._replace(unet=(16, 32, 32), text_layers=3, xl=True)


def build(design: Design) -> dict[str, Any]:
    """The networks on the meta device, which holds shapes and no values."""
    shared = {"layers_per_block": design.layers, "norm_num_groups": design.groups}
    trunk = {
        "block_out_channels": design.unet,
        "attention_head_dim": design.heads,
        "cross_attention_dim": design.text_width,
    }
    up = {}
    if design.xl:
        trunk.update(
            cross_attention_dim=2 * design.text_width,
            down_block_types=["DownBlock2D", *["CrossAttnDownBlock2D"] * 2],
            transformer_layers_per_block=(1, 1, 2),
            use_linear_projection=True,
            addition_embed_type="text_time",
            addition_time_embed_dim=8,
            projection_class_embeddings_input_dim=6 * 8 + design.text_width,
        )
        up["up_block_types"] = [*["CrossAttnUpBlock2D"] * 2, "UpBlock2D"]
    text = CLIPTextConfig(
        vocab_size=design.words,
        hidden_size=design.text_width,
        intermediate_size=4 * design.text_width,
        num_hidden_layers=design.text_layers,
        num_attention_heads=12,
        projection_dim=design.text_width,
        bos_token_id=0,
        eos_token_id=2,
    )
    blocks = ["DownEncoderBlock2D"] * 4, ["UpDecoderBlock2D"] * 4
    with torch.device("meta"):
        return {
            "unet": UNet2DConditionModel(sample_size=64, **up, **trunk, **shared),
            "controlnet": ControlNetModel(**trunk, **shared),
            "vae": AutoencoderKL(3, 3, *blocks, design.vae, **shared),
            "text_encoder": CLIPTextModel(text),
            **({"text_encoder_2": CLIPTextModelWithProjection(text)} if design.xl else {}),
        }


def write_models(
    folder: Path, design: Design, prediction: str = "epsilon", hollow: bool = False
) -> Path:
    """Write the base model, a ControlNet and a LoRA, and return a style file that names them.

    `hollow` networks are all zeros, in sparse files that take no time to write and no space.
    """
    generator, networks, base = torch.Generator().manual_seed(0), build(design), folder / "base"
    files = {
        "unet": base / "unet/diffusion_pytorch_model.fp16.safetensors",
        "vae": base / "vae/diffusion_pytorch_model.fp16.safetensors",
        "text_encoder": base / "text_encoder/model.fp16.safetensors",
        "text_encoder_2": base / "text_encoder_2/model.fp16.safetensors",
        "controlnet": folder / "controlnet/diffusion_pytorch_model.safetensors",
    }
    for name in (name for name in files if name in networks):
        network, file = networks[name], files[name]
        config = network.config.to_dict() if "text" in name else network.config
        _write_json(file.with_name("config.json"), config)
        shapes = {key: weight.shape for key, weight in network.state_dict().items()}
        if hollow:
            write_hollow(shapes, file)
        else:
            weights = {key: _random(key, shape, generator) for key, shape in shapes.items()}
            save_file(weights, file, {"format": "pt"})
    _write_small_files(base, prediction, design.xl)
    save_file(_kohya_lora(networks["unet"], design.rank, generator), folder / "lora.safetensors")
    style = {"base": "base", "controlnet": "controlnet", "loras": ["lora.safetensors"]}
    settings = {"engine": "diffusion", "prompt": "cartoon", "treatment": "photo"}
    return _write_json(folder / "style.json", {**settings, **style})


def write_hollow(shapes: dict[str, torch.Size], file: Path) -> None:
    """Write a safetensors header for float16 tensors, and leave a hole where they would be."""
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * shape.numel()
        header[name] = {"dtype": "F16", "shape": list(shape), "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with file.open("wb") as stream:
        stream.write(len(text).to_bytes(8, "little") + text)
        stream.truncate(8 + len(text) + end)


def _random(name: str, shape: torch.Size, generator: torch.Generator) -> Tensor:
    """Values that keep activations near 1. No layer is zero, as a new ControlNet's would be."""
    values = torch.rand(shape, generator=generator).mul_(2).sub_(1)
    if len(shape) > 1:
        return values.mul_(shape[1:].numel() ** -0.5).half()
    return (values * 0.1 + name.endswith("weight")).half()


def _kohya_lora(unet: nn.Module, rank: int, generator: torch.Generator) -> dict[str, Tensor]:
    """A LoRA on every layer of the transformers, which is kohya's default."""
    lora = {}
    for name, layer in unet.named_modules():
        if "attentions" in name and isinstance(layer, (nn.Linear, nn.Conv2d)):
            outputs, inputs, *kernel = layer.weight.shape
            key = "lora_unet_" + name.replace(".", "_")
            for role, shape in (("down", (rank, inputs)), ("up", (outputs, rank))):
                factor = _random(role, torch.Size([*shape, *kernel]), generator)
                lora[f"{key}.lora_{role}.weight"] = factor
            lora[f"{key}.alpha"] = torch.tensor(rank / 2)
    return lora


def _write_small_files(base: Path, prediction: str, xl: bool) -> None:
    scheduler = PNDMScheduler(
        1000, 0.00085, 0.012, "scaled_linear", prediction_type=prediction, steps_offset=1
    )
    _write_json(
        base / "scheduler/scheduler_config.json", {**scheduler.config, "clip_sample": False}
    )
    letters, ends = sorted(ByteLevel.alphabet()), ["<|startoftext|>", "<|endoftext|>"]
    words = [*letters, *(f"{letter}</w>" for letter in letters), *ends]
    special = {"bos_token": ends[0], **dict.fromkeys(("eos_token", "pad_token"), ends[1])}
    _write_json(base / "tokenizer/vocab.json", {word: i for i, word in enumerate(words)})
    _write_json(base / "tokenizer/special_tokens_map.json", special)
    _write_json(base / "tokenizer/tokenizer_config.json", {**special, "model_max_length": 77})
    (base / "tokenizer/merges.txt").write_text("#version: 0.2\n")
    index = {
        "_class_name": "StableDiffusionPipeline",
        "scheduler": ["diffusers", "PNDMScheduler"],
        "text_encoder": ["transformers", "CLIPTextModel"],
        "tokenizer": ["transformers", "CLIPTokenizer"],
        "unet": ["diffusers", "UNet2DConditionModel"],
        "vae": ["diffusers", "AutoencoderKL"],
    }
    if xl:
        shutil.copytree(base / "tokenizer", base / "tokenizer_2")
        index["_class_name"] = "StableDiffusionXLPipeline"
        index["text_encoder_2"] = ["transformers", "CLIPTextModelWithProjection"]
        index["tokenizer_2"] = index["tokenizer"]
    _write_json(base / "model_index.json", index)


def _write_json(path: Path, data: dict[str, Any]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # diffusers drops the options that this key lists when it reads a configuration.
    path.write_text(json.dumps({k: v for k, v in data.items() if k != "_use_default_values"}))
    return path
