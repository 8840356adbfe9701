"""Draws the pictures of the README and of `docs/styles.md` from the bundled samples."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from geotoon.api import builtin_styles, load_style, stylize_array
from geotoon.files import read_picture

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
WIDTH, GAP = 1400, 8


def scene(name: str, height: int) -> Image.Image:
    """A sample, at a height in pixels."""
    photo = Image.fromarray(read_picture(ROOT / "sample" / name)).convert("RGB")
    return photo.resize((photo.width * height // photo.height, height), Image.Resampling.LANCZOS)


def drawn(photo: Image.Image, name: str) -> Image.Image:
    """The cartoon of a photo, with a caption that names its style and its engine."""
    style = load_style(name)
    cartoon = Image.fromarray(stylize_array(np.asarray(photo), style))
    return captioned(cartoon, f"{style.name}, {style.engine} engine")


def captioned(picture: Image.Image, text: str) -> Image.Image:
    """A copy with a caption in its corner."""
    picture = picture.copy()
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(picture.height // 28)
    pen.rectangle((0, 0, font.getlength(text) + 20, picture.height // 28 + 16), "#22243a")
    pen.text((10, 6), text, "white", font)
    return picture


def save_row(name: str, pictures: list[Image.Image]) -> None:
    """Save pictures of one height side by side."""
    gapped = [
        np.pad(picture, ((0, 0), (0, GAP), (0, 0)), constant_values=255) for picture in pictures
    ]
    sheet = Image.fromarray(np.hstack(gapped)[:, :-GAP])
    sheet.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
    sheet.save(IMAGES / f"{name}.jpg", quality=82)


if __name__ == "__main__":
    town, forest = scene("town.jpg", 720), scene("yellowstone.tif", 720)
    save_row("before-after", [captioned(town, "Photo"), drawn(town, "comic")])
    for style in builtin_styles():
        if load_style(style).engine == "ink":
            save_row(f"style-{style}", [drawn(town, style), drawn(forest, style)])
