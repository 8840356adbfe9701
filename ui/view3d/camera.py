"""A 3D view's camera, in map coordinates."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle, QgsVector3D

from ...mapping.render.frame import crs_text
from ...stylize.film.flight import Pose
from .terrain import Heights
from .views import View

if TYPE_CHECKING:
    from qgis._3d import QgsCameraController

SIGHT_STEPS = 500
REACH = 5.0
"""How far to search for the ground, in multiples of the camera's distance."""


@dataclass(frozen=True)
class Camera(Pose):
    """A pose, and the angle in degrees from the bottom of the view to its top."""

    field_of_view: float

    @classmethod
    def of(cls, view: View) -> Camera:
        control, settings = view.cameraController(), view.mapSettings()
        at = control.lookingAtMapPoint()
        pose = control.distance(), control.pitch(), control.yaw()
        return cls((at.x(), at.y(), at.z()), *pose, settings.fieldOfView())

    @property
    def pose(self) -> Pose:
        return Pose(self.target, self.distance, self.pitch, self.yaw)

    def apply_to(self, view: View) -> None:
        aim(view.cameraController(), self)

    def to_json(self, crs: QgsCoordinateReferenceSystem) -> str:
        return json.dumps({"crs": crs.authid() or crs_text(crs), **asdict(self)})

    def along_sight(self, distance: float) -> tuple[float, float, float]:
        """The point on the line of sight at some distance from the camera."""
        pitch, yaw = math.radians(self.pitch), math.radians(self.yaw)
        back, (x, y, z) = self.distance - distance, self.target
        level = back * math.sin(pitch)
        return x + level * math.sin(yaw), y - level * math.cos(yaw), z + back * math.cos(pitch)

    def framing(self, extent: QgsRectangle, heights: Heights) -> Camera:
        """Looking at the middle of an extent, from where it about fills the view."""
        x, y = extent.center()
        ground, half_angle = heights(x, y), math.radians(self.field_of_view / 2)
        target = x, y, self.target[2] if math.isnan(ground) else ground
        distance = min(extent.width(), extent.height()) / 2 / math.tan(half_angle)
        return replace(self, target=target, distance=distance)

    def grounded(self, heights: Heights) -> Camera:
        """The same sight, with the target on the ground, so that tilting keeps it in view.

        QGIS aims a new view at sea level, which in the mountains puts the camera underground.
        """
        x, y, z = self.target
        ground = heights(x, y)
        if abs(ground - z) <= self.distance * REACH / SIGHT_STEPS:
            return self
        for distance in np.linspace(0, self.distance * REACH, SIGHT_STEPS).tolist():
            point = self.along_sight(distance)
            if point[2] <= heights(*point[:2]):
                if distance:
                    return replace(self, target=point, distance=distance)
                break
        return self if math.isnan(ground) else replace(self, target=(x, y, ground))


def aim(control: QgsCameraController, pose: Pose) -> None:
    """Put a scene's camera in a pose."""
    control.setLookingAtMapPoint(QgsVector3D(*pose.target), pose.distance, pose.pitch, pose.yaw)
