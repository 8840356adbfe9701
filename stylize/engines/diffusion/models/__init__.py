"""Finds, fetches and reads the diffusion models' files."""
