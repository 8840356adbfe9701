"""The syntax of a PDF file. No library that QGIS has can write one with layers."""

from __future__ import annotations

import zlib
from typing import BinaryIO


class Objects:
    """Writes numbered objects. Each method returns the reference to its object."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._offsets: dict[str, int] = {}
        stream.write(b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n")

    def reserve(self) -> str:
        """For an object that others refer to before it is written."""
        reference = f"{len(self._offsets) + 1} 0 R"
        self._offsets[reference] = 0
        return reference

    def add(self, body: str, reference: str = "", data: bytes = b"") -> str:
        reference = reference or self.reserve()
        self._offsets[reference] = self._stream.tell()
        self._stream.write(f"{reference[:-1]}obj\n{body}".encode() + data + b"\nendobj\n")
        return reference

    def stream(self, content: str | bytes, entries: str = "") -> str:
        packed = zlib.compress(content.encode() if isinstance(content, str) else content, 4)
        head = f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>"
        return self.add(head, data=b"\nstream\n" + packed + b"\nendstream")

    def finish(self, root: str, info: str) -> None:
        start, count = self._stream.tell(), len(self._offsets) + 1
        table = "".join(f"{offset:010} 00000 n \n" for offset in self._offsets.values())
        self._stream.write(
            f"xref\n0 {count}\n0000000000 65535 f \n{table}"
            f"trailer\n<</Size {count}/Root {root}/Info {info}>>\n"
            f"startxref\n{start}\n%%EOF\n".encode()
        )


def string(text: str) -> str:
    """In hexadecimal, in which no letter can end it."""
    return f"<feff{text.encode('utf-16-be', 'replace').hex()}>"


def numbers(*values: float) -> str:
    """PDF has no exponents."""
    return " ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in values)
