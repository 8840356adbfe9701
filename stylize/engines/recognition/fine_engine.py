"""Paints a tile's odds with `fine`. It imports torch and transformers."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path

import torch
from transformers import Dinov2Model, Sam2Model
from transformers.utils import logging

from ...analysis.recognisers.fine.dino import HEAD, DinoNetwork
from ...analysis.recognisers.fine.sam import Tracer
from ...analysis.recognisers.models import DINO, SAM
from ...analysis.recognisers.odds import CELL, REACH, fingerprint, recognise
from ...errors import ModelError
from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...raster.planes import Floats
from ...styles.diffusion import Model
from ..contract import EngineInfo, EngineRequest, Tile
from ..diffusion.devices import choose_runtime
from ..diffusion.models.hub import HubRepository

TRACED_METRES = 0.49
"""In coarser pixels a house is too small for SAM to improve on."""


class FineEngine:
    """The networks stay warm for the next job."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        runtime = choose_runtime(request.device)
        # Both networks can overflow in float16, and are quick enough on a GPU without it.
        dtype = torch.float32 if runtime.dtype == torch.float16 else runtime.dtype
        folders = (_fetch(model, report) for model in (DINO, SAM))
        self._dino, self._tracer = _load(*folders, runtime.device, dtype)
        self.info = EngineInfo(Layout(CELL, reach=REACH), 1, str(runtime.device), fingerprint(HEAD))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        def near(rgb: Pixels) -> Floats:
            logits = self._dino(rgb, report)
            traced = 0 < tile.ground.metres < TRACED_METRES
            return self._tracer.refine(rgb, logits, report) if traced else logits

        wide = partial(self._dino, report=lambda stage, _: report(stage, 1.0))
        return recognise(near, tile.pixels, tile.canvas.covering(), wide)

    def close(self) -> None:
        """There is nothing to release."""


def _fetch(model: Model, report: Report) -> Path:
    repository = HubRepository(model, report)
    config, weights = map(repository.find, ("config.json", "model.safetensors"))
    if not (config and weights):
        raise ModelError(f"{model.path} lacks its config.json or its model.safetensors.")
    return config.parent


@lru_cache(maxsize=1)
def _load(
    dino: Path, sam: Path, device: torch.device, dtype: torch.dtype
) -> tuple[DinoNetwork, Tracer]:
    logging.disable_progress_bar()
    # SAM's file also holds the parts for video, of which transformers would warn.
    logging.set_verbosity_error()
    backbone = Dinov2Model.from_pretrained(dino, dtype=dtype, local_files_only=True)  # nosec B615
    tracer = Sam2Model.from_pretrained(sam, dtype=dtype, local_files_only=True)  # nosec B615
    return DinoNetwork(backbone.to(device)), Tracer(tracer.to(device))
