"""Two ways to evaluate the same loaded networks, behind the contract in `interface`.

`plain` calls diffusers' own modules, and runs every design. `tuned` computes the same with less
work, through `unet`, `vae` and `layers`; `triton_ops` launches the `kernels` in place of torch's
slowest operations, and `cuda` adds graphs. A `runtime` says which of these are in use.
"""
