"""The paper's measures that need a trained network. Each is shown pieces, then gives its value."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Callable, Protocol

import numpy as np

from ..stylize.errors import ModelError
from ..stylize.raster.pixels import Pixels

CLIP = "openai/clip-vit-base-patch32"
CLIP_REVISION = "main"
LEAST_SIDE = 64
"""Smaller pieces vanish in the networks' pooling."""


class Measure(Protocol):
    """Compares RGB pieces of sources and results."""

    def add(self, source: Pixels, result: Pixels, weight: float) -> None:
        """Take in one pair, of which `weight` pixels have data."""

    def value(self) -> float:
        """The measure over all the pairs."""


def load(start: Callable[[], Measure]) -> Measure:
    """Start a measure, or raise `ModelError` with the reason why it cannot run here."""
    try:
        # The libraries print their downloads, which would spoil JSON on standard output.
        with contextlib.redirect_stdout(sys.stderr):
            return start()
    except ImportError as error:
        raise ModelError(f'it needs the extra "scores" ({_first_sentence(error)})') from error
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"its model cannot be loaded ({_first_sentence(error)})") from error


class _Mean:
    """A measure that is the mean of a value for each pair."""

    def __init__(self) -> None:
        self._values: list[float] = []
        self._weights: list[float] = []

    def compare(self, source: Pixels, result: Pixels) -> float:
        raise NotImplementedError

    def add(self, source: Pixels, result: Pixels, weight: float) -> None:
        import torch

        with torch.inference_mode():
            self._values.append(self.compare(source, result))
        self._weights.append(weight)

    def value(self) -> float:
        return float(np.average(self._values, weights=self._weights))


class Lpips(_Mean):
    """LPIPS (Zhang et al., 2018) on AlexNet, from TorchMetrics."""

    def __init__(self) -> None:
        from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

        super().__init__()
        self._metric = LearnedPerceptualImagePatchSimilarity("alex", normalize=True)

    def compare(self, source: Pixels, result: Pixels) -> float:
        return float(self._metric(_batch(source) / 255, _batch(result) / 255))


class ClipSimilarity(_Mean):
    """The cosine between CLIP's embeddings of the two pictures, from Transformers."""

    def __init__(self, model: str = CLIP) -> None:
        from transformers import CLIPImageProcessorPil, CLIPModel

        from ..stylize.hub.timeouts import limit_hub_timeouts

        super().__init__()
        limit_hub_timeouts()
        self._processor = CLIPImageProcessorPil.from_pretrained(model, revision=CLIP_REVISION)
        self._model = CLIPModel.from_pretrained(model, revision=CLIP_REVISION)

    def compare(self, source: Pixels, result: Pixels) -> float:
        import torch

        inputs = self._processor(images=[source, result], return_tensors="pt")
        features: Any = self._model.get_image_features(**inputs)
        first, second = features.pooler_output
        return float(torch.cosine_similarity(first, second, dim=0))


class Fid:
    """The Fréchet Inception distance (Heusel et al., 2017), from TorchMetrics."""

    def __init__(self) -> None:
        from torchmetrics.image.fid import FrechetInceptionDistance

        self._metric = FrechetInceptionDistance()

    def add(self, source: Pixels, result: Pixels, weight: float) -> None:
        self._metric.update(_batch(source), real=True)
        self._metric.update(_batch(result), real=False)

    def value(self) -> float:
        if self._metric.real_features_num_samples < 2:
            raise ModelError("it compares sets, and needs at least two pictures")
        return float(self._metric.compute())


def _batch(pixels: Pixels) -> Any:
    import torch

    return torch.tensor(pixels).permute(2, 0, 1)[None]


def _first_sentence(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0]
    return line.partition(". ")[0].rstrip(".") or type(error).__name__
