"""Builds and finds the private environment in which the worker runs.

uv does the work, so nothing here needs pip, `sys.executable` or QGIS's own packages.
"""

from .environment import child_environment
from .home import OWN_PYTHON, engine_has_gpu, engine_python

__all__ = ["OWN_PYTHON", "child_environment", "engine_has_gpu", "engine_python"]
