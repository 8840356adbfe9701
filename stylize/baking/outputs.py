"""The three files of a bake, which appear together or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..engines.registry import underpainting
from ..errors import OutputError
from ..pipeline.destination import Destination, check_output, free_name
from ..pipeline.source import Source
from ..styles import BakedStyle, Style, save_style


class Outputs(NamedTuple):
    """A style file, its weights, and the picture that compares it with its teacher."""

    style: Path
    weights: Path
    picture: Path

    @classmethod
    def named(cls, style: Path) -> Outputs:
        if style.suffix.lower() != ".json":
            raise OutputError(f"A style is a JSON file, so the name {style} must end in .json.")
        return cls(style, style.with_suffix(".safetensors"), style.with_suffix(".png"))


def check_outputs(
    outputs: Outputs, overwrite: bool, sources: Sequence[Source], teacher: Style
) -> None:
    """Refuse to replace a file unasked, and ever to replace the imagery or the teacher's models."""
    inputs = [file for source in sources for file in source.files]
    for style in filter(None, [teacher, underpainting(teacher)]):
        inputs += style.local_files()
    for path in outputs:
        check_output(path, overwrite, inputs)


def drafts_of(destination: Destination) -> Outputs:
    """Where the files are written before they are published."""
    return Outputs.named(destination.draft)


def publish(
    style: BakedStyle, outputs: Outputs, destination: Destination, overwrite: bool
) -> Outputs:
    """Move the drafts into place. The style file goes last, and a failure undoes the rest."""
    drafts, aside = drafts_of(destination), destination.scratch
    with ExitStack() as undo:

        def move(draft: Path, target: Path) -> Path:
            if target.exists() and overwrite:
                undo.callback(target.replace(aside / f"old{target.suffix}").replace, target)
            target = draft.replace(free_name(target))
            undo.callback(target.unlink)
            return target

        weights = move(drafts.weights, outputs.weights)
        picture = move(drafts.picture, outputs.picture)
        save_style(replace(style, weights=weights.name), drafts.style)
        published = Outputs(destination.publish(), weights, picture)
        undo.pop_all()
    return published
