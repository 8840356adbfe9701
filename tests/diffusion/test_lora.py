"""Merged LoRAs against their definition, and against files that PEFT and diffusers write."""

from copy import deepcopy

import pytest
import torch
from diffusers.utils import convert_state_dict_to_diffusers
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from torch.nn import functional as F

from geotoon.benchmarks.stock import load_pipeline
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.diffusion import method
from geotoon.stylize.engines.diffusion.models.lora import Merger, read_loras
from geotoon.stylize.engines.diffusion.models.model_files import locate_lora
from geotoon.stylize.errors import ModelError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles.diffusion import Model
from geotoon.tests.diffusion.helpers import largest_difference, noise, paint, start

QUERY = "down_blocks.0.attentions.0.transformer_blocks.0.attn1.to_q"
KOHYA_QUERY = "lora_unet_" + QUERY.replace(".", "_")


@pytest.fixture
def pipeline(style):
    torch.manual_seed(0)
    with torch.no_grad():
        yield load_pipeline(style)


def merged(pipeline, path, weight=1.0):
    """Copies of the UNet and the text encoder with a LoRA merged in."""
    networks = deepcopy(pipeline.unet), deepcopy(pipeline.text_encoder)
    patches = read_loras([(locate_lora(Model(str(path)), quiet), weight)], *networks)
    for network, patch in zip(networks, patches):
        Merger(network).apply(patch)
    return networks


def kohya(key, down, up, alpha=None):
    tensors = {f"{key}.lora_down.weight": down, f"{key}.lora_up.weight": up}
    return tensors if alpha is None else {**tensors, f"{key}.alpha": torch.tensor(alpha)}


def test_kohya_layers_each_have_their_own_rank_and_alpha(pipeline, tmp_path):
    cases = [
        (0, "lora_unet_", QUERY, 4, 1.0),
        (0, "lora_unet_", QUERY.replace("to_q", "to_k"), 2, 8.0),
        (0, "lora_unet_", QUERY.replace("to_q", "to_out.0"), 3, None),
        (1, "lora_te_text_model_", "encoder.layers.0.mlp.fc1", 2, 1.0),
    ]
    originals, lora, expected = (pipeline.unet, pipeline.text_encoder), {}, []
    for network, prefix, name, rank, alpha in cases:
        weight = originals[network].get_submodule(name).weight
        down, up = torch.randn(rank, weight.shape[1]), torch.randn(len(weight), rank)
        lora.update(kohya(prefix + name.replace(".", "_"), down, up, alpha))
        expected.append(weight + 0.8 * (alpha or rank) / rank * up @ down)
    save_file(lora, tmp_path / "lora.safetensors")
    networks = merged(pipeline, tmp_path, 0.8)
    for (network, _, name, _, _), weight in zip(cases, expected):
        torch.testing.assert_close(networks[network].get_submodule(name).weight, weight)


@pytest.mark.parametrize("tucker", [False, True])
def test_a_merged_convolution_equals_the_two_side_by_side(pipeline, tmp_path, tucker):
    name, key = "down_blocks.1.resnets.0.conv1", "lora_unet_down_blocks_1_resnets_0_conv1"
    x, up, mid = torch.randn(1, 16, 5, 5), torch.randn(32, 4, 1, 1), torch.randn(4, 4, 3, 3)
    down = torch.randn(4, 16, 1, 1) if tucker else torch.randn(4, 16, 3, 3)
    lora = {**kohya(key, down, up, 2.0), **({f"{key}.lora_mid.weight": mid} if tucker else {})}
    save_file(lora, tmp_path / "lora.safetensors")
    side = F.conv2d(x, down, padding="same")
    side = F.conv2d(F.conv2d(side, mid, padding="same") if tucker else side, up)
    expected = pipeline.unet.get_submodule(name)(x) + 0.5 * side
    found = merged(pipeline, tmp_path)[0].get_submodule(name)(x)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def adapter(targets, **options):
    return LoraConfig(r=4, target_modules=targets, init_lora_weights=False, **options)


@pytest.mark.parametrize("rslora", [False, True])
def test_an_adapter_folder_from_peft(pipeline, tmp_path, rslora):
    patterns = {"rank_pattern": {"to_v": 2}, "alpha_pattern": {"attn2.to_q": 16}}
    config = adapter(["to_q", "to_v", "conv1"], lora_alpha=2, use_rslora=rslora, **patterns)
    model = get_peft_model(deepcopy(pipeline.unet), config)
    model.save_pretrained(tmp_path, save_embedding_layers=False)
    expected = model.merge_and_unload().state_dict()
    for path in (tmp_path, tmp_path / "adapter_model.safetensors"):
        torch.testing.assert_close(merged(pipeline, path)[0].state_dict(), expected)


@pytest.mark.parametrize("convert", [dict, convert_state_dict_to_diffusers], ids=["peft", "older"])
def test_a_file_from_diffusers_training(pipeline, tmp_path, convert):
    configs = {
        "unet": adapter(["to_k", "to_out.0", "ff.net.2"], lora_alpha=8),
        "text_encoder": adapter(["q_proj", "out_proj"], lora_alpha=1),
    }
    saved, expected = {}, []
    for name, config in configs.items():
        model = get_peft_model(deepcopy(getattr(pipeline, name)), config)
        layers = get_peft_model_state_dict(model, save_embedding_layers=False)
        layers = {key.removeprefix("base_model.model."): w for key, w in layers.items()}
        saved[f"{name}_lora_layers"] = convert(layers)
        saved[f"{name}_lora_adapter_metadata"] = config.to_dict()
        expected.append(model.merge_and_unload().state_dict())
    pipeline.save_lora_weights(tmp_path, **saved)
    torch.testing.assert_close([n.state_dict() for n in merged(pipeline, tmp_path)], expected)


def test_a_file_from_before_peft(pipeline, tmp_path):
    down, up, key = (
        torch.randn(2, 16),
        torch.randn(16, 2),
        QUERY.replace("to_q", "processor.to_out"),
    )
    lora = {f"{key}_lora.down.weight": down, f"{key}_lora.up.weight": up}
    save_file(lora, tmp_path / "lora.safetensors")
    name = QUERY.replace("to_q", "to_out.0.weight")
    expected = pipeline.unet.get_parameter(name) + up @ down
    torch.testing.assert_close(merged(pipeline, tmp_path)[0].get_parameter(name), expected)


def test_every_layer_of_the_tuned_networks_takes_its_update(style, pipeline, tmp_path):
    """Fused, folded and precomputed layers too: it equals a base with the LoRA in it."""
    lora = {}
    for prefix, network in (("lora_unet_", pipeline.unet), ("lora_te_", pipeline.text_encoder)):
        for name, layer in network.named_modules():
            if isinstance(layer, (torch.nn.Linear, torch.nn.Conv2d)):
                outputs, *inputs = layer.weight.shape
                factors = torch.randn(2, *inputs) / 20, torch.randn(outputs, 2) / 5
                lora.update(kohya(prefix + name.replace(".", "_"), *factors))
    save_file(lora, tmp_path / "lora.safetensors")
    pipeline.unet, pipeline.text_encoder = merged(pipeline, tmp_path)
    pipeline.save_pretrained(tmp_path / "merged")
    patched = start(style.but(loras=[str(tmp_path)]))
    premerged = start(style.but(base=str(tmp_path / "merged"), loras=[]))
    assert largest_difference(from_noise(patched), from_noise(premerged)) <= 1
    assert largest_difference(from_noise(patched), from_noise(start(style.but(loras=[])))) > 10


def from_noise(engine):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(method, "invert", lambda x, *others: x)
        return engine.paint(Tile(noise()))


def test_stacked_loras_add_up(style):
    halves = [{"path": style.loras[0].path, "weight": weight} for weight in (0.25, 0.75)]
    assert largest_difference(paint(style.but(loras=halves)), paint(style)) <= 1


def test_switching_in_float16_never_drifts(style, pipeline):
    unet = pipeline.unet.half()
    before = deepcopy(unet.state_dict())
    patch, _ = read_loras([(locate_lora(style.loras[0], quiet), 1)], unet, pipeline.text_encoder)
    merger = Merger(unet)
    for _ in range(5):
        merger.apply(patch)
        assert not torch.equal(unet.get_parameter(f"{QUERY}.weight"), before[f"{QUERY}.weight"])
        merger.restore()
    torch.testing.assert_close(unet.state_dict(), before, rtol=0, atol=0)


FITTING = kohya(KOHYA_QUERY, torch.ones(2, 16), torch.ones(16, 2))


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        (kohya("lora_te2_text_model_x", torch.ones(2, 8), torch.ones(8, 2)), "such as lora_te2_"),
        (kohya(KOHYA_QUERY, torch.ones(2, 640), torch.ones(640, 2)), r"\(640, 640\) where"),
        ({**FITTING, f"{KOHYA_QUERY}.dora_scale": torch.ones(16)}, "is a DoRA"),
        ({f"{KOHYA_QUERY}.hada_w1_a": torch.ones(16, 2)}, "is a LoHa"),
        ({f"{KOHYA_QUERY}.lora_up.weight": torch.ones(16, 2)}, "only half"),
        ({}, "no update"),
    ],
)
def test_a_lora_that_does_not_fit_is_refused(style, tmp_path, tensors, message):
    save_file(tensors, tmp_path / "other.safetensors")
    with pytest.raises(ModelError, match=rf"other\.safetensors .*{message}"):
        start(style.but(loras=[str(tmp_path)]))
