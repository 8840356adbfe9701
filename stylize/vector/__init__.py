"""Geometry as arrays: `outlines` of many figures, lists of `shapes`, and `agg` to fill them."""
