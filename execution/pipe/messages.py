"""The wire format: a length, a JSON header, then the raw bytes of the arrays that it lists."""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...stylize.analysis.tone import Tone
from ...stylize.engines.contract import EngineInfo, EngineRequest, Tile
from ...stylize.errors import EngineError
from ...stylize.raster.canvas import Canvas
from ...stylize.raster.grid import Layout
from ...stylize.raster.ground import Ground
from ...stylize.styles import style_from_dict

PREFIX = struct.Struct("<4sI")
MAGIC = b"TOON"
MAX_HEADER = 2**20
MAX_BYTES = 2**30
TYPES = ("|u1", "<f4", "<f8")


@dataclass(frozen=True)
class Message:
    """A request, or an answer to the request with the same `id`."""

    kind: str
    id: int = 0
    data: dict[str, Any] = field(default_factory=dict)
    arrays: Sequence[np.ndarray] = ()


def write_message(stream: IO[bytes], message: Message) -> None:
    """Send one message. The caller keeps other writers out."""
    shapes = [(array.dtype.str, array.shape) for array in message.arrays]
    header = json.dumps([message.kind, message.id, message.data, shapes]).encode()
    stream.write(PREFIX.pack(MAGIC, len(header)) + header)
    for array in message.arrays:
        stream.write(np.ascontiguousarray(array).ravel().data)
    stream.flush()


def read_message(stream: IO[bytes]) -> Message:
    """Receive one message. Raises `EOFError` at the end, and `EngineError` on anything else."""
    magic, size = PREFIX.unpack(_exactly(stream, PREFIX.size))
    try:
        if magic != MAGIC or size > MAX_HEADER:
            raise ValueError("wrong prefix")
        kind, number, data, shapes = json.loads(_exactly(stream, size))
        if (type(kind), type(number), type(data), type(shapes)) != (str, int, dict, list):
            raise ValueError("wrong header")
        if any(
            t not in TYPES
            or len(s) > 3
            or any(type(n) is not int or not 0 <= n <= MAX_BYTES for n in s)
            for t, s in shapes
        ):
            raise ValueError("wrong shape")
        sizes = [math.prod(shape) * np.dtype(dtype).itemsize for dtype, shape in shapes]
        if sum(sizes) > MAX_BYTES:
            raise ValueError("too large")
    except (ValueError, TypeError, RecursionError) as error:
        raise EngineError(f"The worker's messages are garbled ({error}).") from error
    arrays = [np.frombuffer(_exactly(stream, n), t).reshape(s) for n, (t, s) in zip(sizes, shapes)]
    return Message(kind, number, data, arrays)


def _exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def pack_request(request: EngineRequest) -> dict[str, Any]:
    """A request as JSON data."""
    return {**vars(request), "style": request.style.to_dict()}


def unpack_request(data: dict[str, Any], folder: Path = Path()) -> EngineRequest:
    """The inverse of `pack_request`."""
    return EngineRequest(**{**data, "style": style_from_dict(data["style"], folder)})


def unpack_info(data: dict[str, Any]) -> EngineInfo:
    """The inverse of `asdict` on an `EngineInfo`."""
    return EngineInfo(**{**data, "layout": Layout(**data["layout"])})


def pack_tile(tile: Tile) -> tuple[dict[str, Any], list[np.ndarray]]:
    """A tile as the data and the arrays of a message."""
    data = {
        "x": int(tile.x),
        "y": int(tile.y),
        "tone": asdict(tile.tone),
        "ground": asdict(tile.ground),
    }
    return {**data, "part": tile.part, "guides": list(tile.guides)}, [
        tile.pixels,
        *tile.guides.values(),
    ]


def unpack_tile(message: Message) -> Tile:
    """The inverse of `pack_tile`."""
    data, (pixels, *guides) = message.data, message.arrays
    place = data["x"], data["y"], Tone(**data["tone"]), Ground(**data["ground"])
    return Tile(
        pixels, *place, dict(zip(data["guides"], guides)), data["part"] and Canvas(*data["part"])
    )
