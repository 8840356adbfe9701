"""Prints the template for translators: `python scripts/extract_strings.py > geotoon.pot`."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from geotoon.stylize.styles.style_files import KINDS

ROOT = Path(__file__).resolve().parents[1]


def strings() -> Iterator[str]:
    """What is passed to `tr`, the stages passed to `report`, and the labels of the sliders."""
    for folder in ("mapping", "stylize", "ui"):
        for file in sorted((ROOT / folder).rglob("*.py")):
            for node in ast.walk(ast.parse(file.read_bytes())):
                match node:
                    case ast.Call(ast.Name("tr" | "report"), [ast.Constant(str(text)), *_]):
                        yield text
    yield from KINDS
    for kind in KINDS.values():
        for key in fields(kind):
            if key.metadata.get("label"):
                yield from (key.metadata["label"], key.metadata["help"])
                yield from (o for o in key.metadata.get("options", ()) if isinstance(o, str))


if __name__ == "__main__":
    print('msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"')
    for text in filter(None, dict.fromkeys(strings())):
        print(f'\nmsgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""')
