"""A film from start to finish: claim the output, draw what is missing, encode, publish."""

from __future__ import annotations

import io
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..analysis.measurements import Measurements
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import abilities
from ..errors import StyleError
from ..pipeline.destination import Destination, check_output, saving
from ..pipeline.store import TileStore, digest_of
from ..progress import Report, quiet
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..version import VERSION
from .encoders import Reel, check_format, encode
from .flight import Flight
from .frames import Renderer, drawn_frames, plain_frames
from .shot_artist import ShotArtist, measure_shots

TONE_SHOTS, MARGIN = 4, 0.025
FRAMES, TONE = "frame", "tone"
"""Layers of the store."""


@dataclass(frozen=True)
class Film:
    """What to film, and where to save it."""

    flight: Flight
    rate: int
    size: tuple[int, int]
    request: EngineRequest | None
    """With none, the scene is a cartoon already, and only gets its sky."""
    output: Path
    scene: str = ""
    """Text that changes whenever the scene does, so that old frames are not taken for new."""
    density: float = 1.0
    credit: str = ""
    overwrite: bool = False
    inputs: tuple[Path, ...] = ()

    @property
    def margin(self) -> int:
        """The renderer shows this many pixels more on each side, which come into view later."""
        return round(MARGIN * max(self.size)) if self.request else 0

    @property
    def files(self) -> list[Path]:
        """All that it reads."""
        return [*self.inputs, *(self.request.style.local_files() if self.request else ())]

    def check(self) -> None:
        """Raise what would stop it at the start."""
        if self.request and abilities(style := self.request.style).can_be_baked:
            raise StyleError(f"{style.name} is too slow for a film; bake it, and use its student.")
        check_format(self.output.suffix, *self.size, len(self.flight.poses))
        check_output(self.output, self.overwrite, self.files)

    def digest(self) -> str:
        """A hash of all that decides its frames."""
        poses = [astuple(pose) for pose in self.flight.poses]
        files = [file.stat() for file in self.files if file.is_file()]
        changes = [(file.st_size, file.st_mtime_ns) for file in files]
        look = self.request and self.request.style.to_dict(), self.size, self.density
        return digest_of([poses, self.rate, look, self.scene, changes], [])

    def comment(self) -> str:
        """What its file says of itself."""
        text = f"Synthetic, not a photograph: filmed by GeoToon {VERSION}"
        if self.request:
            text += f" in {self.request.style.name}, with the {self.request.style.engine} engine"
        return text + "."


def make_film(
    film: Film,
    renderer: Renderer,
    open_engine: EngineOpener,
    report: Report = quiet,
    environment: Mapping[str, str] | None = None,
) -> Path:
    """After any failure, the same call continues with the frames that are finished."""
    with saving(film.output), ExitStack() as stack:
        film.check()
        destination = stack.enter_context(closing(Destination(film.output, film.overwrite)))
        count, digest, store = len(film.flight.poses), film.digest(), destination.store
        # A frame as a PNG takes about half of the four bytes a pixel that this counts.
        destination.reserve(count * film.size[0] * film.size[1] // 2)
        missing = [n for n in range(count) if not store.layer(FRAMES).has(_slot(n), digest)]
        done = count - len(missing)

        def tick(stage: str = "", fraction: float = 0.0) -> None:
            report("Filming", done / count)

        def png(number: int) -> bytes:
            report("Encoding", number / count)
            return store.layer(FRAMES).get(_slot(number)).tobytes()

        window = Window(film.margin, film.margin, *film.size)
        if film.request and missing:
            measured = _tone(film, renderer, store, digest, tick)
            artist = ShotArtist(film.request, open_engine, measured, film.density)
            frames = drawn_frames(film.flight, film.rate, window, missing, renderer, artist, tick)
        else:
            frames = plain_frames(film.flight, window, missing, renderer, tick)
        for number, frame in frames:
            _keep(store, number, digest, _png(frame), FRAMES)
            done += 1
            tick()
        reel = Reel(png, count, film.rate, film.comment(), film.credit)
        encode(reel, destination.draft, environment)
        return destination.publish(placed=False)


def _tone(
    film: Film, renderer: Renderer, store: TileStore, digest: str, report: Report
) -> Measurements:
    """It is kept with the frames, as a scene from the network may not render alike twice."""
    if not store.layer(TONE).has(_slot(0), digest):
        poses = film.flight.poses
        numbers = np.linspace(len(poses) - 1, 0, TONE_SHOTS + 2)[1:-1].astype(int)
        measured = measure_shots([renderer.shot(poses[number], report) for number in numbers])
        _keep(store, 0, digest, measured.to_json().encode(), TONE)
    return Measurements.from_json(
        store.layer(TONE).get(_slot(0)).tobytes().decode(), film.output.name
    )


def _slot(number: int) -> Window:
    return Window(number, 0, 1, 1)


def _keep(store: TileStore, number: int, digest: str, data: bytes, layer: str) -> None:
    store.layer(layer).put(_slot(number), digest, np.frombuffer(data, np.uint8))


def _png(frame: Pixels) -> bytes:
    Image.fromarray(frame).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()
