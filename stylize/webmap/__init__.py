"""Web maps: each zoom is a drawing of its own, cut into the tiles of Web Mercator."""
