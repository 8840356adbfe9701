"""Turns planes of pixels and chains of points into paths. It knows nothing of maps or styles."""
