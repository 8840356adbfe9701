"""Palettes for a style, from QGIS's colour schemes and from GIMP's palette files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsApplication, QgsColorScheme, QgsSymbolLayerUtils
from qgis.PyQt.QtCore import QFile
from qgis.PyQt.QtGui import QColor

from ..stylize.errors import SourceError
from ..stylize.styles.ink import MAX_COLOURS
from .i18n import tr


def colour_schemes() -> list[QgsColorScheme]:
    """Those of QGIS's and the project's schemes that make a palette."""
    schemes = QgsApplication.colorSchemeRegistry().schemes()
    return [scheme for scheme in schemes if len(_codes(scheme.fetchColors())) > 1]


def scheme_palette(scheme: QgsColorScheme) -> tuple[str, ...]:
    """A scheme's colours."""
    return _checked(_codes(scheme.fetchColors()), scheme.schemeName())


def gpl_palette(path: Path) -> tuple[str, ...]:
    """The colours of a .gpl file."""
    colours, is_read = QgsSymbolLayerUtils.importColorsFromGpl(QFile(str(path)), "")
    if not is_read:
        raise SourceError(tr("Cannot read {} as a GIMP palette.").format(path))
    return _checked(_codes(colours), path.name)


def _codes(named: Iterable[tuple[QColor, str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(c.name() for c, _ in named if c.isValid() and c.alpha()))


def _checked(codes: tuple[str, ...], name: str) -> tuple[str, ...]:
    if not 1 < len(codes) <= MAX_COLOURS:
        text = tr("A palette needs 2 to {} colours, and {} has {}.")
        raise SourceError(text.format(MAX_COLOURS, name, len(codes)))
    return codes
