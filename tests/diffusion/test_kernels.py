"""The Triton kernels give the right values, and build for real cards."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch import nn

triton = pytest.importorskip("triton")

from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.runtime.jit import JITFunction  # noqa: E402

from geotoon.stylize.engines.diffusion.backends import kernels, layers  # noqa: E402
from geotoon.stylize.engines.diffusion.backends.triton_ops import TritonOps  # noqa: E402

KERNELS = {
    name: kernel
    for name, kernel in vars(kernels).items()
    if isinstance(kernel, JITFunction) and not name.startswith("_")
}
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU")


@pytest.mark.parametrize(
    "variables",
    [{"TRITON_INTERPRET": "1"}, pytest.param({}, marks=[pytest.mark.cuda, needs_a_gpu])],
    ids=["interpreter", "gpu"],
)
def test_values(variables):
    file = Path(__file__).with_name("kernel_values.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(file)]
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("capability", "dtype"),
    [(75, torch.float32), *((n, torch.float16) for n in (75, 86, 90, 120))],
    ids=str,
)
def test_every_kernel_builds_as_it_is_launched(capability, dtype, monkeypatch, tmp_path):
    """Triton is told of a card that is not there, and asked to compile and not to launch."""
    driver = SimpleNamespace(
        get_current_device=lambda: f"sm_{capability}",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    built, run = [], JITFunction.run

    def build(kernel, *arguments, warmup, **options):
        built.append(run(kernel, *arguments, warmup=True, **options))

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(JITFunction, "run", build)
    ops, norm, x = TritonOps(), nn.GroupNorm(32, 320), torch.ones(2, 320, 8, 8, dtype=dtype)
    x, bias = layers.channels_last(x, dtype), torch.ones(320, dtype=dtype)
    ops.group_norm(norm, x)
    ops.group_norm(norm, x, silu=True, offset=bias)
    ops.add_residual(x, x, bias)
    ops.add_layer_norm(nn.LayerNorm(320), layers.tokens(x), layers.tokens(x))
    ops.geglu(nn.Linear(320, 2560), layers.tokens(x))
    assert {kernel.name for kernel in built} == set(KERNELS)
    for kernel in built:
        assert kernel.asm["cubin"].startswith(b"\x7fELF")
        assert f".target sm_{capability}" in kernel.asm["ptx"]
        # A pass over a whole tensor is as fast as memory only if it loads 16 bytes at once.
        assert kernel.name == "group_affine" or "ld.global.v4" in kernel.asm["ptx"]
