"""Paints a tile's odds with `fine`. It imports torch and transformers."""

from __future__ import annotations

from functools import partial

import torch
from transformers import Dinov2Model, Sam2Model

from ...analysis.recognisers.fine.dino import HEAD, DinoNetwork
from ...analysis.recognisers.fine.sam import Tracer
from ...analysis.recognisers.models import DINO, SAM
from ...analysis.recognisers.odds import CELL, REACH, fingerprint, recognise
from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...raster.planes import Floats
from ..contract import EngineInfo, EngineRequest, Tile
from ..diffusion.devices import choose_runtime
from .pretrained import load_pretrained

TRACED_METRES = 0.49
"""In coarser pixels a house is too small for SAM to improve on."""


class FineEngine:
    """The networks stay warm for the next job."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        runtime = choose_runtime(request.device)
        # Both networks can overflow in float16, and are quick enough on a GPU without it.
        dtype = torch.float32 if runtime.dtype == torch.float16 else runtime.dtype
        self._dino = DinoNetwork(load_pretrained(Dinov2Model, DINO, runtime.device, dtype, report))
        self._tracer = Tracer(load_pretrained(Sam2Model, SAM, runtime.device, dtype, report))
        self.info = EngineInfo(Layout(CELL, reach=REACH), 1, str(runtime.device), fingerprint(HEAD))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        def near(rgb: Pixels) -> Floats:
            logits = self._dino(rgb, report)
            traced = 0 < tile.ground.metres < TRACED_METRES
            return self._tracer.refine(rgb, logits, report) if traced else logits

        wide = partial(self._dino, report=lambda stage, _: report(stage, 1.0))
        return recognise(near, tile.pixels, tile.canvas.covering(), tile.ground.metres, wide)

    def close(self) -> None:
        """There is nothing to release."""
