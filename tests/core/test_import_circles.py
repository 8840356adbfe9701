"""No modules or folders that lie side by side import each other, even late or only for types."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

import pytest

from support.pictures import ROOT

SOURCE = "cli execution files mapping scores stylize training ui"


def imported(file, root):
    """The modules and packages that a file imports from the project, as tuples of names."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                named = base / alias.name
                is_module = named.is_dir() or named.with_suffix(".py").exists()
                target = named if is_module else base / "__init__" if base.is_dir() else base
                yield target.relative_to(root).parts


def circle(root, files):
    graph = defaultdict(set)
    for file in files:
        here = file.relative_to(root).with_suffix("").parts
        for there in imported(file, root):
            fork = next((n for n, pair in enumerate(zip(here, there), 1) if len(set(pair)) > 1), 0)
            if fork:
                graph["/".join(here[:fork])].add("/".join(there[:fork]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def source_files():
    return [
        *ROOT.glob("*.py"),
        *(f for name in SOURCE.split() for f in (ROOT / name).rglob("*.py")),
    ]


def test_the_project_has_no_circle():
    assert circle(ROOT, source_files()) is None


def test_no_two_modules_share_a_name():
    names = [file.name for file in source_files() if not file.name.startswith("__")]
    assert not {name for name in names if names.count(name) > 1}


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from .b import x", "b.py": "def f():\n    from . import a"},
        {"a.py": "from .p.one import x", "p/one.py": "", "p/two.py": "from ..a import x"},
    ],
)
def test_a_planted_circle_is_found(tmp_path, files):
    (tmp_path / "p").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert circle(tmp_path, tmp_path.rglob("*.py"))
