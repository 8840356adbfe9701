"""Touch-ups in a project: their layer, their place in a recipe, and a cartoon that follows them."""
