"""Measures how faithful a cartoon is to its source, and how much of a cartoon it is.

Imports scikit-image and rasterio, and torch only for the learned measures. Never used in QGIS.
"""

from .classical import colourfulness, edge_recall, flatness, seam_ratio, shift, ssim, tone_step
from .report import Score, evaluate, format_table

__all__ = [
    "Score",
    "colourfulness",
    "edge_recall",
    "evaluate",
    "flatness",
    "format_table",
    "seam_ratio",
    "shift",
    "ssim",
    "tone_step",
]
