"""The diffusion engine: from a style and a tile to the method and back."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ...errors import EngineError
from ...progress import Report, quiet
from ...raster.nodata import fill_nodata
from ...raster.pixels import Pixels
from ...styles import DiffusionStyle
from ..contract import EngineInfo, EngineRequest, Tile
from . import colour_fidelity, memory_plan, method, self_check, verdicts
from .backends import cuda
from .backends.runtime import CPU, Runtime
from .devices import choose_runtime, claim_memory, is_out_of_memory, too_little_memory
from .models.architectures import Config, is_xl
from .models.checkpoints import fingerprint, read_json
from .models.lora import read_loras
from .models.model_files import Part, locate_lora, locate_networks
from .networks import Networks, exclusively, warm
from .passes import Conditions, Passes
from .presets import plan_for
from .recovery import Recovery
from .schedule import Schedule

CHECKING = "Checking the device"

log = logging.getLogger(__name__)


class DiffusionEngine:
    """Paints tiles with Stable Diffusion. A given `runtime` is neither planned nor checked."""

    def __init__(
        self, request: EngineRequest, report: Report = quiet, runtime: Runtime | None = None
    ) -> None:
        if not isinstance(request.style, DiffusionStyle):
            raise EngineError(f'"{request.style.name}" is not a diffusion style.')
        self._style = style = request.style
        # The device, the LoRAs and the memory come first: no fault should surface after gigabytes.
        chosen = runtime or choose_runtime(request.device)
        loras = [(locate_lora(lora, report), lora.weight) for lora in plan_for(style).loras]

        def fitted(unet: Config) -> Runtime:
            if runtime or chosen.device.type != "cuda":
                return chosen
            window = plan_for(style, is_xl(unet)).window
            return memory_plan.fit(chosen, unet, window, claim_memory(chosen.device))

        self._files = files = locate_networks(style, report, admit=fitted)
        unet, noise = read_json(files.unet_config), files.noise_schedule(style.prediction)
        self._plan = plan = plan_for(style, is_xl(unet))
        self._up = Schedule(noise, plan.inversion_steps, plan.spacing)
        self._down = Schedule(noise, plan.sampling_steps, plan.spacing)
        self._recovery = Recovery(fitted(unet))
        with self._networks(report) as networks:
            self._recovery.runtime = networks.suited(self.runtime)
            self._conditions = self._recovery.loading(partial(self._prepare, loras, networks))
            self._granule = networks.granule
            if not runtime:
                self._recovery.runtime = self._checked(networks, request.megapixels, report)
        paths = [*files.paths(), *(path for part, _ in loras for path in part if path)]
        # With a second lane, one tile is prepared or stored while the GPU draws another.
        lanes = 2 if chosen.device.type == "cuda" else 1
        self.info = EngineInfo(plan.layout, lanes, str(self.runtime), fingerprint(paths))

    @property
    def runtime(self) -> Runtime:
        """The tuning in use, which becomes more modest if something fails."""
        return self._recovery.runtime

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        height, width = tile.pixels.shape[:2]
        padding = (0, -height % self._granule), (0, -width % self._granule), (0, 0)
        pixels = torch.from_numpy(np.pad(fill_nodata(tile.pixels), padding, "symmetric"))
        with self._networks(report) as networks:
            image = pixels.to(self.runtime.device)[None].permute(0, 3, 1, 2) / 255
            plan = self._plan
            passes = Passes(networks, self._conditions, plan, self._recovery, report, image.shape)
            drawn = method.cartoon(image, passes, self._up, self._down, plan.window).clamp(0, 1)
            if fidelity := self._style.colour_fidelity:
                drawn = colour_fidelity.hold(drawn, image, fidelity).clamp(0, 1)
            rounded = (drawn[0] * 255).round().byte().permute(1, 2, 0).contiguous().cpu()
        return rounded.numpy()[:height, :width]

    def close(self) -> None:
        """The networks stay warm for the next job."""

    @contextmanager
    def _networks(self, report: Report) -> Iterator[Networks]:
        device = self.runtime.device
        with exclusively(device):
            if device.type == "cuda":
                claim_memory(device)
            try:
                yield self._recovery.loading(partial(warm, self._files, report))
            except RuntimeError as error:
                if is_out_of_memory(error):
                    raise too_little_memory(device) from error
                raise

    def _prepare(
        self, loras: list[tuple[Part, float]], networks: Networks, runtime: Runtime
    ) -> Conditions:
        """Read the LoRAs and encode the prompts, once for the job."""
        style, guidance, text = self._style, self._plan.guidance, networks.text
        patch, *text_patches = read_loras(loras, networks.unet, *text.models)
        store = CPU if runtime.offload else runtime.device
        patch = {name: update.to(store, runtime.dtype) for name, update in patch.items()}
        branches = [(1.0, text.encode(style.prompt, text_patches, style.clip_skip))]
        if guidance != 1 and style.prompt != style.negative_prompt:
            negative = text.negative(style.negative_prompt, text_patches, style.clip_skip)
            branches = [(guidance, branches[0][1]), (1 - guidance, negative)]
        empty = text.negative("", clip_skip=style.clip_skip)
        return Conditions(empty, branches, patch, style.control_weight)

    def _checked(self, networks: Networks, megapixels: float, report: Report) -> Runtime:
        """Keep the tuning that passes the self-check, and decide on compiling."""
        models = networks.unet, networks.controlnet, networks.vae
        design = [{k: v for k, v in m.config.items() if not k.startswith("_")} for m in models]
        verdict = verdicts.recall(self.runtime, design)
        if verdict is None:
            report(CHECKING, 0)
            text = networks.text.encode("an aerial view")
            verdict = self._recovery.loading(partial(self_check.examine, networks, text))
            verdicts.remember(self.runtime, design, verdict)
        runtime = verdict.allow(self.runtime)
        if runtime != self.runtime:
            faults = "; ".join(str(trial) for trial in verdict.trials if trial.fault)
            log.warning("The self-check found: %s. The engine runs without that.", faults)
        steps = len(self._up) + len(self._down) * len(self._conditions.branches)
        repays = runtime.graphs and cuda.compiling_repays(runtime.device, megapixels, steps)
        return replace(runtime, compiled=repays and runtime.tuned and runtime.kernels)
