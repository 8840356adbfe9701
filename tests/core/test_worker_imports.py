"""The worker's environment holds only what `requirements.txt` lists."""

import ast
import re
import sys

from geotoon.stylize.engines.registry import ENGINES
from support.pictures import ROOT

OTHER_NAMES = {"PIL": "pillow", "huggingface_hub": "huggingface-hub", "triton": "triton-windows"}


def libraries(module, seen):
    """What loading a module of the project loads from outside it."""
    if module != ROOT:
        yield from libraries(module.parent, seen)
    file = module / "__init__.py" if module.is_dir() else module.with_suffix(".py")
    if file in seen or not file.exists():
        return
    seen.add(file)
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                yield from libraries(base / alias.name, seen)


def test_the_worker_needs_only_what_the_set_up_installs():
    starters = (engine.torch.partition(":")[0] for engine in ENGINES.values() if engine.torch)
    modules = [ROOT.joinpath("stylize/engines", *starter.split(".")) for starter in starters]
    modules += [ROOT / "execution/service", ROOT / "execution/cluster/cluster_engine"]
    seen = set()
    needed = {name.partition(".")[0] for module in modules for name in libraries(module, seen)}
    needed = {OTHER_NAMES.get(name, name) for name in needed - sys.stdlib_module_names}
    listed = re.findall(r"(?m)^[\w-]+", (ROOT / "mapping/install/requirements.txt").read_text())
    assert {"transformers", "scipy"} <= needed <= set(listed)
