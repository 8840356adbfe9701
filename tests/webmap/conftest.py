import pytest

from geotoon import web_api
from support.pictures import Plain


@pytest.fixture
def plain(monkeypatch):
    """Web maps are drawn by an engine that changes nothing."""
    monkeypatch.setattr(web_api, "open_engine", (engine := Plain()).open)
    return engine


@pytest.fixture
def copy_tiles(plain):
    def run(source, output, zooms, **options):
        return web_api.tile_file(source, output, "comic", zooms=zooms, boldness=1, **options)

    return run
