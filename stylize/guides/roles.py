"""The roles that layers take, and how they are guessed. It imports nothing heavy, for the dock."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum

from ..errors import SourceError
from ..styles.schema import suggest


class Role(IntEnum):
    """What a feature is. Those up to `BARE` have the numbers of their `Cover`."""

    BUILDINGS = 0
    PAVED = 1
    WATER = 2
    TREES = 3
    GRASS = 4
    CROP = 5
    BARE = 6
    ROADS = 7
    RAILWAYS = 8
    LABELS = 9


POINTS, LINES, POLYGONS = 0, 1, 2
"""The dimension of a geometry."""

HEIGHT, TAGGED, CORRECTIONS = "height", "tagged", "corrections"
"""A raster of heights; a layer whose features' tags give their roles; and one of touch-ups."""

FEATURE_ROLES = tuple(role.name.lower() for role in Role)
LAYER_ROLES = (*FEATURE_ROLES, HEIGHT, TAGGED, CORRECTIONS)

DIMENSIONS = {
    Role.ROADS: (LINES, POLYGONS),
    Role.RAILWAYS: (LINES,),
    Role.WATER: (LINES, POLYGONS),
    Role.TREES: (POINTS, LINES, POLYGONS),
    Role.LABELS: (POINTS, LINES, POLYGONS),
}
"""What each role can be drawn from, if not from polygons alone."""

NAMES = {
    Role.RAILWAYS: "rail railway railroad train track tram bahn eisenbahn ferree spoor rautatie",
    Role.BUILDINGS: "building bldg footprint house roof gebaude gebaeude batiment bati edificio "
    "edifici pand gebouw rakennus rakennukset byggnad bygning budynki",
    Role.WATER: "water waterway waterbody lake river stream canal pond sea ocean reservoir "
    "hydrography hydro gewasser gewaesser wasser eau agua acqua vesi",
    Role.ROADS: "road street highway path footway trail centreline centerline transportation "
    "strasse strassen route rue voirie calle carretera strade wegen tiet",
    Role.TREES: "tree forest wood woodland canopy orchard baum baume wald arbre foret arbol "
    "bosque alberi bomen puut",
    Role.GRASS: "grass green greenspace park garden meadow lawn pasture grun parc parque puisto",
    Role.CROP: "crop cropland farmland farm field agriculture acker",
    Role.BARE: "bare sand beach rock soil quarry",
    Role.PAVED: "paved paving pavement parking impervious plaza square sidewalk",
    Role.LABELS: "label place poi name",
}
"""Words in layers' names. Of those in one name the last counts, as "park roads" are roads."""

NOT_A_COVER = {"boundary", "border", "district", "zone", "parcel", "pipe", "main", "lamp", "light"}
"""A name that ends in one of these is about something else, as in "water mains"."""

OSM_KEYS = (
    *("building", "highway", "railway", "waterway", "natural", "landuse", "leisure", "place"),
    "other_tags",
)
KIND_KEYS = ("fclass", "subclass", "class", "kind", "cover", "type")
"""Where exports and vector tiles put the value of OpenStreetMap's main tag."""

_WORDS = {word: role for role, words in NAMES.items() for word in words.split()}


def role_named(word: str) -> Role | None:
    """The role of features that one of `LAYER_ROLES` stands for, if any."""
    return Role.__members__.get(word.upper())


def can_draw(role: Role | None, dimension: int | None) -> bool:
    """Whether a role makes sense for a geometry. Either may be unknown."""
    return role is None or dimension is None or dimension in DIMENSIONS.get(role, (POLYGONS,))


def role_in_name(name: str, dimension: int | None = None) -> Role | None:
    """The role that a layer's name speaks of, if its geometry allows that."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode()
    for word in reversed(re.findall("[a-z]+", plain)):
        forms = word, word.removesuffix("s"), re.sub("ies$", "y", word), word.removesuffix("es")
        if NOT_A_COVER.intersection(forms):
            return None
        if found := [_WORDS[form] for form in forms if form in _WORDS]:
            return found[0] if can_draw(found[0], dimension) else None
    return None


def guess_role(name: str, dimension: int | None, fields: Iterable[str]) -> str:
    """One of `LAYER_ROLES` for a vector layer, or "" if nothing tells."""
    fields = {field.casefold() for field in fields}
    if {"role", "colour", "highlight"} <= fields:
        return CORRECTIONS
    if (role := role_in_name(name, dimension)) is not None:
        return role.name.lower()
    is_cover = re.search("land.?(use|cover)|ground|natural|site", name, re.IGNORECASE)
    return TAGGED if fields & {*OSM_KEYS, "fclass", *(KIND_KEYS if is_cover else ())} else ""


def is_height(name: str) -> bool:
    """Whether the name of a raster with one band says that it holds the heights of things."""
    return bool(re.search("height|(?<![a-z])(n?dsm|chm|mnh|n?dom)(?![a-z])", name, re.IGNORECASE))


def checked_role(word: str) -> str:
    """One of `LAYER_ROLES`, as a user wrote it."""
    if (role := word.strip().casefold()) not in LAYER_ROLES:
        raise SourceError(f'There is no role "{word}". {suggest(role, LAYER_ROLES)}')
    return role
