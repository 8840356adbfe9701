"""Baking: distils a slow style into the small network of `engines/baked`.

`distillation` is the whole bake: `samples` picks tiles, `underpainter` and `teacher` paint them,
`student_scores` and `sheet` judge the student, and `outputs` saves it. May import the rest of
`stylize`.
"""

from .distillation import DEFAULT_MINUTES, BakeResult, Trainer, bake

__all__ = ["DEFAULT_MINUTES", "BakeResult", "Trainer", "bake"]
