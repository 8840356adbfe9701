"""Styles, the tile grid, blending, the job loop and the engines.

Imports NumPy and the standard library only, on Python 3.9, so that it runs inside any QGIS.
`diffusion/` is the exception: it needs torch, and QGIS reaches it through `pipe/`.
"""
