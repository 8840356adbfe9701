"""Layers as XML that is safe to keep in the profile: it has no password and no URL."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree  # nosec B405 # It reads only what QGIS wrote.

from qgis.core import QgsLayerDefinition, QgsMapLayer, QgsProviderRegistry, QgsReadWriteContext
from qgis.PyQt.QtXml import QDomDocument

SECRET = re.compile(r"(?<!file)://|(password|passwd|pwd|secret|token|api_?key)\w*\s*=", re.I)
"""Any part of a URL may be a key."""

DECIDES_THE_PICTURE = ("datasource", "renderer-v2", "labeling", "pipe", "expressionfields")
FREE_FORM = ("customproperties", "fieldConfiguration", "attributeactions", "editforminitcode")


def define(layer: QgsMapLayer) -> str:
    """A definition, or nothing if the layer can come back only from its project."""
    document = QgsLayerDefinition.exportLayerDefinitionLayers([layer], QgsReadWriteContext())
    try:
        return without_secrets(document.toString())
    except ElementTree.ParseError:
        # Qt writes the control characters of a label or a category, which XML does not allow.
        return ""


def without_secrets(definition: str) -> str:
    """Keep a definition only of a local file, or of what QGIS's credential store opens."""
    root = ElementTree.fromstring(definition)  # nosec B314
    source, provider = (
        root.findtext(f".//maplayer/{tag}", "") for tag in ("datasource", "provider")
    )
    path = QgsProviderRegistry.instance().decodeUri(provider, source).get("path") or ""
    # A scratch layer would come back empty, and the cartoon would silently lack it.
    if not (Path(path).is_absolute() or "authcfg=" in source):
        return ""
    for parent in list(root.iter()):
        for child in [child for child in parent if child.tag in FREE_FORM]:
            parent.remove(child)
    needed = {part for tag in DECIDES_THE_PICTURE for top in root.iter(tag) for part in top.iter()}
    for element in root.iter():
        keys = [key for key, value in element.items() if SECRET.search(unquote(value))]
        in_text = SECRET.search(unquote(element.text or ""))
        if (keys or in_text) and element in needed:
            return ""
        element.attrib.update(dict.fromkeys(keys, ""))
        element.text = "" if in_text else element.text
    return ElementTree.tostring(root, encoding="unicode")


def open_definition(definition: str) -> list[QgsMapLayer]:
    """The layer of a definition, if it has one."""
    document = QDomDocument()
    document.setContent(definition)
    return QgsLayerDefinition.loadLayerDefinitionLayers(document, QgsReadWriteContext())
