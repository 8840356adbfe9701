"""Reads what a feature is from its attributes: OpenStreetMap's tags, or fields like them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .guide_layers import GuideLayer
from .roles import (
    CORRECTIONS,
    KIND_KEYS,
    LINES,
    OSM_KEYS,
    POINTS,
    POLYGONS,
    TAGGED,
    Role,
    can_draw,
    role_named,
)


class Kind(IntEnum):
    """What tells features of one role apart. Roads are in the order of their rank."""

    PLAIN = 0
    PATH = 1
    LANE = 2
    STREET = 3
    AVENUE = 4
    MAIN_ROAD = 5
    MOTORWAY = 6
    TRAM = 7
    PARK = 8
    SCRUB = 9
    CONIFER = 10
    FLAT_ROOF = 11
    GABLED_ROOF = 12
    HIPPED_ROOF = 13
    LANDMARK = 14
    TOWN = 15
    QUARTER = 16
    SIGHT = 17
    PITCH = 18


class Facts(NamedTuple):
    """All that is drawn of a feature, apart from its shape. Sizes are metres, and 0 if unknown."""

    role: Role
    kind: Kind = Kind.PLAIN
    width: float = 0.0
    height: float = 0.0
    level: int = 0
    """Above 0 on a bridge."""
    colour: int = -1
    """As 0xRRGGBB."""
    correction: int = 0
    """`RECOLOURS` or `REPLACES` for a touch-up."""
    highlight: bool = False
    loose: bool = False
    """A use of land, such as a forest or a park, in which houses and streets may stand."""
    name: str = ""
    """Last, as the rest are the first columns of `Features`."""


RECOLOURS, REPLACES = 1, 2

VALUES = {
    (Role.ROADS, Kind.MOTORWAY, 13): "motorway trunk",
    (Role.ROADS, Kind.MAIN_ROAD, 10): "primary secondary",
    (Role.ROADS, Kind.AVENUE, 8.5): "tertiary",
    (Role.ROADS, Kind.STREET, 7): "residential unclassified minor road living_street busway",
    (Role.ROADS, Kind.LANE, 3.5): "service track raceway",
    (Role.ROADS, Kind.PATH, 6): "pedestrian",
    (Role.ROADS, Kind.PATH, 2.2): "footway path cycleway steps bridleway trail sidewalk",
    (Role.RAILWAYS, Kind.PLAIN, 4): "rail narrow_gauge light_rail funicular preserved monorail",
    (Role.RAILWAYS, Kind.TRAM, 2.4): "tram transit",
    (Role.WATER, Kind.PLAIN, 12): "river canal",
    (Role.WATER, Kind.PLAIN, 2.5): "stream ditch drain",
    (Role.WATER, Kind.PLAIN, 0): "water lake pond reservoir basin riverbank dock bay ocean "
    "swimming_pool fountain",
    (Role.TREES, Kind.PLAIN, 0): "tree tree_row wood forest orchard deciduous",
    (Role.TREES, Kind.CONIFER, 0): "coniferous",
    (Role.TREES, Kind.SCRUB, 0): "scrub brushwood shrubbery",
    (Role.GRASS, Kind.PARK, 0): "park garden cemetery grave_yard village_green allotments",
    (Role.GRASS, Kind.PLAIN, 0): "grass meadow grassland heath golf_course herbaceous "
    "recreation_ground flowerbed wetland dog_park",
    (Role.GRASS, Kind.PITCH, 0): "pitch",
    (Role.CROP, Kind.PLAIN, 0): "farmland crop vineyard agricultural ploughed plant_nursery",
    (Role.BARE, Kind.PLAIN, 0): "sand beach bare bare_rock scree rock quarry playground "
    "construction brownfield pervious_surface",
    (Role.PAVED, Kind.PLAIN, 0): "paved parking platform pier marketplace impervious_surface",
    (Role.BUILDINGS, Kind.PLAIN, 0): "building",
    (Role.LABELS, Kind.TOWN, 0): "city town village",
    (Role.LABELS, Kind.QUARTER, 0): "suburb quarter neighbourhood borough hamlet",
    (Role.LABELS, Kind.SIGHT, 0): "square station museum attraction viewpoint peak island",
}
"""The values of tags that give each role, kind and usual width."""

NOT_DRAWN = {
    *("proposed", "construction", "corridor", "elevator", "platform", "abandoned", "razed"),
    *("disused", "subway", "ferry", "aerialway", "dam", "weir", "hedge"),
}
"""Lines with these values are not on the ground, or are no part of their layer's network."""

LANDMARKS = {
    *("church", "cathedral", "chapel", "mosque", "temple", "synagogue", "shrine", "castle"),
    *("museum", "train_station", "townhall", "government", "public", "university", "tower"),
}
FLAT = {"industrial", "warehouse", "roof", "parking", "garages", "supermarket", "hangar", "atrium"}
ROOF_SHAPES = {
    "flat": Kind.FLAT_ROOF,
    "gabled": Kind.GABLED_ROOF,
    "hipped": Kind.HIPPED_ROOF,
    "pyramidal": Kind.HIPPED_ROOF,
}

LAND_USES = "landuse", "leisure", "amenity", "fclass", "class"
OPEN_LAND = Role.PAVED, Role.TREES, Role.GRASS, Role.CROP, Role.BARE

STOREY, LANE, FOOT = 3.2, 3.2, 0.3048
MOST_WIDTH, MOST_HEIGHT, MOST_STOREYS, MOST_LANES, MOST_LEVEL = 60, 830, 170, 8, 5
"""More is a mistake in the data, or another unit."""

LONGEST_NAME = 60

_MAIN_KEYS = (*OSM_KEYS[1:-1], "amenity", "tourism", "man_made", *KIND_KEYS)
_HEIGHT_KEYS = "height", "height_m", "render_height", "hauteur"
_STOREY_KEYS = "building:levels", "building_levels", "levels", "building_l", "building:l"
"""The last two are what a Shapefile leaves of the first."""

KEYS_READ = (
    *_MAIN_KEYS,
    *_HEIGHT_KEYS,
    *_STOREY_KEYS,
    *("building", "roof:shape", "roof_shape", "colour", "roof:colour", "name"),
    *("width", "width_m", "lanes", "oneway", "bridge", "tunnel", "brunnel", "layer", "indoor"),
    *("location", "parking", "leaf_type", "radius_m", "diameter_crown"),
)
"""For sources that decode only the attributes that are asked for."""

_MEANINGS = {value: meaning for meaning, values in VALUES.items() for value in values.split()}
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_PARKS = re.compile("park|parc|parque|garden|green", re.IGNORECASE)
_NO = ("no", "false", "f", "0", "n")
_UNPRINTED = "Cc", "Cf", "Cs"
_JOINERS = "\u200c\u200d"
"""They are not printed, but Persian and Indic names are spelt with them."""


def facts_of(attributes: Mapping[str, Any], dimension: int, layer: GuideLayer) -> Facts | None:
    """Read a feature, unless it is nothing that is drawn."""
    tags = _tags(attributes)
    if layer.role == CORRECTIONS:
        return _correction(tags)
    own, fixed = role_named(layer.role), not layer.guessed and layer.role != TAGGED
    values = [_value(tags[key]) for key in _MAIN_KEYS if key in tags]
    if own == Role.GRASS and _PARKS.search(layer.name):
        values.append("park")
    role, kind, width = _meaning(tags, values, dimension, own, fixed)
    if role is None or not can_draw(role, dimension) or _is_hidden(tags, values, dimension):
        return None
    if len(name := plain_name(tags.get("name", ""))) > LONGEST_NAME:
        name = ""
    if role == Role.LABELS and not name:
        return None
    if role == Role.TREES:
        kind = Kind.CONIFER if tags.get("leaf_type") == "needleleaved" else kind
        width = 2 * _size(tags, MOST_WIDTH, "radius_m") or _size(tags, MOST_WIDTH, "diameter_crown")
    elif dimension == LINES:
        width = _size(tags, MOST_WIDTH, "width", "width_m") or _carriageway(tags, kind, width)
    colour = tags.get("colour") or tags.get("roof:colour")
    return Facts(
        role,
        kind,
        width,
        _size(tags, MOST_HEIGHT, *_HEIGHT_KEYS)
        or STOREY * _size(tags, MOST_STOREYS, *_STOREY_KEYS),
        _level(tags),
        _colour(colour) if role == Role.BUILDINGS else -1,
        loose=not fixed and role in OPEN_LAND and any(map(tags.get, LAND_USES)),
        name=name,
    )


def plain_name(text: str) -> str:
    """On one line, with nothing that cannot be printed, and with accents on their letters."""
    if not (text := " ".join(text.split())).isprintable():
        # What this Python's Unicode does not know yet may be a letter.
        kept = (c for c in text if unicodedata.category(c) not in _UNPRINTED or c in _JOINERS)
        text = " ".join("".join(kept).split()).strip(_JOINERS)
    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    """A name as it is compared, to find what is highlighted."""
    return plain_name(name).casefold()


def _tags(attributes: Mapping[str, Any]) -> dict[str, str]:
    texts = ((key.lower(), _text(value)) for key, value in attributes.items() if value is not None)
    tags = {key: text for key, text in texts if text}
    for key, value in _HSTORE.findall(tags.pop("other_tags", "")):
        tags.setdefault(key, re.sub(r"\\(.)", r"\1", value))
    return tags


def _text(value: Any) -> str:
    """Of a list, such as the names of streets that were joined, the first counts."""
    if isinstance(value, (list, np.ndarray)):
        return _text(value[0]) if len(value) else ""
    # A column of whole numbers with a NULL in it comes as floats, with NaN.
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or isinstance(value, bytes) else str(value)


def _value(text: str) -> str:
    return text.strip().lower().replace(" ", "_").removesuffix("_link")


def _is(tags: dict[str, str], key: str) -> bool:
    return tags.get(key, "no").lower() not in _NO


def _meaning(
    tags: dict[str, str], values: list[str], dimension: int, own: Role | None, fixed: bool
) -> tuple[Role | None, Kind, float]:
    is_tagged = _is(tags, "building") and dimension == POLYGONS and not fixed
    if own == Role.BUILDINGS or is_tagged:
        return Role.BUILDINGS, _building(tags, values), 0
    for value in values:
        role, kind, width = _MEANINGS.get(value, (None, Kind.PLAIN, 0))
        # "Residential" land is no street, though a pedestrian square is paved.
        if role == Role.ROADS and dimension == POLYGONS and own != Role.ROADS:
            role = Role.PAVED if "highway" in tags else None
        if role is not None and can_draw(role, dimension) and (role == own or not fixed):
            return role, kind, width
    if own is None and dimension == POINTS and "place" in tags:
        return Role.LABELS, Kind.PLAIN, 0
    usual = {Role.ROADS: "road", Role.RAILWAYS: "rail", Role.WATER: "stream"}
    return _MEANINGS[usual[own]] if own in usual else (own, Kind.PLAIN, 0)


def _building(tags: dict[str, str], values: list[str]) -> Kind:
    uses = {_value(tags.get("building", "")), *values}
    if uses & LANDMARKS or "place_of_worship" in uses:
        return Kind.LANDMARK
    shape = tags.get("roof:shape") or tags.get("roof_shape", "")
    return ROOF_SHAPES.get(shape.lower(), Kind.FLAT_ROOF if uses & FLAT else Kind.PLAIN)


def _is_hidden(tags: dict[str, str], values: list[str], dimension: int) -> bool:
    if tags.get("location") == "underground" or tags.get("parking") == "underground":
        return True
    if dimension != LINES:
        return tags.get("layer", "").startswith("-") and "building" in tags
    below = _is(tags, "tunnel") or tags.get("brunnel") == "tunnel" or _is(tags, "indoor")
    return below or bool(NOT_DRAWN.intersection(values))


def _level(tags: dict[str, str]) -> int:
    is_bridge = _is(tags, "bridge") or tags.get("brunnel") == "bridge"
    return max(min(round(_size(tags, MOST_STOREYS, "layer")), MOST_LEVEL), 1) if is_bridge else 0


def _carriageway(tags: dict[str, str], kind: Kind, usual: float) -> float:
    if kind not in (Kind.AVENUE, Kind.MAIN_ROAD, Kind.MOTORWAY):
        return usual
    lanes = min(_size(tags, MOST_WIDTH, "lanes"), MOST_LANES)
    return max(LANE * lanes + 1, 6.0) if lanes else usual * (0.75 if _is(tags, "oneway") else 1)


def _size(tags: dict[str, str], most: float, *keys: str) -> float:
    """The first of some tags that is a size, such as "12", "12,5 m" or "40 ft"."""
    for key in keys:
        if key in tags and (match := re.match(r"\s*(\d+(?:[.,]\d+)?)\s*(ft|feet|')?", tags[key])):
            size = float(match[1].replace(",", ".")) * (FOOT if match[2] else 1)
            if 0 < size <= most:
                return size
    return 0.0


def _colour(text: str | None) -> int:
    match = re.fullmatch("#([0-9a-f]{6})", (text or "").strip().lower())
    return int(match[1], 16) if match else -1


def _correction(tags: dict[str, str]) -> Facts:
    """With no role, it keeps what is there, and only gives that a colour or a highlight."""
    if (role := role_named(tags.get("role", "").strip())) is None:
        role = Role.LABELS
    return Facts(
        role,
        Kind.STREET if role == Role.ROADS else Kind.PLAIN,
        colour=_colour(tags.get("colour")),
        name=plain_name(tags.get("name", ""))[:LONGEST_NAME],
        correction=RECOLOURS if role == Role.LABELS else REPLACES,
        highlight=_is(tags, "highlight"),
    )
