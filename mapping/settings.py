"""What GeoToon remembers in the user's QGIS profile."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from qgis.core import QgsApplication, QgsSettings

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(Generic[T]):
    """One value, kept as JSON so that it has the same type on every platform."""

    key: str
    default: T

    def get(self) -> T:
        return json.loads(QgsSettings().value(f"geotoon/{self.key}", json.dumps(self.default)))

    def set(self, value: T) -> None:
        QgsSettings().setValue(f"geotoon/{self.key}", json.dumps(value))


STYLE = Setting[dict[str, Any]]("style", {})
CHOICES = Setting[dict[str, Any]]("choices", {})
OUTPUT_FOLDER = Setting("output_folder", "")
DEVICE = Setting("device", "auto")
SCHEDULER = Setting("scheduler", "")
SPEEDS = Setting[dict[str, float]]("seconds_per_megapixel", {})

UNFINISHED = "unfinished"
STYLES = "styles"


def profile_folder(name: str) -> Path:
    """A folder of GeoToon's in the profile. It outlives upgrades of the plugin."""
    return Path(QgsApplication.qgisSettingsDirPath(), "geotoon", name)
