"""Touch-ups: finding the shape under a click, and drawing again only what a change touches."""
