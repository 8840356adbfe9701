"""The map as a source of tiles, tasks, Processing, and the worker's install and launch.

May import `qgis.core`, `osgeo` and `stylize/`. No widgets, and never torch.
"""
