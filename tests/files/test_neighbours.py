"""A job replaces no input, deletes only what it made, and takes nothing from old sidecars."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import rasterio
from PIL import Image

from geotoon.api import stylize_file
from geotoon.stylize.errors import OutputError
from geotoon.stylize.pipeline import windows_files
from geotoon.stylize.pipeline.destination import Destination, check_output, free_name, is_unfinished
from geotoon.stylize.pipeline.sidecars import Sidecars
from geotoon.stylize.styles import DiffusionStyle, load_style
from support.pictures import Plain, noise
from support.rasters import PLACE, write

PIXELS = noise(40, 30)[..., :3]
ELSEWHERE = "2\n0\n0\n-2\n1001\n1999\n"


@pytest.fixture
def ortho(tmp_path):
    return write(tmp_path / "in.tif", PIXELS)


@pytest.fixture
def photo(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def transform(path):
    with rasterio.open(path) as dataset:
        return dataset.transform


@pytest.mark.parametrize(
    ("theirs", "world", "ours"),
    [("a.jpeg", "a.jgw", "a.jpg"), ("a.png", "a.wld", "a.jpg"), ("a.tiff", "a.TFW", "a.tif")],
)
@pytest.mark.parametrize("source", ["ortho", "photo"])
def test_a_namesakes_world_file_stays_and_does_not_place_the_result(
    request, tmp_path, source, theirs, world, ours
):
    Image.fromarray(PIXELS).save(tmp_path / theirs)
    (tmp_path / world).write_text(ELSEWHERE)
    source = request.getfixturevalue(source)
    for _ in range(2):
        result = stylize_file(source, tmp_path / ours, overwrite=True)
        assert (tmp_path / world).read_text() == ELSEWHERE
        assert transform(result.path) == transform(source)


@pytest.mark.parametrize("name", ["o.tfw", "o.wld", "O.TFW", "o.tifw"])
def test_an_orphaned_world_file_is_set_aside(photo, tmp_path, name):
    (tmp_path / name).write_text(ELSEWHERE)
    assert transform(stylize_file(photo, tmp_path / "o.tif").path).is_identity
    assert (tmp_path / f"{name}.old").read_text() == ELSEWHERE


@pytest.mark.parametrize("name", ["o.tif.OVR", "o.tif.ovr", "o.tif.Msk"])
@pytest.mark.parametrize("replacing", [False, True])
def test_old_overviews_and_masks_do_not_attach(ortho, tmp_path, name, replacing):
    write(tmp_path / name, noise(20, 15))
    if replacing:
        write(tmp_path / "o.tif", PIXELS)
    with rasterio.open(stylize_file(ortho, tmp_path / "o.tif", overwrite=True).path) as result:
        assert (result.overviews(1), len(result.files)) == ([], 1)


@pytest.mark.parametrize("name", ["İzmir.tif", "ΒΟΛΟΣ.tif"])
def test_sidecars_are_found_whatever_lower_case_does_to_a_name(tmp_path, name):
    (overviews := tmp_path / f"{name}.ovr").touch()
    assert Sidecars(tmp_path / name).stale == [overviews]


def test_the_world_file_gives_the_sources_place(ortho, tmp_path):
    stylize_file(ortho, tmp_path / "o.png")
    (tmp_path / "o.png.aux.xml").unlink()
    assert transform(tmp_path / "o.png") == PLACE["transform"]


def test_a_users_files_in_the_work_folder_stay(ortho, tmp_path):
    mine = [tmp_path / "o.tif.unfinished" / name for name in ("notes.txt", "draft/o.tif")]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    assert free_name(tmp_path / "o.tif") == tmp_path / "o.tif"
    stylize_file(ortho, tmp_path / "o.tif")
    assert {file for file in mine[0].parent.rglob("*") if file.is_file()} == set(mine)


def test_a_name_as_long_as_the_disk_allows(ortho, tmp_path):
    assert stylize_file(ortho, tmp_path / ("é" * 123 + ".tif")).path.exists()


@pytest.mark.parametrize("name", ["scheme:x.tif", "scheme://folder/x.tif"])
def test_an_output_named_like_a_url_is_drafted_at_a_local_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    destination = Destination(Path(name), overwrite=False)
    assert destination.draft.is_relative_to(tmp_path)
    destination.discard()


def test_an_output_in_a_virtual_file_system_is_refused():
    with pytest.raises(OutputError, match="local file"):
        check_output(Path("/vsimem/x.tif"), overwrite=True)


@pytest.mark.parametrize("file", ["/home/ada/x.bin", "C:\\Users\\ada\\x.bin", "../ada/x.bin"])
def test_a_models_file_names_no_folder_in_a_result(file):
    style = DiffusionStyle().but(loras=[{"path": "/models", "file": file}])
    shared = style.to_dict_without_folders()
    assert shared["loras"][0]["file"] == "x.bin"
    assert "ada" not in json.dumps(shared)


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_store_that_a_virus_scanner_holds_is_no_unfinished_job(
    ortho, tmp_path, monkeypatch, refusals
):
    unlink, left = Path.unlink, [None] * refusals

    def held(path, **options):
        if path.name == "tiles.sqlite" and left:
            raise PermissionError(13, left.pop())
        unlink(path, **options)

    monkeypatch.setattr(windows_files, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(Path, "unlink", held)
    output = stylize_file(ortho, tmp_path / "o.tif").path
    assert not is_unfinished(output)
    assert (tmp_path / "o.tif.unfinished").exists() == (refusals == 99)


@pytest.mark.parametrize(
    ("path", "extended"),
    [
        (r"C:\a\..\b", r"\\?\C:\b"),
        (r"\\server\share\b", r"\\?\UNC\server\share\b"),
        (r"\\?\C:\b", r"\\?\C:\b"),
    ],
)
def test_windows_paths_lose_their_limit(path, extended):
    assert windows_files.extended_path(path) == extended


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
@pytest.mark.parametrize("latitude", [0, 60])
def test_the_disk_check_covers_the_job(tmp_path, monkeypatch, suffix, latitude):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-6, 0, 10, 0, -1e-6, latitude)}
    source = write(tmp_path / "in.tif", noise(1536, 1024)[..., :3], place=place)
    (folder := tmp_path / "out").mkdir()
    used = [0]

    def measure(*_):
        used.append(sum(file.stat().st_size for file in folder.rglob("*")))

    monkeypatch.setattr("geotoon.api.open_engine", Plain().open)
    monkeypatch.setattr("geotoon.files.sink.delete", lambda file: (measure(), file.unlink()))
    style = load_style("comic").but(boldness=1)
    stylize_file(source, folder / f"o{suffix}", style, progress=measure)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=max(used)))
    with pytest.raises(OutputError, match="This job needs"):
        stylize_file(source, folder / f"again{suffix}", style)
