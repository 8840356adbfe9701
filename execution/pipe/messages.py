"""The wire format: a length, a JSON header, then the raw bytes of the pictures that it lists."""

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
from ...stylize.raster.grid import Layout
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import style_from_dict

PREFIX = struct.Struct("<4sI")
MAGIC = b"TOON"
MAX_HEADER = 2**20
MAX_PICTURES = 2**30


@dataclass(frozen=True)
class Message:
    """A request, or an answer to the request with the same `id`."""

    kind: str
    id: int = 0
    data: dict[str, Any] = field(default_factory=dict)
    pictures: Sequence[Pixels] = ()


def write_message(stream: IO[bytes], message: Message) -> None:
    """Send one message. The caller keeps other writers out."""
    shapes = [picture.shape for picture in message.pictures]
    header = json.dumps([message.kind, message.id, message.data, shapes]).encode()
    stream.write(PREFIX.pack(MAGIC, len(header)) + header)
    for picture in message.pictures:
        stream.write(np.ascontiguousarray(picture).data)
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
        if any(len(s) != 3 or any(type(n) is not int or n < 1 for n in s) for s in shapes):
            raise ValueError("wrong shape")
        if sum(map(math.prod, shapes)) > MAX_PICTURES:
            raise ValueError("too large")
    except (ValueError, TypeError, RecursionError) as error:
        raise EngineError(f"The worker's messages are garbled ({error}).") from error
    pictures = [np.frombuffer(_exactly(stream, math.prod(s)), np.uint8).reshape(s) for s in shapes]
    return Message(kind, number, data, pictures)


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


def pack_place(tile: Tile) -> dict[str, Any]:
    """All of a tile but its pixels, as JSON data."""
    return {"x": int(tile.x), "y": int(tile.y), "tone": asdict(tile.tone)}


def unpack_tile(place: dict[str, Any], pixels: Pixels) -> Tile:
    """The inverse of `pack_place`."""
    return Tile(pixels, place["x"], place["y"], Tone(**place["tone"]))
