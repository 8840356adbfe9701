import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings


def folder_from(variable, needed):
    if not os.environ.get(variable):
        pytest.skip(f"they need {needed}, and {variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data():
    """A folder of real imagery, with ortho/, oblique/, awkward/, vector/ and scene3d/."""
    return folder_from("GEOTOON_TEST_DATA", "real imagery")


@pytest.fixture(scope="session")
def trained_style():
    """A diffusion style file whose weights are trained."""
    return folder_from("GEOTOON_TEST_STYLE", "trained weights")


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    """Tell `make test` what was skipped, and why."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    if file := os.environ.get("GEOTOON_TEST_SKIPS"):
        with Path(file).open("a") as skips:
            for reason, count in reasons.items():
                print(f"Skipped {count} test(s): {reason.removeprefix('Skipped: ')}.", file=skips)
