"""Runs the method on tiles, and recovers from what can go wrong on a GPU."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch._dynamo.exc import TorchDynamoException

from ..engine import EngineInfo, EngineRequest, Pixels, Report, Tile, quiet
from ..errors import EngineError
from ..nodata import fill_nodata
from ..styles import DiffusionStyle
from . import colour, cuda, method
from .devices import Runtime, choose_runtime, free_memory, is_out_of_memory
from .files import Part, locate_lora, locate_networks
from .lora import Update, read_loras
from .networks import Networks, borrow, release_memory
from .passes import Conditions, NotFinite, Passes
from .presets import plan_for
from .schedule import Schedule
from .weights import fingerprint, read_json

log = logging.getLogger(__name__)


class DiffusionEngine:
    """Paints tiles with Stable Diffusion. `runtime` overrides the tuning for the device."""

    def __init__(
        self, request: EngineRequest, report: Report = quiet, runtime: Runtime | None = None
    ) -> None:
        if not isinstance(request.style, DiffusionStyle):
            raise EngineError(f'"{request.style.name}" is not a diffusion style.')
        self._style, self._plan = request.style, plan_for(request.style)
        self._megapixels = request.megapixels
        self._palette: colour.Palette | None = None
        self.runtime = runtime or choose_runtime(request.device)
        # LoRAs come first: a wrong name should not surface after gigabytes of downloads.
        loras = [(locate_lora(lora, report), lora.weight) for lora in self._plan.loras]
        self._files = locate_networks(self._style, report)
        config, plan = read_json(self._files.scheduler), self._plan
        self._up = Schedule(config, plan.inversion_steps, plan.spacing)
        self._down = Schedule(config, plan.sampling_steps, plan.spacing)
        self._load(loras, report)
        on_gpu = self.runtime.device.type == "cuda"
        if on_gpu and not runtime:
            self._tune()
        paths = [*self._files.paths(), *(path for part, _ in loras for path in part if path)]
        # With a second lane, one tile is prepared or stored while the GPU draws another.
        self.info = EngineInfo(plan.layout, 1 + on_gpu, str(self.runtime), fingerprint(paths))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        height, width = tile.pixels.shape[:2]
        padding = (0, -height % self._granule), (0, -width % self._granule), (0, 0)
        pixels = torch.from_numpy(np.pad(fill_nodata(tile.pixels), padding, "symmetric"))
        runtime = self.runtime
        while True:
            try:
                drawn = self._draw(pixels, self._has_neighbours(tile), runtime, report)
                return drawn.numpy()[:height, :width]
            except NotFinite:
                runtime = self._in_float32(runtime)
            except TorchDynamoException as error:
                if not runtime.compiled:
                    raise
                log.warning("Compiling failed, so the engine runs without it: %s", error)
                self.runtime = runtime = replace(self.runtime, compiled=False)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                runtime = self._smaller(runtime)
            # Only now has the traceback let go of the failed attempt's tensors.
            release_memory()

    def close(self) -> None:
        """The networks stay warm for the next job."""

    def _load(self, loras: list[tuple[Part, float]], report: Report) -> None:
        try:
            with borrow(self._files, self.runtime, report) as networks:
                self._granule = networks.granule
                self._conditions = self._condition(networks, loras)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise self._no_memory() from error
            raise

    def _condition(self, networks: Networks, loras: list[tuple[Part, float]]) -> Conditions:
        style, device = self._style, self.runtime.device
        patch, text_patch = read_loras(loras, networks.unet.model, networks.text_encoder)
        for updates in patch.values():
            updates[:] = [Update(up.to(device), down.to(device), s) for up, down, s in updates]
        prompts = [(1.0, style.prompt)]
        if style.guidance != 1 and style.prompt != style.negative_prompt:
            prompts = [(style.guidance, style.prompt), (1 - style.guidance, style.negative_prompt)]
        branches = [(weight, networks.embed(prompt, text_patch)) for weight, prompt in prompts]
        return Conditions(networks.embed("", {}), branches, patch, style.control_weight)

    def _tune(self) -> None:
        device, steps = self.runtime.device, len(self._up) + len(self._down)
        compiled = cuda.compiling_repays(device, self._megapixels, steps)
        self.runtime = replace(self.runtime.within(free_memory(device)), compiled=compiled)

    def _has_neighbours(self, tile: Tile) -> bool:
        """The first tile of a mosaic is full along one side, and is less than the whole job."""
        height, width = tile.pixels.shape[:2]
        full = max(height, width) >= self._plan.layout.size
        return bool(tile.x or tile.y) or (full and height * width / 1e6 < self._megapixels)

    def _draw(self, pixels: Tensor, in_mosaic: bool, runtime: Runtime, report: Report) -> Tensor:
        with borrow(self._files, runtime, report) as networks:
            image = pixels.to(runtime.device)[None].permute(0, 3, 1, 2) / 255
            if in_mosaic and not self._palette:
                chart = colour.chart().to(runtime.device)
                drawn = self._cartoon(networks, chart, runtime, lambda stage, _: report(stage, 0))
                self._palette = colour.Palette.measure(chart, drawn)
            drawn = self._cartoon(networks, image, runtime, report)
            if in_mosaic and self._palette:
                drawn = colour.even_out(drawn, image, self._palette)
            return colour.to_bytes(colour.hold(drawn, image, self._style.colour_fidelity)).cpu()

    def _cartoon(
        self, networks: Networks, image: Tensor, runtime: Runtime, report: Report
    ) -> Tensor:
        passes = Passes(networks, self._conditions, self._plan, runtime, report, image.shape)
        return method.cartoon(image, passes, self._up, self._down, self._plan.window).clamp(0, 1)

    def _in_float32(self, runtime: Runtime) -> Runtime:
        """For this tile only, so that no tile depends on those before it."""
        if runtime.dtype == torch.float32:
            raise EngineError(
                "The models give values that are not finite, even in float32. Their files may be "
                "damaged, or the style strength too high."
            )
        log.warning("A tile overflowed in %s, and is drawn again in float32.", runtime.dtype)
        return replace(runtime, dtype=torch.float32, graphs=False, compiled=False)

    def _smaller(self, runtime: Runtime) -> Runtime:
        smaller = runtime.smaller()
        if smaller is None:
            raise self._no_memory()
        log.warning("Memory ran out, so the engine goes on %d window(s) at a time.", smaller.batch)
        if runtime.dtype == self.runtime.dtype:
            self.runtime = smaller
        return smaller

    def _no_memory(self) -> EngineError:
        return EngineError(
            f"There is too little free memory on {self.runtime.device} for this style. Close "
            "other programs that use it, or choose another device or an ink style."
        )
