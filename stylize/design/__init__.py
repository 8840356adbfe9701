"""A designer's file: the cartoon as named layers of paths and live text, in SVG or PDF.

`design_job` runs it. `tile_sketches` keeps what the engines would paint, `tracing` turns that
into paths, `design_layers` sorts all into a `document`, and `svg` or `pdf` writes it out.
"""
