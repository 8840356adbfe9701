"""One progress for a job that is made of several drawings."""

from __future__ import annotations

from ..progress import Report


class Shares:
    """Each drawing fills its share of "Drawing". Only the first shows its other stages."""

    def __init__(self, report: Report, total: float) -> None:
        self._report, self._total, self._begun = report, total, 0.0

    def next(self, size: float) -> Report:
        start, self._begun = self._begun, self._begun + size

        def report(stage: str, fraction: float) -> None:
            if stage == "Drawing":
                self._report(stage, (start + size * fraction) / self._total)
            elif start:
                self._report("Drawing", start / self._total)
            else:
                self._report(stage, fraction)

        return report
