"""Renames diffusers' weights to the layout of the original single-file checkpoints."""

import re

from safetensors.torch import load_file

UNET_WORDS = {
    r"(resnets\.\d\.)norm1": r"\1in_layers.0",
    r"(resnets\.\d\.)conv1": r"\1in_layers.2",
    r"(resnets\.\d\.)norm2": r"\1out_layers.0",
    r"(resnets\.\d\.)conv2": r"\1out_layers.3",
    "time_emb_proj": "emb_layers.1",
    "conv_shortcut": "skip_connection",
    "^time_embedding.linear_1": "time_embed.0",
    "^time_embedding.linear_2": "time_embed.2",
    "^add_embedding.linear_1": "label_emb.0.0",
    "^add_embedding.linear_2": "label_emb.0.2",
    "^conv_in": "input_blocks.0.0",
    "^conv_norm_out": "out.0",
    "^conv_out": "out.2",
    "^mid_block.resnets.0": "middle_block.0",
    "^mid_block.attentions.0": "middle_block.1",
    "^mid_block.resnets.1": "middle_block.2",
    "^controlnet_mid_block": "middle_block_out.0",
    r"^controlnet_down_blocks\.(\d+)": r"zero_convs.\1.0",
    "^controlnet_cond_embedding.conv_in": "input_hint_block.0",
    r"^controlnet_cond_embedding.blocks\.(\d)": lambda m: f"input_hint_block.{2 * int(m[1]) + 2}",
    "^controlnet_cond_embedding.conv_out": "input_hint_block.14",
}
VAE_WORDS = {
    r"down_blocks\.(\d)\.resnets": r"down.\1.block",
    r"down_blocks\.(\d)\.downsamplers\.0": r"down.\1.downsample",
    r"up_blocks\.(\d)\.resnets": lambda m: f"up.{3 - int(m[1])}.block",
    r"up_blocks\.(\d)\.upsamplers\.0": lambda m: f"up.{3 - int(m[1])}.upsample",
    r"mid_block\.resnets\.(\d)": lambda m: f"mid.block_{int(m[1]) + 1}",
    "mid_block.attentions.0": "mid.attn_1",
    "group_norm": "norm",
    "to_out.0": "proj_out",
    "to_([qkv])": r"\1",
    "conv_shortcut": "nin_shortcut",
    "conv_norm_out": "norm_out",
}
OLD_VAE_WORDS = {"to_q": "query", "to_k": "key", "to_v": "value", "to_out.0": "proj_attn"}


def renamed(weights, words, prefix=""):
    def rename(key):
        for pattern, replacement in words.items():
            key = re.sub(pattern, replacement, key)
        return prefix + key

    return {rename(key): tensor for key, tensor in weights.items()}


def weights_in(folder):
    return load_file(next(folder.glob("*.safetensors")))


def original_unet(folder, prefix, xl=False):
    """A UNet or a ControlNet with one residual block on each level."""
    words = dict(UNET_WORDS)
    for level in range(4):
        down, up, first = f"down_blocks.{level}", f"up_blocks.{level}", 2 * level
        words[f"{down}.downsamplers.0.conv"] = f"input_blocks.{first + 2}.0.op"
        words[f"{up}.upsamplers.0"] = f"output_blocks.{first + 1}.{2 if level or xl else 1}"
        for place, kind in enumerate(("resnets", "attentions")):
            words[f"{down}.{kind}.0"] = f"input_blocks.{first + 1}.{place}"
            for layer in (0, 1):
                words[f"{up}.{kind}.{layer}"] = f"output_blocks.{first + layer}.{place}"
    return renamed(weights_in(folder), words, prefix)


def original_vae(folder, prefix=""):
    weights = renamed(weights_in(folder), VAE_WORDS, prefix)
    return {key: w[..., None, None] if w.ndim == 2 else w for key, w in weights.items()}


def original_checkpoint(base):
    return {
        **original_unet(base / "unet", "model.diffusion_model."),
        **original_vae(base / "vae", "first_stage_model."),
        **renamed(
            weights_in(base / "text_encoder"), {}, "cond_stage_model.transformer.text_model."
        ),
    }
