"""Reads SVG and PDF files as other programs do. Needs only Pillow, so QGIS can use it."""

import io
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from geotoon.stylize.guides.lettering import FONT

SVG, INKSCAPE = "{http://www.w3.org/2000/svg}", "{http://www.inkscape.org/namespaces/inkscape}"


def run(program, *arguments, **environment):
    if not shutil.which(program):
        pytest.skip(f"they need {program}")
    command, environment = [program, *map(str, arguments)], {**os.environ, **environment}
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    assert program != "pdftoppm" or not done.stderr
    return done.stdout


def rendered(file, zoom=1):
    """As RGBA, on a computer that has GeoToon's font."""
    if file.suffix == ".pdf":
        png = run("pdftoppm", "-png", "-r", 96 * zoom, file)
    else:
        fonts = file.with_name("fonts.conf")
        fonts.write_text(
            f"<fontconfig><include>/etc/fonts/fonts.conf</include><dir>{FONT.parent}</dir>"
            f"<cachedir>{file.parent}</cachedir></fontconfig>"
        )
        png = run("rsvg-convert", "-u", "-z", zoom, file, FONTCONFIG_FILE=str(fonts))
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))


def layers(file):
    """Those of an SVG file, by name and from the lowest up."""
    groups = ElementTree.parse(file).getroot().findall(f"{SVG}g")
    assert all(group.get(f"{INKSCAPE}groupmode") == "layer" for group in groups)
    return {group.get(f"{INKSCAPE}label"): group for group in groups}


def pdf_layers(file):
    names = re.findall(rb"/Type/OCG/Name<(\w+)>", file.read_bytes())
    return [bytes.fromhex(name.decode()).decode("utf-16") for name in names]


def texts(file):
    """The lines of live text."""
    if file.suffix == ".pdf":
        return run("pdftotext", "-raw", file, "-").decode().strip().splitlines()
    return [text.text for text in ElementTree.parse(file).iter(f"{SVG}text")]


def with_only(file, *names):
    """A copy of an SVG file, from which all other named groups are deleted."""
    tree = ElementTree.parse(file)
    for parent in list(tree.iter()):
        for group in parent.findall(f"{SVG}g[@id]"):
            if not any(inner.get(f"{INKSCAPE}label") in names for inner in group.iter()):
                parent.remove(group)
    tree.write(copy := file.with_name("some layers.svg"))
    return copy
