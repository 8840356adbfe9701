"""Decisions about hardware, with torch's answers about the hardware replaced."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from geotoon.stylize.engines.diffusion.backends import cuda
from geotoon.stylize.engines.diffusion.devices import (
    GIB,
    choose_device,
    choose_runtime,
    describe_devices,
)
from geotoon.stylize.errors import EngineError


@pytest.fixture
def card(monkeypatch):
    card = SimpleNamespace(name="NVIDIA GeForce RTX 3060", major=8, minor=6, total_memory=12 * GIB)
    card.multi_processor_count = 28
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    for name, answer in {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "get_arch_list": lambda: ["sm_60", "sm_90", "sm_120", "compute_120"],
        "get_device_properties": lambda device: card,
        "get_device_name": lambda device: card.name,
        "get_device_capability": lambda device: (card.major, card.minor),
    }.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    return card


def test_auto_takes_the_gpu(card):
    assert str(choose_runtime("auto")) == "cuda:0 (NVIDIA GeForce RTX 3060), float16"
    assert describe_devices()["gpus"] == [
        {"name": card.name, "memory_gib": 12, "capability": "8.6"}
    ]


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("cuda:1", "last GPU is cuda:0"), ("mps", "Apple silicon"), ("gpu", "choose auto, cpu")],
)
def test_a_missing_device_names_the_remedy(card, name, remedy):
    with pytest.raises(EngineError, match=remedy):
        choose_device(name)


@pytest.mark.parametrize(
    ("module", "name", "answer", "remedy"),
    [
        (torch.backends.cuda, "is_built", False, "this torch is a CPU build"),
        (torch.cuda, "is_available", False, "NVIDIA driver"),
        (torch.cuda, "get_arch_list", ["sm_90"], "CUDA 12.6 build"),
    ],
)
def test_unusable_cuda_names_the_remedy(card, monkeypatch, module, name, answer, remedy):
    monkeypatch.setattr(module, name, lambda: answer)
    with pytest.raises(EngineError, match=remedy):
        choose_device("cuda")
    assert choose_device("auto").type == "cpu"
    assert remedy in describe_devices()["cuda_problem"]


@pytest.mark.parametrize(
    ("name", "major", "dtype"),
    [
        ("NVIDIA GeForce GTX 1660 SUPER", 7, torch.float32),
        ("NVIDIA GeForce GTX 1080 Ti", 6, torch.float32),
        ("NVIDIA T550 Laptop GPU", 7, torch.float32),
        ("Quadro T2000", 7, torch.float32),
        ("NVIDIA GeForce MX450", 7, torch.float32),
        ("Tesla T4", 7, torch.float16),
        ("NVIDIA RTX A2000", 8, torch.float16),
        ("NVIDIA GeForce RTX 2060", 7, torch.float16),
    ],
)
def test_cards_that_fail_in_float16_compute_in_float32(card, name, major, dtype):
    card.name, card.major = name, major
    runtime = choose_runtime("cuda")
    assert (runtime.storage, runtime.dtype) == (torch.float16, dtype)


def test_apple_gpus_get_heads_that_their_fused_attention_takes(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_runtime("mps").least_head == 64


def test_shrinking_gives_up_batches_then_graphs_then_the_controlnets_place(card):
    tried = [replace(choose_runtime("cuda"), compiled=True)]
    while smaller := tried[-1].smaller():
        tried.append(smaller)
    assert [(r.batch, r.graphs, r.streamed) for r in tried] == [
        (4, True, False),
        (2, True, False),
        (1, True, False),
        (1, False, False),
        (1, False, True),
    ]


@pytest.mark.parametrize(
    ("megapixels", "steps", "triton", "expected"),
    [
        (1.05, 200, True, False),
        (8, 40, True, False),
        (55, 40, True, True),
        (55, 14, True, False),
        (5000, 40, False, False),
    ],
)
def test_only_a_long_job_compiles(card, monkeypatch, megapixels, steps, triton, expected):
    monkeypatch.setattr(cuda, "has_triton", lambda: triton)
    assert cuda.compiling_repays(torch.device("cuda:0"), megapixels, steps) == expected
