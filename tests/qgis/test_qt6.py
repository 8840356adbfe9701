"""PyQt6 has enum members only inside their enum, and QGIS 3 would never show the mistake."""

import ast
import enum
import importlib

from support.pictures import ROOT


def unscoped_members(source):
    nodes = list(ast.walk(ast.parse(source)))
    classes = {
        alias.name: getattr(importlib.import_module(node.module), alias.name, None)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.")
        for alias in node.names
    }
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            owner = classes.get(node.value.id)
            value = getattr(owner, node.attr, None)
            member = isinstance(value, (int, enum.Enum)) and type(value) not in (int, bool)
            if member and owner is not type(value):
                yield ast.unparse(node)


def test_the_check_sees_a_planted_mistake():
    source = "from qgis.core import QgsTask\nQgsTask.CanCancel, QgsTask.Flag.CanCancel"
    assert list(unscoped_members(source)) == ["QgsTask.CanCancel"]


def test_every_enum_member_is_spelt_with_its_scope():
    files = [ROOT / "plugin.py", *(ROOT / "mapping").rglob("*.py"), *(ROOT / "ui").rglob("*.py")]
    assert not [(file.name, name) for file in files for name in unscoped_members(file.read_text())]
