"""Styles, the job loop and the engines: all that is the same inside QGIS and outside it.

It runs on Python 3.9, and the ink styles need only NumPy. What needs torch is imported only when
it is asked for, and QGIS reaches that through `execution/pipe/`. See docs/architecture.md.
"""
