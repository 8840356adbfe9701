import os
from pathlib import Path

import pytest
from hypothesis import settings


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data():
    """A folder of real imagery, with ortho/, oblique/, awkward/, vector/ and scene3d/."""
    return folder_from("GEOTOON_TEST_DATA")


@pytest.fixture(scope="session")
def trained_style():
    """A diffusion style file whose weights are trained."""
    return folder_from("GEOTOON_TEST_STYLE")


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
