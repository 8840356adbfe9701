"""Real worker processes, running the ink engine so that they start quickly."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotoon.execution.local import open_on_each
from geotoon.execution.opener import open_engine
from geotoon.execution.pipe import process
from geotoon.execution.pipe.messages import MAGIC, PREFIX, Message, read_message, write_message
from geotoon.execution.pipe.process import WorkerProcess
from geotoon.execution.pipe.remote import RemoteEngine
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.errors import Cancelled, EngineError, StyleError
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.disks import ends
from support.pictures import noise

REQUEST = EngineRequest(load_style("comic"))
TILE = Tile(noise(90, 70))


@pytest.fixture
def worker():
    worker = WorkerProcess(sys.executable)
    yield worker
    worker.stop()


@pytest.fixture
def engine(worker):
    return RemoteEngine(worker, REQUEST, quiet, worker.stop)


def cancel(stage, fraction):
    raise Cancelled("Cancelled.")


def encoded(message):
    write_message(stream := io.BytesIO(), message)
    return stream.getvalue()


def test_a_worker_paints_what_this_process_would(engine):
    assert np.array_equal(engine.paint(TILE), open_engine(REQUEST).paint(TILE))


def test_several_devices_share_a_job():
    def draw(opener):
        return draw_in_memory(Drawing(ArraySource(noise(5000, 40)), REQUEST, opener))

    shared = draw(lambda request, report: open_on_each(["cpu", "cpu"], request, report))
    assert np.array_equal(shared, draw(open_engine))


def test_a_fault_keeps_its_kind_and_the_worker_lives_on(worker):
    with pytest.raises(StyleError, match='"engine" must be one of'):
        worker.call("open", {"style": {"engine": "oil"}})
    with pytest.raises(EngineError, match="The engine failed"):
        worker.call("paint")
    assert worker.ready()


def test_a_cancel_leaves_the_worker_warm(worker, engine):
    with pytest.raises(Cancelled):
        engine.paint(TILE, cancel)
    assert worker.ready()
    assert engine.paint(TILE).shape == (70, 90, 3)


def test_a_worker_that_dies_is_reported(worker, engine):
    os.kill(worker.pid, signal.SIGKILL)
    with pytest.raises(EngineError, match=r"died \(code -9\); run the job again"):
        engine.paint(TILE)


def test_a_worker_that_hangs_is_stopped(worker, engine, monkeypatch):
    monkeypatch.setattr(process, "HUNG_SECONDS", 0.3)
    os.kill(worker.pid, signal.SIGSTOP)
    with pytest.raises(EngineError, match="stopped answering"):
        engine.paint(Tile(noise(900, 900)))
    assert ends(worker.pid)


def test_a_worker_that_ignores_a_cancel_is_stopped(worker, engine, monkeypatch):
    monkeypatch.setattr(process, "CANCEL_SECONDS", 0.1)
    os.kill(worker.pid, signal.SIGSTOP)
    with pytest.raises(Cancelled):
        engine.paint(TILE, cancel)
    assert not worker.ready()


def test_a_worker_dies_with_its_parent():
    script = (
        "import os, sys; from geotoon.execution.pipe.process import WorkerProcess\n"
        "print(WorkerProcess(sys.executable).pid, flush=True); os.kill(os.getpid(), 9)"
    )
    assert ends(int(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout))


def test_a_missing_python_is_named(tmp_path):
    with pytest.raises(EngineError, match=r"Cannot start the worker with .*nothing"):
        WorkerProcess(tmp_path / "nothing")


def test_a_message_survives_the_wire():
    sent = Message("paint", 7, {"name": "地図"}, [TILE.pixels[::2, :, :3]])
    got = read_message(io.BytesIO(encoded(sent)))
    assert (got.kind, got.id, got.data) == ("paint", 7, {"name": "地図"})
    assert np.array_equal(got.arrays[0], sent.arrays[0])


@settings(max_examples=400)
@given(st.integers(0, 70), st.binary(max_size=6), st.integers(0, 6))
def test_damaged_bytes_raise_only_the_two_known_errors(place, junk, dropped):
    good = encoded(Message("paint", 7, {"x": 1}, [noise(2, 2)]))
    with suppress(EOFError, EngineError):
        message = read_message(io.BytesIO(good[:place] + junk + good[place + dropped :]))
        assert isinstance(message.data, dict)


@pytest.mark.parametrize(
    "shapes", [[[10**6, 10**6, 4]], [[-1, 1, 1]], [[1.5, 1, 1]], [[1, 1]], [3], ["abc"], None]
)
def test_an_impossible_picture_is_refused_before_it_is_read(shapes):
    header = json.dumps(["paint", 1, {}, shapes]).encode()
    with pytest.raises(EngineError, match="garbled"):
        read_message(io.BytesIO(PREFIX.pack(MAGIC, len(header)) + header))


def test_a_computer_that_slept_does_not_count_as_a_hung_worker(worker, engine, monkeypatch):
    polls = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 7200 * (len(polls) > 1))

    def close_the_lid_then_wake(stage, fraction):
        polls.append(stage)
        if len(polls) == 4:
            os.kill(worker.pid, signal.SIGCONT)

    monkeypatch.setattr(process, "time", clock)
    os.kill(worker.pid, signal.SIGSTOP)
    assert engine.paint(TILE, close_the_lid_then_wake).shape[:2] == TILE.pixels.shape[:2]
