"""Paints a tile's odds with `fine`. It imports torch and transformers."""

from __future__ import annotations

from functools import partial

import torch
from transformers import Dinov2Model, Sam2Model

from ...analysis.cover import CLASSES
from ...analysis.recognisers.fine.dino import HEAD, DinoNetwork
from ...analysis.recognisers.fine.sam import Tracer
from ...analysis.recognisers.models import DINO, SAM
from ...analysis.recognisers.odds import CELL, REACH, fingerprint, recognise
from ...analysis.recognisers.quick.numpy_layers import FILE, quick_network
from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...raster.planes import Floats
from ..contract import EngineInfo, EngineRequest, Tile
from ..diffusion.devices import choose_runtime
from .pretrained import load_pretrained

BUILDING_METRES, WATER_METRES = 0.49, 0.51
"""SAM traces in finer pixels than these. In coarser ones it improves no house, and floods sand."""


class FineEngine:
    """The networks stay warm for the next job."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        runtime = choose_runtime(request.device)
        # Both networks can overflow in float16, and are quick enough on a GPU without it.
        dtype = torch.float32 if runtime.dtype == torch.float16 else runtime.dtype
        self._dino = DinoNetwork(load_pretrained(Dinov2Model, DINO, runtime.device, dtype, report))
        self._tracer = Tracer(load_pretrained(Sam2Model, SAM, runtime.device, dtype, report))
        weights = fingerprint(HEAD) + fingerprint(FILE)
        self.info = EngineInfo(Layout(CELL, reach=REACH), 1, str(runtime.device), weights)

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        metres = tile.ground.metres

        def near(rgb: Pixels) -> Floats:
            logits = self._look(rgb, report)
            if not 0 < metres < WATER_METRES:
                return logits
            return self._tracer.refine(rgb, logits, metres < BUILDING_METRES, report)

        wide = partial(self._look, report=lambda stage, _: report(stage, 1.0))
        return recognise(near, tile.pixels, tile.canvas.covering(), metres, wide)

    def close(self) -> None:
        """There is nothing to release."""

    def _look(self, rgb: Pixels, report: Report) -> Floats:
        """The head and `quick` make different mistakes, so the classes are their average."""
        logits = self._dino(rgb, report)
        logits[:CLASSES] = (logits[:CLASSES] + quick_network()(rgb)[:CLASSES]) / 2
        return logits
