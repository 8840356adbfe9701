"""Reads web maps back."""

import io
import math
import sqlite3
from contextlib import closing

import numpy as np
from PIL import Image


def tiles_in(path):
    """The files of a folder's tiles or of an MBTiles, by zoom, column and row from the north."""
    if path.suffix == ".mbtiles":
        with closing(sqlite3.connect(path)) as db:
            rows = db.execute("SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles")
            return {(z, x, 2**z - 1 - y): data for z, x, y, data in rows}
    return {
        (int(file.parts[-3]), int(file.parts[-2]), int(file.stem)): file.read_bytes()
        for file in path.glob("[0-9]*/*/*")
    }


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))


def joined(tiles, zoom):
    """One zoom as a picture, and its first tile's column and row."""
    own = {(x, y): decoded(data) for (z, x, y), data in tiles.items() if z == zoom}
    first, side = np.min(list(own), 0), len(next(iter(own.values())))
    picture = np.zeros((*((np.max(list(own), 0) - first + 1) * side)[::-1], 4), np.uint8)
    for place, tile in own.items():
        x, y = (place - first) * side
        picture[y : y + side, x : x + side] = tile
    return picture, first


def world_pixel(longitude, latitude, zoom):
    """A place in the pixels of a zoom, by the formula of OpenStreetMap's tile names."""
    down = (1 - math.asinh(math.tan(math.radians(latitude))) / math.pi) / 2
    return np.array([(longitude + 180) / 360, down]) * 256 * 2**zoom


def white_spot(tiles, zoom):
    """The middle of what is white, in the pixels of a zoom."""
    picture, first = joined(tiles, zoom)
    rows, columns = np.nonzero((picture[..., 0] > 150) & (picture[..., 3] > 127))
    return first * 256 + [columns.mean() + 0.5, rows.mean() + 0.5]
