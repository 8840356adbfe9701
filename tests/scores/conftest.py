import pytest

from geotoon.files import read_picture
from geotoon.scores import learned
from support.pictures import ROOT


@pytest.fixture(scope="session")
def town():
    return read_picture(ROOT / "sample" / "town.jpg")


@pytest.fixture
def no_models(monkeypatch):
    """Every network fails to load, as it does offline, and nothing is fetched."""

    def offline(*arguments):
        raise OSError("No route to the model.\nMore detail.")

    for name in ("Lpips", "ClipSimilarity", "Fid"):
        monkeypatch.setattr(learned, name, offline)
