"""GeoToon in the layout designer."""
