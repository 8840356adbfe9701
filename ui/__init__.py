"""The dock, the map tools, the curtain, the 3D view and the dialogs.

May import Qt, QGIS, `mapping/` and `stylize/`.
"""
