"""What each engine can do. No other code branches on an engine's name."""

from __future__ import annotations

import importlib
from dataclasses import dataclass, fields
from typing import Callable, NamedTuple, cast

from ..analysis.recognisers.models import MODELS
from ..errors import EngineError, StyleError
from ..progress import Report, quiet
from ..styles import DEFAULT_STYLE, IllustratorStyle, InkStyle, Style, load_style
from ..styles.diffusion import Model
from ..styles.ink import RECOGNISERS
from .contract import Engine, EngineRequest

GPU_MEGAPIXELS = 16
"""Where NumPy can do a job too, a smaller one is drawn sooner than torch is loaded."""

MAP_STYLE = "comic"
"""Draws flat artwork for the engines that cannot."""

MAP_NOTICE = "This is flat artwork, so the ink engine drew it as a map."

DEBIAN_PACKAGES = {"PIL": "python3-pil"}


@dataclass(frozen=True)
class Abilities:
    """An engine is named as "module:starter", and imported only when it is asked for."""

    numpy: str = ""
    """The form that runs in any process, QGIS included."""
    torch: str = ""
    """The form that needs torch, and so the worker."""
    draws_maps: bool = False
    scalable: bool = False
    """It paints on a canvas of any fineness. Other engines' pixels are enlarged afterwards."""
    wants_scene: bool = False
    multiplies_matrices: bool = False
    """In NumPy, which is slow at that inside Debian's QGIS."""
    can_be_baked: bool = False
    takes_palette: bool = False

    @property
    def needs_worker(self) -> bool:
        return not self.numpy


class Contents(NamedTuple):
    """What a source has to draw from."""

    imagery: bool
    guides: bool


IMAGERY = Contents(imagery=True, guides=False)

ENGINES = {
    "illustrator": Abilities(
        ".illustrator:start", scalable=True, wants_scene=True, takes_palette=True
    ),
    "ink": Abilities(".ink:start", draws_maps=True, scalable=True, takes_palette=True),
    "baked": Abilities(".baked:start", ".baked.training:start", multiplies_matrices=True),
    "diffusion": Abilities(torch=".diffusion:DiffusionEngine", can_be_baked=True),
    "quick": Abilities(".recognition.quick_engine:QuickEngine", multiplies_matrices=True),
    "fine": Abilities(torch=".recognition.fine_engine:FineEngine"),
    "outline": Abilities(torch=".recognition.outline_engine:OutlineEngine"),
}
"""In the order in which their styles are listed. The last three recognise, and draw nothing."""


def abilities(style: Style) -> Abilities:
    """What a style's engine can do."""
    return ENGINES[style.engine]


def listing_order(style: Style) -> int:
    """A key that sorts styles by their engines."""
    return list(ENGINES).index(style.engine)


def recogniser_of(style: Style) -> str:
    """The recogniser that a style draws with, or that its underpainting does; "" for none."""
    if under := underpainting(style):
        return recogniser_of(under)
    name = getattr(style, "recogniser", "none")
    return "" if name == "none" else name


def downloads(style: Style) -> list[Model]:
    """The models that a style and its recogniser take from the hub."""
    models = *getattr(style, "models", ()), *MODELS.get(recogniser_of(style), ())
    return [model for model in models if model.on_hub]


def is_interactive(style: Style) -> bool:
    """Whether a style, with its recogniser, is quick enough to follow a slider or a pan."""
    names = filter(None, (style.engine, recogniser_of(style)))
    return not any(ENGINES[name].needs_worker for name in names)


def underpainting(style: Style, contents: Contents = IMAGERY) -> Style | None:
    """The style that draws a picture before this one sees it. With no imagery, one has to."""
    usual = "" if contents.imagery or isinstance(style, InkStyle) else DEFAULT_STYLE
    if not (name := getattr(style, "underpaint", "") or usual):
        return None
    under = load_style(name)
    if abilities(under).needs_worker:
        raise StyleError(f'"underpaint" must name a style that draws offline, and {name} does not.')
    return under


def is_drawn_as_map(style: Style, looks_flat: bool) -> bool:
    """Whether imagery is treated as flat artwork. The style's treatment overrules its looks."""
    return looks_flat if style.treatment == "auto" else style.treatment == "map"


def style_that_runs(style: Style, artwork: bool, contents: Contents = IMAGERY) -> tuple[Style, str]:
    """The style for a source, and a notice if that is not what was asked for."""
    if isinstance(style, InkStyle):
        return _ink_or_illustrator(style, artwork, contents)
    if not contents.imagery:
        under = cast(Style, underpainting(style, contents))
        return style, f"There is no imagery, so {style.name} drew over a map in {under.name}."
    if contents.guides and not underpainting(style):
        raise StyleError(
            f"{style.name} draws pixels, and cannot use guides. Choose a style such as "
            f"{DEFAULT_STYLE}, or give a diffusion style that as its underpainting."
        )
    if artwork and not abilities(style).draws_maps:
        notice = f'{MAP_NOTICE} To draw it with {style.name} instead, set the treatment to "photo".'
        return load_style(MAP_STYLE).but(boldness=style.boldness), notice
    return style, ""


def _ink_or_illustrator(style: InkStyle, artwork: bool, contents: Contents) -> tuple[Style, str]:
    asked, is_photo = recogniser_of(style), contents.imagery and not artwork
    keys = {key.name: getattr(style, key.name) for key in fields(InkStyle)}
    if contents.guides:
        keys["recogniser"] = (asked or RECOGNISERS[0]) if is_photo else "none"
        notice = f"The {RECOGNISERS[0]} recogniser found what the guides leave out."
        return IllustratorStyle(**keys), notice if is_photo and not asked else ""
    ran = (IllustratorStyle if asked and is_photo else InkStyle)(**keys)
    return ran, MAP_NOTICE if asked and artwork else ""


def needs_torch(request: EngineRequest, has_gpu: Callable[[], bool]) -> bool:
    """Whether a request runs in torch. An engine that has both forms uses it only for a GPU."""
    engine = ENGINES[request.engine]
    if not (engine.numpy and engine.torch):
        return engine.needs_worker
    if request.device == "auto":
        return request.megapixels > GPU_MEGAPIXELS and has_gpu()
    return request.device != "cpu"


def start_in_numpy(request: EngineRequest, report: Report = quiet) -> Engine:
    """Start an engine in this process."""
    check_libraries(request.engine)
    return start(ENGINES[request.engine].numpy, request, report)


def check_libraries(engine: str) -> None:
    """Say what to install, if this Python cannot import an engine. A Linux QGIS may lack SciPy."""
    try:
        importlib.import_module(ENGINES[engine].numpy.partition(":")[0], __package__)
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        package = DEBIAN_PACKAGES.get(missing, f"python3-{missing}")
        raise EngineError(
            f"The {engine} engine needs {missing}. Install it, as {package} on Debian and Ubuntu, "
            "or choose an ink style such as Comic."
        ) from error


def start(starter: str, request: EngineRequest, report: Report) -> Engine:
    """Import and call one of the registry's starters."""
    module, _, name = starter.partition(":")
    return getattr(importlib.import_module(module, __package__), name)(request, report)
