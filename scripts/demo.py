"""Draws the bundled sample into `demo/`, with a before and after picture."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from geotoon.cli.main import main
from geotoon.files import read_picture
from geotoon.stylize.engines.registry import is_interactive
from geotoon.stylize.styles import builtin_styles, load_style

SAMPLE = Path("sample/amsterdam.tif")
CARTOON, PAIR = Path("demo/cartoon.tif"), Path("demo/before-after.png")

if status := main(["stylize", str(SAMPLE), str(CARTOON), "--style", sys.argv[1], "--overwrite"]):
    sys.exit(status)
Image.fromarray(np.hstack([read_picture(SAMPLE), read_picture(CARTOON)])).save(PAIR)
print(f"{PAIR}: before and after")
if is_interactive(load_style(sys.argv[1])):
    name = next(name for name in builtin_styles() if not is_interactive(load_style(name)))
    print(f"For the diffusion engine, run `make demo STYLE={name}`. It downloads several GB.")
