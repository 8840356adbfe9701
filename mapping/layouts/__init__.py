"""Cartoons of a print layout's map: a poster, or every page of an atlas."""
