"""The map as a source of tiles: a recipe, its frame, and copies of its layers."""
