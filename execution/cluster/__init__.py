"""Runs an engine on the workers of a Dask cluster. May import distributed; never QGIS."""
