"""The noise levels that a pass visits."""

from __future__ import annotations

from typing import Any

from diffusers import DDIMScheduler

from ...errors import ModelError


class Schedule:
    """Step i joins noise level i to level i + 1, and tells the network `timesteps[i]`."""

    def __init__(self, config: dict[str, Any], steps: int, spacing: str = "leading") -> None:
        try:
            ddim = DDIMScheduler.from_config(config, timestep_spacing=spacing)
            ddim.set_timesteps(steps)
        except (NotImplementedError, TypeError, ValueError) as error:
            raise ModelError(
                f"DDIM cannot follow the base model's noise schedule: {error}."
            ) from error
        kind = ddim.config.prediction_type
        if kind not in ("epsilon", "v_prediction"):
            raise ModelError(f'The base model predicts "{kind}", not noise or velocity.')
        self.predicts_velocity = kind == "v_prediction"
        # For some counts, rounding makes trailing spacing run one step past zero.
        self.timesteps = ddim.timesteps[:steps].flip(0)
        alphas = [float(ddim.final_alpha_cumprod), *ddim.alphas_cumprod[self.timesteps].tolist()]
        self.levels = [(alpha**0.5, (1 - alpha) ** 0.5) for alpha in alphas]
        """√ᾱ and √(1 − ᾱ), from clean to noisiest."""

    def __len__(self) -> int:
        return len(self.timesteps)
