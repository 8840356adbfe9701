"""Ink and the recogniser use every core that the free memory allows."""

import sys
from contextlib import closing

import numpy as np
import pytest

from geotoon.stylize.engines import lanes
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.styles import load_style
from support.sheets import canal, cartoon, drawing_of, sheet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It stands in for /proc.")


@pytest.fixture
def computer(monkeypatch, tmp_path):
    def make(cores, free_gigabytes, limit="max"):
        (tmp_path / "meminfo").write_text(f"MemFree: 9 kB\nMemAvailable: {free_gigabytes}000000 kB")
        (tmp_path / "memory.max").write_text(f"{limit}\n")
        monkeypatch.setattr(lanes, "MEMINFO", tmp_path / "meminfo")
        monkeypatch.setattr(lanes, "CGROUP", tmp_path)
        monkeypatch.setattr("os.sched_getaffinity", lambda process: range(cores))

    return make


@pytest.mark.parametrize(
    ("cores", "free", "limit", "expected"),
    [
        (12, 32, "max", 12),
        (12, 3, "max", 5),
        (12, 32, 2**31, 3),
        (12, 0, "max", 1),
        (96, 99, "max", 16),
    ],
)
def test_lanes_follow_the_cores_and_the_memory(computer, cores, free, limit, expected):
    computer(cores, free, limit)
    assert lanes.count_lanes(200) == expected


@pytest.mark.parametrize("recogniser", ["", "quick"])
def test_engines_take_every_core(computer, recogniser):
    computer(12, 32)
    request = EngineRequest(load_style("comic"), recogniser=recogniser)
    assert start_in_numpy(request).info.lanes == 12


@pytest.mark.parametrize(("cores", "windows"), [(2, 2), (4, 6), (16, 8)])
def test_a_full_hd_canvas_is_cut_finer_for_more_cores(computer, cores, windows):
    computer(cores, 32)
    screen = sheet(np.tile(canal()[:540, :960], (2, 2, 1)))
    with closing(drawing_of(screen, "comic")) as drawing:
        assert len(drawing.tiling) == windows


def test_the_number_of_lanes_does_not_change_the_picture(computer):
    strip = np.tile(canal()[500:580], (1, 3, 1))
    pictures = []
    for cores in (1, 8):
        computer(cores, 32)
        pictures.append(cartoon(sheet(strip), "comic"))
    assert np.array_equal(*pictures)
