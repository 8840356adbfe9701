import pytest

from geotoon.stylize.pipeline import understanding


@pytest.fixture(autouse=True)
def nothing_remembered():
    understanding.ODDS.clear()
    understanding.SCENES.clear()
