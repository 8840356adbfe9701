"""Ties the dock, the set-up and the 3D tools to the actions. Nothing else in `ui` imports it."""
