"""A real `dask scheduler` and `dask worker` processes, on loopback."""

import shutil
import sys
from contextlib import closing

import numpy as np
import pytest

from geotoon.api import stylize_file
from geotoon.execution.cluster import cluster_engine, roster, tasks
from geotoon.execution.cluster.model_upload import ModelUpload
from geotoon.execution.pipe.messages import pack_request
from geotoon.execution.pipe.remote import open_in_own_worker
from geotoon.files import read_picture
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.ink import InkEngine
from geotoon.stylize.errors import EngineError, ModelError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import DiffusionStyle, load_style
from geotoon.tests.baked.helpers import write_baked_style
from support.dask import Cluster
from support.pictures import SAMPLE, Plain, noise
from support.rasters import read, write


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "in.tif", np.tile(read_picture(SAMPLE)[:96], (1, 24, 1)))


def test_losing_a_worker_changes_nothing(cluster, source, tmp_path):
    victim, _ = cluster.add_workers(2)

    def kill_in_mid_job(stage, fraction):
        if stage == "Drawing" and fraction > 0.1:
            victim.kill()

    result = stylize_file(
        source, tmp_path / "a.tif", scheduler=cluster.address, progress=kill_in_mid_job
    )
    assert victim.wait(5) == -9
    assert "a cluster of 2" in result.device
    assert np.array_equal(read(result.path), read(stylize_file(source, tmp_path / "b.tif").path))


def test_a_newcomer_takes_over_from_the_last_worker(cluster, source, tmp_path):
    workers = cluster.add_workers(1)

    def replace_the_worker(stage, fraction):
        if stage == "Drawing" and fraction > 0.1 and len(workers) == 1:
            workers[0].kill()
            workers.append(cluster.start_worker())

    result = stylize_file(
        source, tmp_path / "a.tif", "comic", scheduler=cluster.address, progress=replace_the_worker
    )
    assert len(workers) == 2
    assert np.array_equal(
        read(result.path), read(stylize_file(source, tmp_path / "b.tif", "comic").path)
    )


def test_local_weights_are_sent_so_that_no_disk_is_shared(cluster, tmp_path):
    cluster.add_workers(1)
    source = write(tmp_path / "in.tif", read_picture(SAMPLE)[:64])
    (folder := tmp_path / "laptop").mkdir()
    style = write_baked_style(folder / "baked.json")
    local = stylize_file(source, tmp_path / "b.tif", style, device="cpu")
    weights = next(folder.glob("*.safetensors"))

    def take_the_disk_away(stage, fraction):
        if stage == "Drawing":
            weights.unlink(missing_ok=True)

    remote = stylize_file(
        source,
        tmp_path / "a.tif",
        style,
        device="cpu",
        scheduler=cluster.address,
        progress=take_the_disk_away,
    )
    assert np.array_equal(read(remote.path), read(local.path))
    assert [file.name for file in cluster.scratch.glob("geotoon-*/*/*")] == [weights.name]


def test_a_model_that_cannot_be_sent_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(roster, "PATIENCE_SECONDS", 0.3)
    cluster.add_workers(1)
    style = load_style(write_baked_style(tmp_path / "baked.json"))
    request = EngineRequest(style, scheduler=cluster.address)
    # Permissions do not stop root, but nobody can read a folder as a file.
    (weights := next(tmp_path.glob("*.safetensors"))).unlink()
    weights.mkdir()
    with pytest.raises(ModelError, match=f"Cannot read .*{weights.name}"):
        cluster_engine.ClusterEngine(request)
    weights.rmdir()
    with pytest.raises(ModelError, match=f"Cannot read .*{weights.name}"):
        cluster_engine.ClusterEngine(request)


def test_a_worker_that_cannot_store_a_model_is_named(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(roster, "PATIENCE_SECONDS", 0.3)
    cluster.add_workers(1, preload="import geotoon.execution.cluster.tasks\n")
    (folder,) = cluster.scratch.glob("geotoon-*")
    folder.rmdir()
    folder.touch()
    style = load_style(write_baked_style(tmp_path / "baked.json"))
    with pytest.raises(EngineError, match=r"cannot store .*\.safetensors"):
        cluster_engine.ClusterEngine(EngineRequest(style, scheduler=cluster.address))


def test_diffusion_on_a_cluster_equals_the_local_result(cluster, tmp_path, trained_style):
    cluster.add_workers(1)
    source = write(tmp_path / "in.tif", read_picture(SAMPLE)[:64, :128])
    local = stylize_file(source, tmp_path / "b.tif", trained_style, steps=2)
    remote = stylize_file(
        source, tmp_path / "a.tif", trained_style, steps=2, scheduler=cluster.address
    )
    assert np.array_equal(read(remote.path), read(local.path))


def test_the_plugins_worker_reaches_the_cluster(cluster):
    cluster.add_workers(1)
    request, tile = (
        EngineRequest(load_style("comic"), scheduler=cluster.address),
        Tile(noise(64, 64)),
    )
    with closing(open_in_own_worker(sys.executable, None, request, quiet)) as remote:
        assert "a cluster of 1" in remote.info.device
        assert np.array_equal(remote.paint(tile), InkEngine(request.style).paint(tile))


def test_a_worker_closes_its_engine_before_it_opens_another(monkeypatch):
    engines = []

    def open_plain(request):
        assert all(engine.closed for engine in engines)
        engines.append(Plain())
        return engines[-1]

    monkeypatch.setattr(tasks, "open_local_engine", open_plain)
    monkeypatch.setattr(tasks, "_loaded", tasks.Loaded())
    for name in ("comic", "comic", "poster"):
        tasks.start(pack_request(EngineRequest(load_style(name))))
    assert [engine.closed for engine in engines] == [True, False]


def test_another_version_is_refused(cluster, source, tmp_path):
    cluster.add_workers(1, preload="import geotoon.stylize.version as v; v.VERSION = '9.9'")
    with pytest.raises(EngineError, match=r"but 9\.9 on the worker"):
        stylize_file(source, tmp_path / "a.tif", "comic", scheduler=cluster.address)


def test_other_weights_are_refused(cluster, source, tmp_path):
    other = (
        "import functools, geotoon.stylize.engines.ink.ink_engine as ink\n"
        "ink.EngineInfo = functools.partial(ink.EngineInfo, fingerprint='other')"
    )
    cluster.add_workers(1)
    cluster.add_workers(1, preload=other)
    with pytest.raises(EngineError, match="other model weights"):
        stylize_file(source, tmp_path / "a.tif", "comic", scheduler=cluster.address)


def test_an_empty_or_lost_cluster_is_named(cluster, source, tmp_path, monkeypatch):
    monkeypatch.setattr(roster, "PATIENCE_SECONDS", 0.3)
    with pytest.raises(EngineError, match="has no workers"):
        stylize_file(source, tmp_path / "a.tif", "comic", scheduler=cluster.address)
    monkeypatch.setattr(cluster_engine, "CONNECT_SECONDS", 2)
    cluster.add_workers(1)

    def lose_the_scheduler(stage, fraction):
        if stage == "Drawing" and fraction > 0.1:
            cluster.scheduler.kill()

    for progress in (lose_the_scheduler, lambda *_: None):
        with pytest.raises(EngineError, match=r"The cluster"):
            stylize_file(
                source, tmp_path / "a.tif", "comic", scheduler=cluster.address, progress=progress
            )
    assert not (tmp_path / "a.tif").exists()


def test_tls_without_a_certificate_is_named(cluster):
    request = EngineRequest(load_style("comic"), scheduler=cluster.address.replace("tcp", "tls"))
    with pytest.raises(EngineError, match="needs a certificate"):
        cluster_engine.ClusterEngine(request)


def test_another_version_of_dask_is_named(cluster, source, tmp_path):
    cluster.add_workers(1, preload="import distributed; distributed.__version__ = '2020.1'")
    with pytest.raises(EngineError, match=r"Dask is .* but 2020\.1 on the worker"):
        stylize_file(source, tmp_path / "a.tif", "comic", scheduler=cluster.address)


@pytest.mark.parametrize("file", ["x.safetensors", "", "../models/x.safetensors"])
def test_of_a_folder_only_the_model_travels(tmp_path, file):
    (folder := tmp_path / "models").mkdir()
    for name in ("x.safetensors", "passwords.txt", "config.json"):
        (folder / name).touch()
    upload = ModelUpload(DiffusionStyle().but(loras=[{"path": str(folder), "file": file}]))
    assert upload.files == {upload.style["loras"][0]["path"]: folder / "x.safetensors"}
    assert str(tmp_path) not in str(upload.style)


def test_the_weights_that_travel_are_those_that_are_loaded(trained_style, tmp_path):
    from geotoon.stylize.engines.diffusion.models.model_files import locate_lora, locate_networks

    pack = shutil.copytree(trained_style.parent, tmp_path / "pack")
    for folder in [pack, *(path for path in pack.rglob("*") if path.is_dir())]:
        (folder / "private.txt").touch()
    style = load_style(pack / trained_style.name)
    loaded = {*locate_networks(style, quiet).paths(), locate_lora(style.loras[0], quiet).weights}
    sent = set(ModelUpload(style).files.values())
    assert loaded <= sent
    assert all(file.parent.name == "tokenizer" and file.suffix == ".json" for file in sent - loaded)
