"""The illustrator: draws a scene's things over ink, so that what was not recognised stays.

It imports SciPy, Shapely and Matplotlib. `illustrator_engine` is the whole method. `land` and
`surfaces` recolour ink's picture. `page` lists the shapes, from the modules that end in `_shapes`.
"""

from .illustrator_engine import IllustratorEngine, start

__all__ = ["IllustratorEngine", "start"]
