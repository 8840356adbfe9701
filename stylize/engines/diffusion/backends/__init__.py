"""Evaluates the networks quickly, without changing the maths."""
