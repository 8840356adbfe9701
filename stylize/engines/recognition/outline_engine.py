"""Has SAM 2.1 find the shapes at a click. It imports torch and transformers."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2Model

from ...analysis.recognisers.fine.sam import SIDE, encode
from ...analysis.recognisers.models import SAM
from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ..contract import EngineInfo, EngineRequest, Tile
from ..diffusion.devices import choose_runtime
from .pretrained import load_pretrained


class OutlineEngine:
    """The network and the latest pictures stay warm for the next click."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        device = choose_runtime(request.device).device
        self._model = load_pretrained(Sam2Model, SAM, device, torch.float32, report)
        self.info = EngineInfo(Layout(SIDE), 1, str(self._model.device))

    @torch.inference_mode()
    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        """A band for each of SAM's shapes, which holds its score, as a byte, inside it.

        The tile's one guide is the x and y of the click.
        """
        model, (height, width, _), (click,) = self._model, tile.pixels.shape, tile.guides.values()
        features = _encode(model, tile.pixels.tobytes(), width)
        point = torch.tensor(click.tolist(), device=model.device).reshape(1, 1, 1, 2)
        found = model(image_embeddings=features, input_points=point, multimask_output=True)
        masks = functional.interpolate(found.pred_masks[0], (SIDE, SIDE), mode="bilinear")
        scores = (255 * found.iou_scores[0, 0]).clamp(1, 255).byte()[:, None, None]
        return ((masks[0, :, :height, :width] > 0) * scores).permute(1, 2, 0).cpu().numpy()

    def close(self) -> None:
        """There is nothing to release."""


@lru_cache(maxsize=4)
def _encode(model: Any, rgba: bytes, width: int) -> list[torch.Tensor]:
    """This takes thirty times as long as a click."""
    return encode(model, np.frombuffer(rgba, np.uint8).reshape(-1, width, 4)[..., :3])
