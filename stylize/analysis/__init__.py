"""What is measured in a picture before it is drawn. May import `raster`."""
