"""CUDA graphs on the CPU, with real values.

As on a card, a replay runs no Python: it repeats the captured operations on the same memory.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from geotoon.stylize.engines.diffusion import unload
from geotoon.stylize.engines.diffusion.backends import cuda


class Graph(TorchDispatchMode):
    def __init__(self, stale):
        super().__init__()
        self.operations, self.replays, self._stale = [], 0, stale

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        if not operation.is_view:
            # Aliases pin the memory and the shape that each tensor has now.
            call = tree_map_only(torch.Tensor, torch.Tensor.detach, (arguments, options, result))
            self.operations.append((operation, *call))
        return result

    def pool(self):
        return None

    def replay(self):
        self.replays += 1
        for operation, arguments, options, result in () if self._stale else self.operations:
            anew = operation(*arguments, **(options or {}))
            for memory, values in zip(tree_leaves(result), tree_leaves(anew)):
                memory.copy_(values)


@contextmanager
def graphs_on_the_cpu(stale=False):
    """Yields the list of the graphs recorded. `stale` ones keep the result of their capture."""
    graphs, stream = [], SimpleNamespace(wait_stream=lambda other: None)
    answers = {
        "CUDAGraph": lambda: graphs.append(Graph(stale)) or graphs[-1],
        "graph": lambda graph, *others, **options: graph,
        "current_stream": lambda: stream,
        "stream": lambda stream: nullcontext(),
    }
    with (
        patch.multiple(torch.cuda, **answers),
        patch.object(cuda, "_side_stream", lambda _: stream),
    ):
        try:
            yield graphs
        finally:
            unload()
