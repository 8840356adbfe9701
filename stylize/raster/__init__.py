"""Pixels and their grid: windows, resampling and nodata. The lowest layer of `stylize`."""
