"""The diffusion engine: from a style and a tile to the method and back."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...errors import EngineError
from ...progress import Report, quiet
from ...raster.nodata import fill_nodata
from ...raster.pixels import Pixels
from ...styles import DiffusionStyle
from ..contract import EngineInfo, EngineRequest, Tile
from . import colour_matching, method
from .backends import cuda
from .backends.passes import Conditions, Passes
from .devices import Runtime, choose_runtime, free_memory
from .models.checkpoints import fingerprint, read_json
from .models.lora import read_loras
from .models.model_files import Part, locate_lora, locate_networks
from .networks import Networks
from .presets import plan_for
from .recovery import Runner
from .schedule import Schedule


class DiffusionEngine:
    """Paints tiles with Stable Diffusion. `runtime` overrides the tuning for the device."""

    def __init__(
        self, request: EngineRequest, report: Report = quiet, runtime: Runtime | None = None
    ) -> None:
        if not isinstance(request.style, DiffusionStyle):
            raise EngineError(f'"{request.style.name}" is not a diffusion style.')
        self._style, self._megapixels = request.style, request.megapixels
        self._plan = plan = plan_for(request.style)
        self._palette: colour_matching.Palette | None = None
        # The device and the LoRAs come first: their faults should not surface after gigabytes.
        chosen = runtime or choose_runtime(request.device)
        loras = [(locate_lora(lora, report), lora.weight) for lora in plan.loras]
        files = locate_networks(request.style, report)
        config = read_json(files.scheduler)
        self._up = Schedule(config, plan.inversion_steps, plan.spacing)
        self._down = Schedule(config, plan.sampling_steps, plan.spacing)
        self._runner = Runner(files, chosen)
        self._conditions, self._granule = self._runner.run(partial(self._prepare, loras), report)
        on_gpu = chosen.device.type == "cuda"
        if on_gpu and not runtime:
            self._runner.runtime = self._tuned()
        paths = [*files.paths(), *(path for part, _ in loras for path in part if path)]
        # With a second lane, one tile is prepared or stored while the GPU draws another.
        self.info = EngineInfo(plan.layout, 2 if on_gpu else 1, str(chosen), fingerprint(paths))

    @property
    def runtime(self) -> Runtime:
        """The tuning in use, which shrinks if memory runs out."""
        return self._runner.runtime

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        height, width = tile.pixels.shape[:2]
        padding = (0, -height % self._granule), (0, -width % self._granule), (0, 0)
        pixels = torch.from_numpy(np.pad(fill_nodata(tile.pixels), padding, "symmetric"))
        palette = None
        if self._has_neighbours(tile):
            palette = self._palette or self._runner.run(partial(self._measure, report), report)

        def draw(networks: Networks, runtime: Runtime) -> Tensor:
            image = pixels.to(runtime.device)[None].permute(0, 3, 1, 2) / 255
            drawn = self._cartoon(image, networks, runtime, report)
            if palette:
                drawn = colour_matching.even_out(drawn, image, palette)
            return colour_matching.to_bytes(
                colour_matching.hold(drawn, image, self._style.colour_fidelity)
            ).cpu()

        return self._runner.run(draw, report).numpy()[:height, :width]

    def close(self) -> None:
        """The networks stay warm for the next job."""

    def _prepare(
        self, loras: list[tuple[Part, float]], networks: Networks, runtime: Runtime
    ) -> tuple[Conditions, int]:
        """Read the LoRAs and encode the prompts, once for the job."""
        style = self._style
        patch, text_patch = read_loras(loras, networks.unet.model, networks.text_encoder)
        patch = {name: update.to(runtime.device, runtime.dtype) for name, update in patch.items()}
        prompts = [(1.0, style.prompt)]
        if (guidance := self._plan.guidance) != 1 and style.prompt != style.negative_prompt:
            prompts = [(guidance, style.prompt), (1 - guidance, style.negative_prompt)]
        branches = [(weight, networks.embed(prompt, text_patch)) for weight, prompt in prompts]
        conditions = Conditions(networks.embed("", {}), branches, patch, style.control_weight)
        return conditions, networks.granule

    def _tuned(self) -> Runtime:
        """Size the batches now that the weights are loaded, and decide on compiling."""
        device, steps = self.runtime.device, len(self._up) + len(self._down)
        compiled = cuda.compiling_repays(device, self._megapixels, steps)
        return replace(self.runtime.within(free_memory(device)), compiled=compiled)

    def _has_neighbours(self, tile: Tile) -> bool:
        """The first tile of a mosaic is full along one side, and is less than the whole job."""
        height, width = tile.pixels.shape[:2]
        full = max(height, width) >= self._plan.layout.size
        return bool(tile.x or tile.y) or (full and height * width / 1e6 < self._megapixels)

    def _measure(
        self, report: Report, networks: Networks, runtime: Runtime
    ) -> colour_matching.Palette:
        """Draw the colour chart, unless the other lane did so while this one waited."""
        if not self._palette:
            chart = colour_matching.chart().to(runtime.device)
            drawn = self._cartoon(chart, networks, runtime, lambda stage, _: report(stage, 0))
            self._palette = colour_matching.Palette.measure(chart, drawn)
        return self._palette

    def _cartoon(
        self, image: Tensor, networks: Networks, runtime: Runtime, report: Report
    ) -> Tensor:
        passes = Passes(networks, self._conditions, self._plan, runtime, report, image.shape)
        return method.cartoon(image, passes, self._up, self._down, self._plan.window).clamp(0, 1)
