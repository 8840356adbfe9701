import pytest

from geotoon.benchmarks.diffusion import Bench, work
from geotoon.benchmarks.random_models import FULL, SMALL
from geotoon.stylize.styles import DiffusionStyle
from geotoon.tests.diffusion.helpers import FLOAT32


def test_the_work_in_a_tile_is_the_known_421_teraflops():
    assert work(FULL, DiffusionStyle(), 1024) == pytest.approx(421e12, rel=0.005)


def test_each_row_is_compared_with_the_first_of_its_group(style, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("geotoon.benchmarks.diffusion.matrix_rate", lambda device, dtype: 1e9)
    bench = Bench(SMALL, style, FLOAT32, 64, repeats=1)
    bench.tiles()
    bench.raster(tmp_path, 128)
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()]
    assert [len(row) for row in rows] == [5] * 6
    assert rows[0][2] == rows[4][2] == "1.00×"
