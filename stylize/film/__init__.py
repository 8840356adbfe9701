"""Stills and films of 3D scenes, given something that renders their colours and depth."""
