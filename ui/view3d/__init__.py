"""Cartoons of QGIS's 3D views. Loads on every QGIS version, including those without the API."""

from .tools import SceneTools

__all__ = ["SceneTools"]
