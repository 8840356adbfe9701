"""Where an engine runs: in this process, in a worker, on each local GPU, or on Dask.

May import `stylize`; never QGIS.
"""
