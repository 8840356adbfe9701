"""A progress bar on the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..stylize.progress import Report

FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@contextmanager
def progress_bar() -> Iterator[Report]:
    """One bar that starts over with each stage. It is silent when the output is not a terminal."""
    with tqdm(total=1.0, bar_format=FORMAT, leave=False, disable=None, miniters=0) as bar:
        shown = ""

        def report(stage: str, fraction: float) -> None:
            nonlocal shown
            if stage != shown:
                shown = stage
                bar.set_description_str(stage, refresh=False)
                bar.reset()
            bar.update(min(fraction, 1.0) - bar.n)

        yield report
