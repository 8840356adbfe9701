"""The illustrator: draws a scene's things over ink, so that what was not recognised stays.

It imports SciPy and Matplotlib. `illustrator_engine` is the whole method. `land` and `surfaces`
recolour ink's picture; `roof_shapes`, `tree_shapes` and `marks` list `shapes`, which `agg` fills.
"""

from .illustrator_engine import IllustratorEngine, start

__all__ = ["IllustratorEngine", "start"]
