"""Remembers the jobs that have begun, so that QGIS can offer to continue after a restart."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsLayerDefinition, QgsMapLayer, QgsProject, QgsReadWriteContext
from qgis.PyQt.QtXml import QDomDocument

from ...stylize.pipeline.destination import Destination, is_unfinished, saving
from ..render.recipe import Recipe
from ..settings import UNFINISHED, profile_folder


@dataclass(frozen=True)
class Unfinished:
    """A job, with the definitions of its layers in case its project was never saved."""

    recipe: Recipe
    output: Path
    definitions: dict[str, str]

    @classmethod
    def begin(cls, recipe: Recipe, output: Path, layers: dict[str, QgsMapLayer]) -> Unfinished:
        context = QgsReadWriteContext()
        definitions = {
            name: QgsLayerDefinition.exportLayerDefinitionLayers([layer], context).toString()
            for name, layer in layers.items()
            # A scratch layer would come back empty, and the cartoon would silently lack it.
            if layer.providerType() != "memory"
        }
        job = cls(recipe, output, definitions)
        job._file.parent.mkdir(parents=True, exist_ok=True)
        record = {"recipe": recipe.to_json(), "output": str(output), "layers": definitions}
        draft = job._file.with_suffix(".draft")
        draft.write_text(json.dumps(record), encoding="utf-8")
        draft.replace(job._file)
        return job

    @classmethod
    def all(cls) -> list[Unfinished]:
        """The jobs that left tiles behind."""
        return [job for job in cls._recorded() if is_unfinished(job.output)]

    @classmethod
    def tidy(cls) -> None:
        """Forget the jobs that never began. One on a disk that is unplugged is kept."""
        for job in cls._recorded():
            if job.output.parent.exists():
                job.end()

    @classmethod
    def _recorded(cls) -> Iterator[Unfinished]:
        for file in sorted(profile_folder(UNFINISHED).glob("*.json")):
            record = json.loads(file.read_bytes())
            yield cls(Recipe.from_json(record["recipe"]), Path(record["output"]), record["layers"])

    def missing_layers(self, project: QgsProject) -> dict[str, QgsMapLayer]:
        """Open again those of the job's layers that the project lacks."""
        layers = {}
        for name, definition in self.definitions.items():
            if project.mapLayer(name) is None:
                document = QDomDocument()
                document.setContent(definition)
                for layer in QgsLayerDefinition.loadLayerDefinitionLayers(
                    document, QgsReadWriteContext()
                ):
                    layers[name] = layer
        return layers

    def end(self) -> None:
        """Forget the job, unless it left tiles."""
        if not is_unfinished(self.output):
            self._file.unlink(missing_ok=True)

    def discard(self) -> None:
        with saving(self.output):
            Destination(self.output, overwrite=False).discard()
        self.end()

    @property
    def _file(self) -> Path:
        name = hashlib.sha256(bytes(self.output)).hexdigest()[:16]
        return profile_folder(UNFINISHED) / f"{name}.json"
