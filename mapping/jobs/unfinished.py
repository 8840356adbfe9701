"""Remembers the jobs that have begun, so that QGIS can offer to continue after a restart."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from qgis.core import Qgis, QgsMapLayer, QgsMessageLog, QgsProject

from ...stylize.errors import GeoToonError
from ...stylize.pipeline.destination import Destination, is_unfinished, saving
from ...stylize.pipeline.windows_files import delete, retrying
from ..i18n import tr
from ..render.recipe import NewerRecipeError, Recipe
from ..settings import UNFINISHED, profile_folder
from .layer_definitions import define, open_definition, without_secrets

BAD_RECORD = GeoToonError, ValueError, LookupError, TypeError, AttributeError, SyntaxError


class Replaced(NamedTuple):
    """The cartoon that the user agreed to overwrite: its layer's id, and its file."""

    layer: str
    file: str

    def find(self, project: QgsProject) -> QgsMapLayer | None:
        """Its layer, unless that is gone or has since been given another file."""
        layer = project.mapLayer(self.layer)
        # A project that is opened again may spell the same path otherwise.
        is_same = layer is not None and Path(layer.source()).resolve() == Path(self.file).resolve()
        return layer if is_same else None


@dataclass(frozen=True)
class Unfinished:
    """A job, with the definitions of its local layers in case its project was never saved."""

    recipe: Recipe
    output: Path
    definitions: dict[str, str] = field(default_factory=dict)
    replaces: Replaced | None = None

    @classmethod
    def all(cls) -> list[Unfinished]:
        """The jobs that left tiles behind."""
        return [job for job, _ in cls._recorded() if is_unfinished(job.output)]

    @classmethod
    def tidy(cls) -> None:
        """Take secrets out of old records, and forget the jobs that never began."""
        for job, file in cls._recorded():
            with suppress(OSError), _set_aside_if_bad(file):
                cleaned = {name: without_secrets(xml) for name, xml in job.definitions.items()}
                replace(job, definitions={n: xml for n, xml in cleaned.items() if xml}).save()
                if file != job._file:
                    delete(file)
                # One on a disk that is unplugged is kept.
                if job.output.parent.exists():
                    job.end()
        for draft in profile_folder(UNFINISHED).glob("*.draft"):
            with suppress(OSError):
                delete(draft)

    @classmethod
    def _recorded(cls) -> Iterator[tuple[Unfinished, Path]]:
        for file in sorted(profile_folder(UNFINISHED).glob("*.json")):
            job = None
            with suppress(OSError), _set_aside_if_bad(file), suppress(NewerRecipeError):
                record = json.loads(file.read_bytes())
                output = Path(record["output"])
                # A path with no name is refused here, and not at every later click.
                is_unfinished(output)
                recipe = Recipe.from_json(record["recipe"])
                replaces = Replaced(**record["replaces"]) if record.get("replaces") else None
                job = cls(recipe, output, dict(record["layers"]), replaces)
            if job:
                yield job, file

    def remember(self, name: str, layer: QgsMapLayer) -> None:
        if definition := define(layer):
            self.definitions[name] = definition

    def save(self) -> None:
        folder = self._file.parent
        folder.mkdir(parents=True, exist_ok=True)
        record = {
            "recipe": self.recipe.to_json(),
            "output": str(self.output),
            **({"replaces": self.replaces._asdict()} if self.replaces else {}),
            "layers": self.definitions,
        }
        # A temporary file is readable by its owner alone.
        with tempfile.NamedTemporaryFile("w", suffix=".draft", dir=folder, delete=False) as draft:
            json.dump(record, draft)
        retrying(lambda: Path(draft.name).replace(self._file))

    def missing_layers(self, project: QgsProject) -> dict[str, QgsMapLayer]:
        """Open again those of the job's layers that the project lacks."""
        missing = (name for name in self.definitions if project.mapLayer(name) is None)
        return {
            name: layer for name in missing for layer in open_definition(self.definitions[name])
        }

    def end(self) -> None:
        """Forget the job, unless it left tiles."""
        if not is_unfinished(self.output):
            with suppress(OSError):
                delete(self._file)

    def discard(self) -> None:
        with saving(self.output):
            Destination(self.output, overwrite=False).discard()
        self.end()

    @property
    def _file(self) -> Path:
        name = hashlib.sha256(bytes(self.output)).hexdigest()[:16]
        return profile_folder(UNFINISHED) / f"{name}.json"


@contextmanager
def _set_aside_if_bad(file: Path) -> Iterator[None]:
    try:
        yield
    except BAD_RECORD:
        # The layers come last in a record, and those of an old one may hold a password.
        file.with_suffix(".damaged").write_bytes(file.read_bytes().partition(b'"layers": {')[0])
        delete(file)
        text = tr("The record of an unfinished job, {}, is damaged and was set aside.")
        QgsMessageLog.logMessage(text.format(file), "GeoToon", Qgis.MessageLevel.Warning)
