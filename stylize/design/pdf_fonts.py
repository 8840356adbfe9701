"""Embeds TrueType fonts in a PDF, whole, so that its text can be found, copied and changed."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any, cast

from matplotlib.ft2font import FT2Font

from ..guides.lettering import FONT, SHAPED
from .document import Text
from .pdf_objects import Objects, numbers

LARGEST_FONT = 2_000_000
TRUETYPE = b"\0\1\0\0", b"true"
FORBIDS_EMBEDDING = 0x0202
"""The bits of a font's `fsType` that restrict it, or allow only its bitmaps."""

TO_UNICODE = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CMapName /Letters def /CMapType 2 def 1 begincodespacerange <0000> <ffff> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class _Font:
    """Letters get their codes in the order of their first use."""

    def __init__(self, file: str, name: str) -> None:
        self.file, self.name, self.face = file, name, FT2Font(file)
        self.face.set_size(1000, 72)
        self.codes: dict[str, int] = {}
        self.width = cache(self._width)

    def glyph(self, letter: str) -> Any:
        return self.face.get_char_index(ord(letter))

    def _width(self, letter: str) -> int:
        """In thousandths of the size."""
        return round(self.face.load_glyph(self.glyph(letter)).linearHoriAdvance / 2**16)

    def write(self, objects: Objects) -> str:
        face, letters, program = self.face, list(self.codes), Path(self.file).read_bytes()
        name, unit = (
            re.sub(r"[^\w-]", "", face.postscript_name, flags=re.A),
            1000 / face.units_per_EM,
        )
        descriptor = objects.add(
            f"<</Type/FontDescriptor/FontName/{name}/Flags 4/ItalicAngle 0/StemV 80/CapHeight 700"
            f"/FontBBox[{numbers(*(side * unit for side in face.bbox))}]"
            f"/Ascent {face.ascender * unit:.0f}/Descent {face.descender * unit:.0f}"
            f"/FontFile2 {objects.stream(program, f'/Length1 {len(program)}')}>>"
        )
        glyphs = b"".join(glyph.to_bytes(2, "big") for glyph in [0, *map(self.glyph, letters)])
        inner = objects.add(
            f"<</Type/Font/Subtype/CIDFontType2/BaseFont/{name}/FontDescriptor {descriptor}"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
            f"/W[1[{numbers(*map(self.width, letters))}]]/CIDToGIDMap {objects.stream(glyphs)}>>"
        )
        meanings = "\n".join(
            f"1 beginbfchar <{code:04x}> <{letter.encode('utf-16-be', 'replace').hex()}> endbfchar"
            for letter, code in self.codes.items()
        )
        return objects.add(
            f"<</Type/Font/Subtype/Type0/BaseFont/{name}/Encoding/Identity-H"
            f"/DescendantFonts[{inner}]/ToUnicode {objects.stream(TO_UNICODE.format(meanings))}>>"
        )


class Fonts:
    """The fonts of one file."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._fonts: dict[str, _Font] = {}

    def can_set(self, text: Text) -> bool:
        """Whether its font may be embedded, and draws it a letter at a time."""
        if not (text.typeface.file and _may_embed(text.typeface.file)):
            return False
        shaped = any(ord(letter) in script for letter in text.text for script in SHAPED)
        return not shaped and all(map(self._font(text.typeface.file).glyph, text.text))

    def line(self, text: Text, shown: bool) -> str:
        """The operators that set it around the origin, spaced to the width that it should have."""
        font = self._font(text.typeface.file if shown else str(FONT))
        codes = (font.codes.setdefault(letter, len(font.codes) + 1) for letter in text.text)
        width = sum(map(font.width, text.text)) * text.size / 1000
        spacing = (text.width - width) / len(text.text)
        stretch, spacing = (1.0, spacing) if shown else (text.width / max(width, 1e-3), 0.0)
        return (
            f"{font.name} {numbers(text.size)} Tf {numbers(spacing)} Tc "
            f"{numbers(stretch, 0, 0, -1, (spacing - text.width) / 2, 0)} Tm "
            f"<{''.join(f'{code:04x}' for code in codes)}> Tj"
        )

    def finish(self) -> dict[str, str]:
        """Write those that were used, and return them by name."""
        return {f.name: f.write(self._objects) for f in self._fonts.values() if f.codes}

    def _font(self, file: str) -> _Font:
        if file not in self._fonts:
            self._fonts[file] = _Font(file, f"/F{len(self._fonts)}")
        return self._fonts[file]


@cache
def _may_embed(file: str) -> bool:
    if Path(file).stat().st_size > LARGEST_FONT or Path(file).read_bytes()[:4] not in TRUETYPE:
        return False
    table = cast(Any, FT2Font(file).get_sfnt_table("OS/2"))
    return not (table and table["fsType"] & FORBIDS_EMBEDDING)
