"""A 3D scene without QGIS: a square of imagery with two blocks on it, cast ray by ray."""

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from geotoon.stylize.film.flight import Pose
from geotoon.stylize.film.shot import Depth, Shot

from .pictures import ROOT

START = Pose((0.0, 0.0, 0.0), 300.0, 62.0, 20.0)
HALF_SIDE, NEAR, FAR = 140, 0.5, 3000
BLOCKS = np.array([[[-45, -40, 0], [-8, 20, 45]], [[22, -40, 0], [60, 20, 45]]])
FACES = np.array([[200, 190, 175], [150, 148, 160], [235, 225, 205]])
PHOTO = np.asarray(Image.open(ROOT / "sample" / "town.jpg").convert("RGB").resize((300, 300)))


def camera(pose, width, height):
    """OpenGL's two matrices, as QGIS makes them."""
    pitch, yaw = np.radians([pose.pitch, pose.yaw])
    back = np.array([np.sin(pitch) * np.sin(yaw), -np.sin(pitch) * np.cos(yaw), np.cos(pitch)])
    right = np.array([np.cos(yaw), np.sin(yaw), 0])
    view = np.eye(4)
    view[:3, :3] = right, np.cross(back, right), back
    view[:3, 3] = -view[:3, :3] @ (pose.target + back * pose.distance)
    focal = 1 / np.tan(np.radians(22.5))
    lens = np.diag([focal * height / width, focal, (FAR + NEAR) / (NEAR - FAR), 0])
    lens[2, 3], lens[3, 2] = 2 * FAR * NEAR / (NEAR - FAR), -1
    return lens, view


class Stage:
    """A renderer, which counts what it renders."""

    def __init__(self, width=256, height=160, block=True, ground=PHOTO):
        self.size, self.block, self.ground = (width, height), block, ground
        self.shots, self.depths = [], []

    def shot(self, pose, report=None):
        self.shots.append(pose)
        return self._cast(pose)

    def depth(self, pose, report=None):
        self.depths.append(pose)
        return self._cast(pose).depth

    def _cast(self, pose):
        (width, height), (lens, view) = self.size, camera(pose, *self.size)
        row, column = np.indices((height, width)) + 0.5
        seen = (
            (2 * column / width - 1) / lens[0, 0],
            (1 - 2 * row / height) / lens[1, 1],
            -row / row,
        )
        rays, eye = np.stack(seen, -1) @ view[:3, :3], np.linalg.inv(view)[:3, 3]
        distance = -eye[2] / rays[..., 2]
        x, y = (eye[n] + distance * rays[..., n] for n in (0, 1))
        distance[(distance < 0) | (np.maximum(abs(x), abs(y)) > HALF_SIDE)] = np.inf
        at = (np.array([-y, x]).clip(-HALF_SIDE, HALF_SIDE) / HALF_SIDE + 1) * 149.5
        colour = np.stack([map_coordinates(self.ground[..., n], at, order=1) for n in range(3)], -1)
        for block in BLOCKS if self.block else ():
            planes = (block[:, None, None] - eye) / rays
            entry, leave = planes.min(0), planes.max(0).min(-1)
            hit = entry.max(-1) < np.minimum(leave, distance)
            distance[hit], colour[hit] = entry.max(-1)[hit], FACES[entry.argmax(-1)[hit]]
        solid = np.isfinite(distance)
        buffer = np.where(solid, (1 + lens[2, 2] - lens[2, 3] / distance) / 2, 0)
        pixels = np.dstack([colour * solid[..., None], 255 * solid]).astype(np.uint8)
        return Shot(pixels, Depth.from_opengl(buffer.astype(np.float32), lens, view), pose.distance)
