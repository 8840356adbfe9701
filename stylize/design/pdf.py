"""Writes a design as a PDF of one page, whose layers are optional content groups."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path as File
from typing import cast

import numpy as np
from matplotlib.path import Path

from .document import Design, Group, Paths, Picture, Text
from .pdf_fonts import Fonts
from .pdf_objects import Objects, numbers, string
from .placed_paths import PlacedPaths

POINTS_PER_PIXEL = 0.75
LONGEST_SIDE = 14_400
"""In points. Readers refuse a larger page."""

PAINTING = {(True, True): "B", (True, False): "f", (False, True): "S", (False, False): "n"}
"""The operator, by whether a path is filled and whether it is stroked."""

CAPS, JOINS = ("butt", "round", "square"), ("miter", "round", "bevel")

INFO = {
    "TIFFTAG_SOFTWARE": "Producer",
    "TIFFTAG_IMAGEDESCRIPTION": "Subject",
    "TIFFTAG_COPYRIGHT": "Copyright",
}


def write_pdf(design: Design, file: File) -> None:
    """Write the whole file."""
    with file.open("wb") as stream:
        _Pdf(design, Objects(stream)).write()


class _Pdf:
    def __init__(self, design: Design, objects: Objects) -> None:
        self._design, self._objects, self._fonts = design, objects, Fonts(objects)
        self._resources = objects.reserve()
        self._named: dict[str, dict[str, str]] = {"ExtGState": {}, "XObject": {}, "Properties": {}}

    def write(self) -> None:
        design, objects = self._design, self._objects
        left, top, width, height = design.view
        scale = min(design.zoom * POINTS_PER_PIXEL, LONGEST_SIDE / max(width, height))
        start = f"{numbers(scale, 0, 0, -scale, -left * scale, (top + height) * scale)} cm 1 J 1 j"
        clip = _clip(design.clip)
        content = objects.stream("\n".join([start, clip, *map(self._layer, design.layers)]))

        named = {
            kind: {name: value for value, name in own.items()} for kind, own in self._named.items()
        }
        named["Font"] = self._fonts.finish()
        entries = (
            f"/{kind}<<{' '.join(f'{name} {value}' for name, value in own.items())}>>"
            for kind, own in named.items()
        )
        objects.add(f"<<{''.join(entries)}>>", self._resources)
        pages = objects.reserve()
        page = objects.add(
            f"<</Type/Page/Parent {pages}/MediaBox[0 0 {numbers(width * scale, height * scale)}]"
            f"/Group<</S/Transparency/CS/DeviceRGB>>/Resources {self._resources}"
            f"/Contents {content}>>"
        )
        objects.add(f"<</Type/Pages/Kids[{page}]/Count 1>>", pages)
        layers = " ".join(reversed(self._named["Properties"]))
        root = objects.add(
            f"<</Type/Catalog/Pages {pages}/OCProperties<</OCGs[{layers}]/D<</Order[{layers}]>>>>>>"
        )
        tags = (f"/{INFO.get(name, name)}{string(value)}" for name, value in design.tags.items())
        objects.finish(root, objects.add(f"<<{''.join(tags)}>>"))

    def _name(self, kind: str, value: str) -> str:
        """By which the page's content refers to a resource."""
        own = self._named[kind]
        return own.setdefault(value, f"/{kind[0]}{len(own)}")

    def _layer(self, layer: Group) -> str:
        content = "\n".join(line for part in layer.parts for line in ("q", *self._part(part), "Q"))
        if layer.opacity < 1 or layer.blend != "normal":
            left, top, width, height = self._design.view
            form = self._objects.stream(
                content,
                f"/Subtype/Form/BBox[{numbers(left, top, left + width, top + height)}]"
                f"/Group<</S/Transparency/I true/CS/DeviceRGB>>/Resources {self._resources}",
            )
            state = self._state(layer.opacity, layer.opacity, layer.blend)
            content = f"q {state} {self._name('XObject', form)} Do Q"
        group = self._objects.add(f"<</Type/OCG/Name{string(layer.name)}>>")
        return f"/OC {self._name('Properties', group)} BDC\n{content}\nEMC"

    def _state(self, fill: float, edge: float, blend: str = "normal") -> str:
        mode = blend.title().replace("-", "")
        return f"{self._name('ExtGState', f'<</ca {fill:.2f}/CA {edge:.2f}/BM/{mode}>>')} gs"

    def _part(self, part: Paths | Text | Picture) -> Iterator[str]:
        if isinstance(part, Paths):
            return self._paths(part)
        return self._text(part) if isinstance(part, Text) else self._picture(part)

    def _paths(self, part: Paths) -> Iterator[str]:
        yield _clip(part.clip)
        cap, join, dashes = part.pen
        yield f"{CAPS.index(cap)} J {JOINS.index(join)} j [{numbers(*dashes)}] 0 d"
        shapes, last = part.shapes, [cast(object, None)] * 3
        fill, edge = shapes.fill.round(3), shapes.edge.round(3)
        columns = fill[:, :3], edge[:, :3], shapes.width.round(2), fill[:, 3], edge[:, 3]
        for data, inner, outer, width, filled, edged in zip(
            PlacedPaths.of(shapes).for_pdf(), *(column.tolist() for column in columns)
        ):
            stroked, state = bool(edged and width), (filled or 1, edged or 1)
            if filled and inner != last[0]:
                yield "{} {} {} rg".format(*inner)
                last[0] = inner
            if stroked and (outer, width) != last[1]:
                yield "{} {} {} RG {} w".format(*outer, width)
                last[1] = outer, width
            if state != last[2]:
                yield self._state(*state)
                last[2] = state
            yield data + PAINTING[bool(filled), stroked] + "*" * bool(part.even_odd and filled)

    def _text(self, text: Text) -> Iterator[str]:
        """Where the font cannot be embedded, outlines lie over letters that can only be found."""
        cos, sin = (turn(math.radians(text.angle)) for turn in (math.cos, math.sin))
        yield f"{numbers(cos, sin, -sin, cos, text.x, text.y)} cm {text.halo_width:.2f} w"
        yield f"{numbers(*text.colour[:3])} rg {numbers(*text.halo[:3])} RG"
        yield self._state(text.colour[3], text.halo[3])
        if not (shown := self._fonts.can_set(text)):
            (outline,) = PlacedPaths.one(text.outline()).for_pdf()
            yield f"{outline}S " * bool(text.halo_width) + f"{outline}f"
        line = self._fonts.line(text, shown)
        if shown and text.halo_width:
            # A search is to find the name once.
            yield f"/Span<</ActualText()>> BDC BT 1 Tr {line} ET EMC"
        yield f"BT {0 if shown else 3} Tr {line} ET"

    def _picture(self, picture: Picture) -> Iterator[str]:
        height, width, bands = picture.pixels.shape
        head = f"/Subtype/Image/Width {width}/Height {height}/BitsPerComponent 8/Interpolate true"
        mask = self._objects.stream(
            picture.pixels[..., -1].tobytes(), f"{head}/ColorSpace/DeviceGray"
        )
        space = "DeviceRGB" if bands == 4 else "DeviceGray"
        image = self._objects.stream(
            picture.pixels[..., :-1].tobytes(), f"{head}/ColorSpace/{space}/SMask {mask}"
        )
        yield f"{numbers(*picture.matrix)} cm"
        right, bottom = np.add(self._design.view[:2], self._design.view[2:]) * picture.repeats
        for y in range(0, int(bottom) + 1, height):
            for x in range(0, int(right) + 1, width):
                place = numbers(width, 0, 0, -height, x, y + height)
                yield f"q {place} cm {self._name('XObject', image)} Do Q"


def _clip(path: Path | None) -> str:
    return "" if path is None else f"{PlacedPaths.one(path).for_pdf()[0]}W* n"
