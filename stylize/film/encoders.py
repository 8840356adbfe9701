"""Writes frames as a film: MP4 by FFmpeg, and GIF and WebP by Pillow."""

from __future__ import annotations

import html
import io
import os
import shutil
import subprocess  # nosec B404
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
from PIL import Image

from ..errors import OutputError

SUFFIXES = ".mp4", ".webp", ".gif"

PACKAGE_FOLDERS = "/opt/homebrew/bin", "/usr/local/bin"
"""A program that macOS starts from the Dock has neither on its path."""

MOST_GIF_PIXELS = 1_000_000_000
"""Older versions of Pillow hold all of a GIF in memory, at a byte for each pixel."""

XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">'
    "<dc:description>{}</dc:description><dc:rights>{}</dc:rights>"
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)

PALETTE_FRAMES = 12
NO_DITHER: Any = 0
"""Pillow has no one name for it in all its versions."""


@dataclass(frozen=True)
class Reel:
    """Finished frames, and what a file says about them."""

    png: Callable[[int], bytes]
    """A frame by its number. It may raise, to cancel the encoding."""
    frames: int
    rate: int
    comment: str
    credit: str

    def image(self, number: int) -> Image.Image:
        return Image.open(io.BytesIO(self.png(number))).convert("RGB")

    def milliseconds(self, tick: int) -> list[int]:
        """For each frame, in a format's own ticks, with no rounding error building up."""
        ends = np.round(np.arange(self.frames + 1) * 1000 / self.rate / tick)
        return (np.diff(ends).astype(int) * tick).tolist()


def ffmpeg() -> str | None:
    """The program, if it is installed."""
    return shutil.which("ffmpeg", path=os.pathsep.join([*os.get_exec_path(), *PACKAGE_FOLDERS]))


def check_format(suffix: str, width: int, height: int, frames: int) -> None:
    """Refuse a film that could not be written, before any of it is drawn."""
    suffix = suffix.lower()
    if suffix not in SUFFIXES:
        raise OutputError("A film's name must end in .mp4, .webp or .gif.")
    if suffix == ".mp4" and not ffmpeg():
        raise OutputError(
            "An MP4 needs FFmpeg. Install it (Windows: winget install ffmpeg; macOS: brew install "
            "ffmpeg; Debian and Ubuntu: apt install ffmpeg) and restart QGIS, or save a WebP or "
            "GIF."
        )
    if suffix == ".mp4" and (width % 2 or height % 2):
        raise OutputError("The width and height of an MP4 must be even.")
    Image.init()
    if suffix == ".webp" and "WEBP" not in Image.SAVE_ALL:
        raise OutputError("The Pillow of this QGIS cannot write WebP; save an MP4 or GIF.")
    if suffix == ".gif" and width * height * frames > MOST_GIF_PIXELS:
        raise OutputError("This is too much for a GIF; make it smaller or shorter, or save an MP4.")


def encode(reel: Reel, path: Path, environment: Mapping[str, str] | None = None) -> None:
    """Write the format that the path's suffix names. `environment` is FFmpeg's."""
    suffix = path.suffix.lower()
    if suffix == ".mp4":
        _mp4(reel, path, environment)
    elif suffix == ".webp":
        _webp(reel, path)
    else:
        _gif(reel, path)


def _mp4(reel: Reel, path: Path, environment: Mapping[str, str] | None) -> None:
    """The codec is FFmpeg's own choice, which is H.264 wherever it has that."""
    command = [ffmpeg() or "ffmpeg", "-loglevel", "error", "-y", "-f", "image2pipe"]
    command += ["-framerate", str(reel.rate), "-c:v", "png", "-i", "pipe:0"]
    command += ["-vf", "scale=out_color_matrix=bt709,format=yuv420p", "-colorspace", "bt709"]
    command += ["-color_primaries", "bt709", "-color_trc", "iec61966-2-1"]
    command += ["-crf", "17", "-qmax", "31", "-movflags", "+faststart"]
    command += ["-metadata", f"comment={reel.comment}", "-metadata", f"copyright={reel.credit}"]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(  # nosec B603
            [*command, f"file:{path}"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        try:
            # If FFmpeg gives up, its own words say more than the broken pipe does.
            with suppress(BrokenPipeError), process.stdin or io.BytesIO() as pipe:
                for number in range(reel.frames):
                    pipe.write(reel.png(number))
            process.wait()
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            log.seek(0)
            words = log.read().decode(errors="replace").strip().splitlines()[-1:]
            raise OSError(f"FFmpeg failed: {words[0] if words else process.returncode}")


class _Frames(Image.Image):
    """A picture that holds one of its frames at a time. Pillow would keep all of a list."""

    def __init__(self, reel: Reel) -> None:
        super().__init__()
        self._reel, self.n_frames = reel, reel.frames
        self.seek(0)

    def seek(self, frame: int) -> None:
        vars(self).update(vars(self._reel.image(frame)), _frame=frame)


def _webp(reel: Reel, path: Path) -> None:
    record = XMP.format(
        *(html.escape(text, False) for text in (reel.comment, reel.credit))
    ).encode()
    # Every frame is a key frame: all of it moves, and the encoder would try each one both ways.
    options = {"quality": 85, "method": 3, "kmin": 0, "kmax": 1, "xmp": record}
    _Frames(reel).save(
        path, "WEBP", save_all=True, duration=reel.milliseconds(1), loop=0, **options
    )


def _gif(reel: Reel, path: Path) -> None:
    """One palette and no dithering, as either would flicker from frame to frame."""
    numbers = np.unique(np.linspace(0, reel.frames - 1, PALETTE_FRAMES).astype(int)).tolist()
    samples = np.concatenate([np.asarray(reel.image(number))[::4, ::4] for number in numbers])
    palette = Image.fromarray(samples).quantize(255, kmeans=3)
    # No list, as Pillow takes its own copy of each frame.
    frames = (
        reel.image(number).quantize(palette=palette, dither=NO_DITHER)
        for number in range(reel.frames)
    )
    next(frames).save(
        path,
        "GIF",
        save_all=True,
        append_images=frames,
        duration=reel.milliseconds(10),
        loop=0,
        optimize=False,
        comment=f"{reel.comment} {reel.credit}".strip().encode()[:255],
    )
