"""Finished cartoons: writing them with GDAL, adding them as layers, and exporting them."""
