import pytest

from geotoon.stylize.styles import load_style
from geotoon.tests.baked.helpers import write_baked_style


@pytest.fixture(scope="session")
def baked_style(tmp_path_factory):
    return load_style(write_baked_style(tmp_path_factory.mktemp("baked") / "random.json"))
