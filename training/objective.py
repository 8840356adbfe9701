"""What both networks are asked to get right, and the loop that fits them."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import Any, Callable

import torch
from torch import Tensor
from torch.nn import functional

from ..stylize.analysis.cover import CLASSES, RIM, STREET, Cover
from .hardware import DEVICE
from .sketches import ALLOWED, ANY, IS_RIM, IS_STREET, UNKNOWN, YES

LOG = logging.getLogger(__name__)
CLASS_WEIGHTS = torch.tensor([1.25, 1, 1.4, 1, 0.8, 0.8, 0.8], device=DEVICE)[:, None, None]
STUDENT_WEIGHTS = torch.tensor([0.6, 1, 2.2, 1, 0.8, 0.8, 0.8], device=DEVICE)[:, None, None]
"""The teacher already leans towards buildings, and false water is weeded out by regions."""

SHARPEN = 1.5
"""The power on the teacher's odds, which makes the student surer than its teacher."""


def allowed_classes(labels: Tensor) -> Tensor:
    """Images × classes × rows × columns: 1 where a label allows the class."""
    bits = 1 << torch.arange(CLASSES, dtype=torch.uint8, device=DEVICE)[:, None, None]
    return (labels[:, None, ..., ALLOWED] & bits > 0).float()


def partial_label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The surprise at a pixel being any of the classes that its label allows."""
    allowed, odds = allowed_classes(labels), logits[:, :CLASSES].softmax(1)
    weights = (allowed * CLASS_WEIGHTS).sum(1) / allowed.sum(1)
    loss = -(weights * ((odds * allowed).sum(1) + 1e-6).log()).mean()
    for band, answers in ((STREET, labels[..., IS_STREET]), (RIM, labels[..., IS_RIM])):
        loss += _either(logits[:, band], (answers == YES).float(), answers != UNKNOWN)
    return loss


def taught_loss(logits: Tensor, labels: Tensor, odds: Tensor) -> Tensor:
    """Follow the teacher's odds, given as bytes, among the classes that the labels allow."""
    odds = odds.permute(0, 3, 1, 2) / 255
    known = (labels[..., ALLOWED] != ANY) | (odds[:, :CLASSES].sum(1) > 0.5)
    target = allowed_classes(labels) * (odds[:, :CLASSES] ** SHARPEN + 1e-4)
    target *= known[:, None] / target.sum(1, keepdim=True)
    surprise = -logits[:, :CLASSES].log_softmax(1)
    loss = (target * STUDENT_WEIGHTS * surprise).sum(1).mean()
    built, truly = (-surprise[:, Cover.BUILDING]).exp() * known, target[:, Cover.BUILDING]
    loss += 0.5 * (1 - (2 * (built * truly).sum() + 100) / ((built + truly).sum() + 100))  # Dice
    for band, answers in ((STREET, labels[..., IS_STREET]), (RIM, labels[..., IS_RIM])):
        wanted = torch.where(answers == UNKNOWN, odds[:, band], answers == YES)
        loss += _either(logits[:, band], wanted, known)
    return loss


def _either(logits: Tensor, wanted: Tensor, known: Tensor) -> Tensor:
    """Streets and rims are thin, so they weigh double."""
    weight, double = known.float(), logits.new_full((), 2.0)
    return functional.binary_cross_entropy_with_logits(logits, wanted, weight, pos_weight=double)


def fit(
    groups: Iterable[dict[str, Any]],
    loss: Callable[[], Tensor],
    steps: int,
    last_rate: float = 0.0,
) -> Iterator[int]:
    """Yield each step of AdamW. Its rate rises briefly, and then falls to a share of the most."""
    optimiser = torch.optim.AdamW(groups, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, 1, max(1.4 * (1 - step / steps), last_rate))
    )
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    recent: list[Tensor] = []
    for step in range(1, steps + 1):
        optimiser.zero_grad()
        (value := loss()).backward()
        torch.nn.utils.clip_grad_norm_(weights, 5.0, foreach=True)
        optimiser.step()
        schedule.step()
        recent.append(value.detach())
        if step % 200 == 0 or step == steps:
            LOG.info("step %d of %d: loss %.3f", step, steps, torch.stack(recent).mean().item())
            recent.clear()
        yield step
