"""A film from start to finish: claim the output, draw what is missing, encode, publish."""

from __future__ import annotations

import io
from collections.abc import Mapping
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Callable

import numpy as np
from PIL import Image

from ..analysis.measurements import Measurements
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import abilities
from ..errors import StyleError
from ..pipeline.destination import Destination, check_output, saving
from ..pipeline.loop import draw_in_memory
from ..pipeline.store import TileStore, digest_of
from ..progress import Report, quiet
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..version import VERSION
from .encoders import Reel, check_format, encode
from .flight import Flight
from .frames import Renderer, draw_frames
from .shot import Shot
from .sky import under_sky
from .still import drawing_of, measure_shots

TONE_SHOTS = 4
FRAMES, TONE = "frame", "tone"
"""Layers of the store."""


@dataclass(frozen=True)
class Film:
    """What to film, and where to save it."""

    flight: Flight
    rate: int
    size: tuple[int, int]
    request: EngineRequest
    output: Path
    scene: str = ""
    """Text that changes whenever the scene does, so that old frames are not taken for new."""
    density: float = 1.0
    credit: str = ""
    overwrite: bool = False
    inputs: tuple[Path, ...] = ()

    def check(self) -> None:
        """Raise what would stop it at the start."""
        style = self.request.style
        if abilities(style).can_be_baked:
            raise StyleError(f"{style.name} is too slow for a film; bake it, and use its student.")
        check_format(self.output.suffix, *self.size, len(self.flight.poses))
        check_output(self.output, self.overwrite, [*self.inputs, *style.local_files()])

    def digest(self) -> str:
        """A hash of all that decides its frames."""
        style, poses = self.request.style, [astuple(pose) for pose in self.flight.poses]
        files = [file.stat() for file in (*self.inputs, *style.local_files()) if file.exists()]
        changes = [(file.st_size, file.st_mtime_ns) for file in files]
        look = style.to_dict(), self.size, self.density
        return digest_of([poses, self.rate, look, self.scene, changes], [])


def make_film(
    film: Film,
    renderer: Renderer,
    open_engine: EngineOpener,
    report: Report = quiet,
    environment: Mapping[str, str] | None = None,
) -> Path:
    """After any failure, the same call continues with the frames that are finished."""
    film.check()
    count, digest, style = len(film.flight.poses), film.digest(), film.request.style
    with saving(film.output), closing(Destination(film.output, film.overwrite)) as destination:
        store = destination.store
        # A frame as a PNG takes about half of the four bytes a pixel that this counts.
        destination.reserve(count * film.size[0] * film.size[1] // 2)
        missing = [n for n in range(count) if not store.has(_slot(n), digest, FRAMES)]
        done = count - len(missing)

        def tick(stage: str, fraction: float) -> None:
            report("Filming", done / count)

        if missing:
            draw = drawer(film, _tone(film, renderer, store, digest, tick), open_engine, tick)
            for number, frame in draw_frames(film.flight, film.rate, missing, renderer, draw, tick):
                _keep(store, number, digest, _png(frame), FRAMES)
                done += 1
                tick("", 0.0)

        def png(number: int) -> bytes:
            report("Encoding", number / count)
            return store.get(_slot(number), FRAMES).tobytes()

        comment = (
            f"Synthetic, not a photograph: {style.name}, drawn by the {style.engine} engine of "
            f"GeoToon {VERSION}."
        )
        encode(Reel(png, count, film.rate, comment, film.credit), destination.draft, environment)
        return destination.publish(placed=False)


def drawer(
    film: Film, measured: Measurements, open_engine: EngineOpener, report: Report
) -> Callable[[Shot], Pixels]:
    """What draws each of a film's shots, in one tone."""
    return lambda shot: draw_in_memory(
        drawing_of(under_sky(shot), measured, film.request, open_engine, report, film.density)
    )


def _tone(
    film: Film, renderer: Renderer, store: TileStore, digest: str, report: Report
) -> Measurements:
    """It is kept with the frames, as a scene from the network may not render alike twice."""
    if not store.has(_slot(0), digest, TONE):
        poses = film.flight.poses
        numbers = np.linspace(len(poses) - 1, 0, TONE_SHOTS + 2)[1:-1].astype(int)
        measured = measure_shots([renderer.shot(poses[number], report) for number in numbers])
        _keep(store, 0, digest, measured.to_json().encode(), TONE)
    return Measurements.from_json(store.get(_slot(0), TONE).tobytes().decode(), film.output.name)


def _slot(number: int) -> Window:
    return Window(number, 0, 1, 1)


def _keep(store: TileStore, number: int, digest: str, data: bytes, layer: str) -> None:
    store.put(_slot(number), digest, np.frombuffer(data, np.uint8), layer)


def _png(frame: Pixels) -> bytes:
    Image.fromarray(frame).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()
