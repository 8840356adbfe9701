"""Translates the interface into QGIS's language, where `i18n/` has a catalogue for it."""

import gettext
from pathlib import Path

from qgis.core import QgsApplication

CATALOGUES = Path(__file__).parents[1] / "i18n"

tr = gettext.translation("geotoon", CATALOGUES, [QgsApplication.locale()], fallback=True).gettext
