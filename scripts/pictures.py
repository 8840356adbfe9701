"""Draws the pictures of the README and of `docs/styles.md` from the bundled samples."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from geotoon.api import builtin_styles, load_style, stylize_array, stylize_file
from geotoon.files import read_picture
from geotoon.stylize.engines.registry import abilities, style_that_runs

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
WIDTH, GAP = 1600, 8
METRES = 0.1935
ILLUSTRATOR = "storybook", "toytown"
CENTRE = 640, 1030, 1436, 1830


def drawn(photo: Image.Image, name: str, **settings: str) -> Image.Image:
    """The cartoon of the photo, with a caption that names its style and its engine."""
    style, _ = style_that_runs(load_style(name).but(**settings), artwork=False)
    cartoon = Image.fromarray(stylize_array(np.asarray(photo), style, pixel_size=METRES))
    return captioned(cartoon, f"{style.name}, {style.engine} engine")


def city_map(name: str) -> Image.Image:
    """The middle of the sample town."""
    with TemporaryDirectory() as folder:
        town = ROOT / "sample" / "helsinki.osm.pbf"
        result = stylize_file(town, Path(folder, "map.tif"), name, pixel_size=0.6)
        picture = Image.fromarray(read_picture(result.path)).convert("RGB").crop(CENTRE)
    return captioned(picture, "© OpenStreetMap contributors")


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
    canal = Image.fromarray(read_picture(ROOT / "sample" / "amsterdam.tif")).convert("RGB")
    save_row("before-after", [captioned(canal, "Photo"), drawn(canal, "storybook")])
    for name in ILLUSTRATOR:
        save_row(f"style-{name}", [drawn(canal, name)])
    save_row("city-map", [city_map(name) for name in ILLUSTRATOR])
    for name in builtin_styles():
        if abilities(load_style(name)).draws_maps:
            save_row(f"style-{name}", [drawn(canal, name), drawn(canal, name, recogniser="quick")])
