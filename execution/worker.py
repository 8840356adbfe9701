"""The worker process's entry point: `python -I worker.py`.

It loads the package from the folder that it lies in, so the worker always runs the same code
as the plugin that started it, whatever that folder is called.
"""

import importlib
import importlib.util
import os
import sys
from pathlib import Path


def main() -> None:
    """Serve requests on the standard streams."""
    # Libraries print and read as they please, so the pipes move out of their reach.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    spec = importlib.util.spec_from_file_location(
        "geotoon", Path(__file__).parents[1] / "__init__.py"
    )
    if spec is not None:
        sys.modules["geotoon"] = importlib.util.module_from_spec(spec)
    importlib.import_module("geotoon.execution.service").serve(requests, answers)
    # The parent is gone. Do not wait for a tile that nobody will read.
    os._exit(0)


if __name__ == "__main__":
    main()
