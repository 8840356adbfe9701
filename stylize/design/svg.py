"""Writes a design as SVG, with layers that drawing programs know by name."""

from __future__ import annotations

import base64
import html
import io
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path as File

import numpy as np
from matplotlib.path import Path
from PIL import Image

from ..guides.lettering import FONT
from ..pipeline.destination import numbered
from ..vector.shapes import Shapes
from .document import Design, Group, Paths, Pen, Picture, Text, Typeface
from .placed_paths import PlacedPaths, distinct, rows, runs

NAMESPACES = {
    "": "http://www.w3.org/2000/svg",
    ":xlink": "http://www.w3.org/1999/xlink",
    ":inkscape": "http://www.inkscape.org/namespaces/inkscape",
    ":sodipodi": "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd",
    ":rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    ":cc": "http://creativecommons.org/ns#",
    ":dc": "http://purl.org/dc/elements/1.1/",
    ":geotoon": "urn:geotoon:",
}

NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

SYMBOL_POINTS, SYMBOL_SIZE = 10, 100
"""A template that has so many points and is repeated becomes a symbol, enlarged so many times."""

BATCH = 20_000


def write_svg(design: Design, file: File) -> None:
    """Write the whole file."""
    with file.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in _Svg(design).lines())


def font_notices(design: Design) -> list[str]:
    """Browsers read the font in the file, but drawing programs use only installed ones."""
    text = f"To edit the names in their own font, install {FONT}."
    return [text] * bool(_own_typeface(design))


def _own_typeface(design: Design) -> Typeface | None:
    texts = (part for layer in design.layers for part in layer.parts if isinstance(part, Text))
    return next((text.typeface for text in texts if text.typeface.file == str(FONT)), None)


class _Svg:
    def __init__(self, design: Design) -> None:
        self._design, self._numbers = design, count(1)
        self._symbols: dict[int, str] = {}
        self._ids: set[str] = set()
        self._definitions: list[str] = []

    def lines(self) -> Iterator[str]:
        design = self._design
        width, height = (side * design.zoom for side in design.view[2:])
        spaces = " ".join(f'xmlns{name}="{address}"' for name, address in NAMESPACES.items())
        yield '<?xml version="1.0" encoding="UTF-8"?>'
        yield (
            f'<svg {spaces} width="{width:.7g}" height="{height:.7g}" '
            f'viewBox="{_numbers(*design.view)}">'
        )
        yield from _metadata(design)
        # Of all fonts, only GeoToon's own is known to allow this.
        if face := _own_typeface(design):
            yield (
                f'<style>@font-face{{font-family:"{face.family}";font-weight:{face.weight};'
                f"src:url({_data('font/ttf', FONT.read_bytes())})}}</style>"
            )
        clip = self._clip(design.clip)
        layers = [line for layer in design.layers for line in self._layer(layer, clip)]
        # Outside the layers, any of which may be deleted.
        yield from ("<defs>", *self._definitions, "</defs>", *layers, "</svg>")

    def _layer(self, layer: Group, clip: str) -> Iterator[str]:
        look = f' opacity="{layer.opacity:.3g}"' * (layer.opacity < 1)
        look += f' style="mix-blend-mode:{layer.blend}"' * (layer.blend != "normal")
        # A picture over the whole page would catch every click.
        look += ' sodipodi:insensitive="true"' * (layer.blend != "normal")
        yield (
            f'<g{self._named(layer.name)} inkscape:groupmode="layer"{look}{clip} '
            'stroke-linecap="round" stroke-linejoin="round">'
        )
        for part in layer.parts:
            if isinstance(part, Paths):
                yield from self._paths(part)
            else:
                yield self._text(part) if isinstance(part, Text) else self._picture(part)
        yield "</g>"

    def _named(self, name: str) -> str:
        """Inkscape reads the label. Illustrator reads the id, with underscores as spaces."""
        plain = re.sub(r"^(?![A-Z])|\W", "_", name[:1].upper() + name[1:], flags=re.ASCII)
        ids = (own.replace(" ", "_") for own in numbered(plain))
        self._ids.add(free := next(own for own in ids if own not in self._ids))
        return f' id="{free}" inkscape:label="{_escaped(name)}"'

    def _clip(self, path: Path | None) -> str:
        """The attribute that applies it."""
        if path is None:
            return ""
        name, (data,) = f"clip{next(self._numbers)}", PlacedPaths.one(path).for_svg()
        tag = f'<clipPath id="{name}"><path clip-rule="evenodd" d="{data}"/></clipPath>'
        self._definitions.append(tag)
        return f' clip-path="url(#{name})"'

    def _paths(self, part: Paths) -> Iterator[str]:
        shapes, clip = part.shapes, self._clip(part.clip)
        own = (self._named(part.name) if part.name else "") + clip
        own += ' fill-rule="evenodd"' * part.even_odd
        if (pen := part.pen) != Pen():
            own += f' stroke-linecap="{pen.cap}" stroke-linejoin="{pen.join}"'
            own += f' stroke-dasharray="{_numbers(*pen.dashes)}"' * bool(pen.dashes)
        tags, paints = [], []
        for start in range(0, len(shapes.depth), BATCH):
            batch = rows(shapes, slice(start, start + BATCH))
            symbol, scale = _as_symbols(batch)
            self._define(batch.template[symbol])
            tags += self._tags(batch, symbol)
            paints += _paints(batch.fill, batch.edge, batch.width / scale)
        yield from [f"<g{own}>"] * bool(own)
        for thing in runs(shapes.depth.tolist()):
            stretches = runs(paints[thing.start : thing.stop])
            grouped = len(stretches) > 1 and len(thing) < len(tags)
            yield from ["<g>"] * grouped
            for stretch in stretches:
                first = thing.start + stretch.start
                if len(stretch) == 1:
                    yield f"{tags[first]}{paints[first]}/>"
                else:
                    inner = "/>\n".join(tags[first : first + len(stretch)])
                    yield f"<g{paints[first]}>\n{inner}/>\n</g>"
            yield from ["</g>"] * grouped
        yield from ["</g>"] * bool(own)

    def _define(self, templates: np.ndarray) -> None:
        for path in templates:
            if id(path) not in self._symbols:
                name = self._symbols[id(path)] = f"s{next(self._numbers)}"
                (data,) = PlacedPaths.one(Path(path.vertices * SYMBOL_SIZE, path.codes)).for_svg(1)
                self._definitions.append(f'<path id="{name}" d="{data}"/>')

    def _tags(self, shapes: Shapes, symbol: np.ndarray) -> list[str]:
        """The element of each shape, without its paints and its end."""
        tags = np.empty(len(symbol), object)
        if not symbol.all():
            tags[~symbol] = [
                f'<path d="{data}"' for data in PlacedPaths.of(rows(shapes, ~symbol)).for_svg()
            ]
        axes = (shapes.axes[symbol].reshape(-1, 4) / SYMBOL_SIZE).round(4)
        matrices = (np.column_stack([axes, shapes.middle[symbol].round(2)]) + 0.0).tolist()
        tags[symbol] = [
            f'<use xlink:href="#{self._symbols[id(path)]}" transform="matrix({_numbers(*matrix)})"'
            for path, matrix in zip(shapes.template[symbol], matrices)
        ]
        return tags.tolist()

    def _text(self, text: Text) -> str:
        """The halo is a clone, so it follows an edit. Not all programs know `paint-order`."""
        name, face = f"text{next(self._numbers)}", text.typeface
        family = re.sub(r"(['\\])", r"\\\1", face.family)
        look = f'font-family="\'{_escaped(family)}\', sans-serif" font-size="{text.size:.4g}"'
        look += f' font-weight="{face.weight}"' + ' font-style="italic"' * face.italic
        look += f' letter-spacing="{text.spacing:.3g}"' * bool(text.spacing)
        fill, halo = _paints(
            np.array([text.colour, np.zeros(4)]),
            np.array([np.zeros(4), text.halo]),
            np.array([0, text.halo_width]),
        )
        place = f"translate({text.x:.2f} {text.y:.2f})"
        place += f" rotate({text.angle:.2f})" * bool(text.angle)
        return (
            f'<g inkscape:label="{_escaped(text.text)}" transform="{place}">'
            + f'<use xlink:href="#{name}"{halo}/>' * bool(text.halo_width)
            + f'<text id="{name}" xml:space="preserve" text-anchor="middle" {look}{fill}>'
            + f"{_escaped(text.text)}</text></g>"
        )

    def _picture(self, picture: Picture) -> str:
        image = Image.fromarray(picture.pixels)
        image.save(png := io.BytesIO(), "PNG")
        size, data = f'width="{image.width}" height="{image.height}"', png.getvalue()
        tag = f'<image {size} xlink:href="{_data("image/png", data)}"'
        if not picture.repeats:
            return f'{tag} transform="matrix({_numbers(*picture.matrix)})"/>'
        name, (x, y, width, height) = f"pattern{next(self._numbers)}", self._design.view
        return (
            f'<pattern id="{name}" {size} patternUnits="userSpaceOnUse">{tag}/></pattern>'
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="url(#{name})"/>'
        )


def _as_symbols(shapes: Shapes) -> tuple[np.ndarray, np.ndarray]:
    """Which shapes are drawn as symbols, and by what their strokes are then scaled."""
    templates, which = distinct(shapes.template)
    suits = np.array([len(path.codes) >= SYMBOL_POINTS for path in templates])
    (a, b), (c, d) = np.moveaxis(shapes.axes, 0, 2)
    # A stretched symbol would stretch its pen.
    even = (np.hypot(a - d, b + c) < 1e-6) | (shapes.width * shapes.edge[:, 3] == 0)
    symbol = (suits & (np.bincount(which) > 2))[which] & even & shapes.middle.any(1)
    symbol &= np.hypot(a, b) > 0.1
    return symbol, np.where(symbol, np.hypot(a, b) / SYMBOL_SIZE, 1)


def _paints(fill: np.ndarray, edge: np.ndarray, width: np.ndarray) -> list[str]:
    """The attributes for each row."""

    def paint(name: str, code: int, opacity: float) -> str:
        return f' {name}="#{code:06x}"' + f' {name}-opacity="{opacity}"' * (opacity < 1)

    columns = [
        column.tolist()
        for rgba in (fill, edge)
        for column in (
            np.rint(rgba[:, :3] * 255).astype(int) @ (2**16, 2**8, 1),
            rgba[:, 3].round(2),
        )
    ]
    return [
        (paint("fill", inner, filled) if filled else ' fill="none"')
        + (f'{paint("stroke", outer, edged)} stroke-width="{wide:g}"' if edged and wide else "")
        for inner, filled, outer, edged, wide in zip(*columns, width.round(2).tolist())
    ]


def _metadata(design: Design) -> Iterator[str]:
    tags = design.tags
    yield f"<desc>{_escaped(tags['TIFFTAG_IMAGEDESCRIPTION'])}</desc>"
    yield '<metadata><rdf:RDF><cc:Work rdf:about="">'
    if credits := tags.get("TIFFTAG_COPYRIGHT"):
        title = f"<dc:title>{_escaped(credits)}</dc:title>"
        yield f"<dc:rights><cc:Agent>{title}</cc:Agent></dc:rights>"
    yield from (f"<geotoon:{name}>{_escaped(tags[name])}</geotoon:{name}>" for name in tags)
    yield "</cc:Work></rdf:RDF></metadata>"


def _escaped(text: str) -> str:
    return html.escape(NOT_XML.sub("", text))


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.8g}" for value in values)


def _data(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
