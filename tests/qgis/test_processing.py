import gc
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)

from geotoon.mapping.install import OWN_PYTHON
from geotoon.mapping.library import keep
from geotoon.mapping.processing import Provider
from geotoon.stylize.styles import load_style
from support.disks import open_files
from support.maps import add_raster, add_vector, marked, marker_offset, read, write
from support.pictures import SAMPLE, noise
from support.qgis_process import install_for_qgis_process
from support.scenes import FOOTPRINT, SCENE, under_cloud, with_collar


def test_stylizelayer_takes_a_file_and_an_extent(run, plain_engine, tmp_path):
    path = str(write(tmp_path / "in.tif", pixels := noise(200, 160)))
    assert np.array_equal(read(run("stylizelayer", INPUT=path)), pixels)
    with pytest.raises(QgsProcessingException, match="already exists"):
        run("stylizelayer", INPUT=path)
    part = run(
        "stylizelayer",
        INPUT=path,
        EXTENT="500010,500040,5999950,5999990 [EPSG:32633]",
        OVERWRITE=True,
    )
    assert np.array_equal(read(part), pixels[20:100, 20:80])
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("stylizelayer", INPUT=path, OUTPUT=path, OVERWRITE=True)
    gc.collect()
    assert not open_files(tmp_path)


@pytest.mark.parametrize("parameter", ["LAYERS", "CRISP"])
def test_a_listed_layer_that_cannot_be_opened_is_not_left_out(
    run, plain_engine, tmp_path, parameter
):
    extent = add_raster(write(tmp_path / "in.tif", marked())).extent()
    with pytest.raises(QgsProcessingException, match="cannot be opened"):
        run("stylizemap", EXTENT=extent, PIXEL_SIZE=1, **{parameter: [str(tmp_path / "no.shp")]})


def test_stylizemap_draws_the_visible_layers(run, project, plain_engine, tmp_path):
    ortho = add_raster(write(tmp_path / "in.tif", marked()))
    hidden = add_vector(f"{ortho.extent().asWktPolygon()}")
    project.layerTreeRoot().findLayer(hidden).setItemVisibilityChecked(False)
    result = run("stylizemap", EXTENT=ortho)
    assert (read(result).shape[1], marker_offset(result) < 0.5) == (2048, True)
    result = run("stylizemap", EXTENT=ortho, PIXEL_SIZE=1, CRISP=[hidden], OVERWRITE=True)
    assert (read(result).shape, tuple(read(result)[40, 40])) == ((80, 100, 4), (255, 0, 0, 255))


def test_the_style_is_a_name_a_saved_style_or_a_file(run, plain_engine, tmp_path):
    path = str(write(tmp_path / "in.tif", noise(9, 9)))
    (tmp_path / "s.json").write_text('{"engine": "ink", "detail": 0.1}')
    saved = keep(load_style("comic").but(name="My own", detail=0.2))
    for style, detail in ((str(tmp_path / "s.json"), 0.1), (saved.name, 0.2)):
        run("stylizelayer", INPUT=path, STYLE=style, SETTINGS='{"outline": 0}', OVERWRITE=True)
        assert (plain_engine.request.style.detail, plain_engine.request.style.outline) == (
            detail,
            0,
        )
    with pytest.raises(QgsProcessingException, match="Did you mean"):
        run("stylizelayer", INPUT=path, STYLE="comc")


def test_a_model_chains_two_runs(run, plain_engine, tmp_path):
    plain_engine.function = lambda tile: tile.pixels[..., :3] // 2
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("Twice")
    path = str(write(tmp_path / "in.tif", pixels := noise(30, 30)))
    output = QgsProcessingModelOutput("Cartoon")
    output.setChildId("b")
    output.setChildOutputName("OUTPUT")
    for name, given in (
        ("a", source.fromStaticValue(path)),
        ("b", source.fromChildOutput("a", "OUTPUT")),
    ):
        child = QgsProcessingModelChildAlgorithm("geotoon:stylizelayer")
        child.setChildId(name)
        child.addParameterSources("INPUT", [given])
        if name == "b":
            child.setModelOutputs({"Cartoon": output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    run(model, **{model.destinationParameterDefinitions()[0].name(): str(tmp_path / "twice.tif")})
    assert np.array_equal(read(tmp_path / "twice.tif")[..., :3], pixels[..., :3] // 4)


def test_qgis_process_runs_the_plugin_from_its_zip(tmp_path):
    program, environment = install_for_qgis_process(tmp_path)

    def qgis_process(*arguments):
        return subprocess.run(
            [program, *arguments], env=environment, capture_output=True, text=True
        )

    assert "The result is an RGBA GeoTIFF" in qgis_process("help", "geotoon:stylizemap").stdout
    ran = qgis_process(
        "--json", "run", "geotoon:stylizelayer", "--", f"INPUT={SAMPLE}", f"OUTPUT={tmp_path}/o.tif"
    )
    assert ran.returncode == 0, ran.stderr
    assert read(json.loads(ran.stdout)["results"]["OUTPUT"]).shape == (1035, 1249, 4)
    refused = qgis_process(
        "run", "geotoon:stylizelayer", "--", f"INPUT={SAMPLE}", f"OUTPUT={tmp_path}/o.tif"
    )
    assert (refused.returncode, "already exists" in refused.stdout + refused.stderr) == (1, True)


def test_a_member_of_a_nested_vrt_is_never_replaced(run, plain_engine, tmp_path):
    member = write(tmp_path / "member.tif", noise(40, 30))
    before, inner, outer = member.read_bytes(), str(tmp_path / "a.vrt"), str(tmp_path / "b.vrt")
    gdal.BuildVRT(inner, [str(member)])
    gdal.BuildVRT(outer, [inner])
    with pytest.raises(QgsProcessingException, match="is an input of this job"):
        run("stylizelayer", INPUT=outer, OUTPUT=str(member), OVERWRITE=True)
    assert member.read_bytes() == before


def test_models_are_not_downloaded_without_consent(run, plain_engine):
    OWN_PYTHON.set(sys.executable)
    with pytest.raises(QgsProcessingException, match=r"OpenRAIL.*DOWNLOAD_MODELS"):
        run("stylizelayer", INPUT=str(SAMPLE), STYLE="cute-cartoon")
    assert not plain_engine.tiles
    run("stylizelayer", INPUT=str(SAMPLE), STYLE="cute-cartoon", DOWNLOAD_MODELS=True)
    assert plain_engine.request.style.engine == "diffusion"


@pytest.mark.parametrize("how", ["names", "tags", "choice"])
def test_the_bands_of_a_file(run, plain_engine, tmp_path, how):
    path = str(write(tmp_path / "in.tif", SCENE[..., [2, 1, 0, 1]].astype(np.uint16)))
    dataset = gdal.Open(path, gdal.GA_Update)
    for number, role in enumerate((gdal.GCI_BlueBand, gdal.GCI_GreenBand, gdal.GCI_RedBand), 1):
        if how == "tags":
            dataset.GetRasterBand(number).SetColorInterpretation(role)
        else:
            dataset.GetRasterBand(number).SetDescription(f"B{number + (how == 'names')}")
    dataset = None
    if how == "choice":
        with pytest.raises(QgsProcessingException, match="Bands in Processing"):
            run("stylizelayer", INPUT=path)
    result = run("stylizelayer", INPUT=path, BANDS="3,2,1" if how == "choice" else "")
    assert np.array_equal(read(result)[..., :3], SCENE)


def test_cloud_and_fill_do_not_decide_the_stretch_of_a_file(run, plain_engine, tmp_path):
    pixels, clear = under_cloud(SCENE.astype(np.uint16) * 14 + 7000, 58000)
    result = read(
        run("stylizelayer", INPUT=str(write(tmp_path / "in.tif", with_collar(0, pixels))))
    )
    assert np.array_equal(result[..., 3] > 0, FOOTPRINT)
    assert np.ptp(np.percentile(result[clear & FOOTPRINT][:, 1], [5, 95])) > 100


@pytest.mark.parametrize(("value", "nodata"), [(0, "none"), (77, "77")])
def test_nodata_overrules_the_file(run, plain_engine, tmp_path, value, nodata):
    path = write(tmp_path / "in.tif", with_collar(value))
    opaque = read(run("stylizelayer", INPUT=str(path), NODATA=nodata))[..., 3] > 0
    assert np.array_equal(opaque, FOOTPRINT | (nodata == "none"))


@pytest.mark.parametrize("option", ["NBITS=1", "PHOTOMETRIC=MINISWHITE"])
def test_a_scan_is_drawn_as_a_viewer_shows_it(run, plain_engine, tmp_path, option):
    ink, one_bit = SCENE[..., 1] < 110, option == "NBITS=1"
    stored = write(tmp_path / "raw.tif", (~ink if one_bit else ink * 255).astype(np.uint8))
    path = str(tmp_path / ("scan.png" if one_bit else "scan.tif"))
    gdal.Translate(path, str(stored), creationOptions=[option])
    assert np.array_equal(read(run("stylizelayer", INPUT=path))[..., 0], ~ink * 255)


def test_the_formats_are_given_as_qgis_4_asks_for_them():
    assert Provider().supportedOutputRasterLayerFormatAndExtensions()[0] == ("GTiff", "tif")


def test_recognise_saves_classes_or_layers(run, tmp_path):
    canal = shutil.copy(SAMPLE.with_name("amsterdam.tif"), tmp_path)
    classes = gdal.Open(run("recognise", INPUT=canal))
    assert (classes.RasterXSize, classes.RasterYSize) == (1210, 718)
    assert classes.ReadRaster(1000, 550, 1, 1) + classes.ReadRaster(620, 530, 1, 1) == b"\3\1"
    package = gdal.OpenEx(run("recognise", INPUT=canal, OUTPUT=str(tmp_path / "scene.gpkg")))
    for name in ("buildings", "roads", "water", "trees", "ground"):
        assert package.GetLayerByName(name).GetFeatureCount()
    x, y = gdal.ApplyGeoTransform(classes.GetGeoTransform(), 1000, 550)
    (water := package.GetLayerByName("water")).SetSpatialFilterRect(x, y, x + 1, y + 1)
    assert water.GetFeatureCount() == 1


def test_like_reuses_what_was_measured(run, plain_engine, tmp_path):
    first = run("stylizelayer", INPUT=str(write(tmp_path / "a.tif", noise(60, 60))))
    dark = str(write(tmp_path / "b.tif", noise(60, 60) // np.array([4, 4, 4, 1], np.uint8)))
    run("stylizelayer", INPUT=dark, LIKE=first, OUTPUT=str(tmp_path / "2.tif"))
    assert plain_engine.tiles[0].tone == plain_engine.tiles[1].tone
    with pytest.raises(QgsProcessingException, match="not a cartoon"):
        run("stylizelayer", INPUT=dark, LIKE=dark, OUTPUT=str(tmp_path / "3.tif"))


def test_a_coarse_view_is_recognised_on_the_layers_finer_pixels(run, tmp_path, monkeypatch):
    from geotoon.mapping.jobs import job_queue
    from geotoon.stylize.pipeline.understanding import ODDS

    seen, real = [], job_queue.open_engine

    def spying(request, report):
        paint = (engine := real(request, report)).paint
        engine.paint = lambda tile, report: seen.append(tile) or paint(tile, report)
        return engine

    monkeypatch.setattr(job_queue, "open_engine", spying)
    ODDS.clear()
    run("stylizelayer", INPUT=str(write(tmp_path / "in.tif", noise(300, 300))), PIXEL_SIZE=1.5)
    recognised = next(tile for tile in seen if not tile.guides)
    # Enlarged from the view's pixels, neighbours would be alike.
    steps = np.diff(recognised.pixels[-60:-10, -60:-10, 1].astype(int))
    assert recognised.ground.metres == pytest.approx(1.2, abs=0.01)
    assert steps.std() > 1.15 * steps.cumsum(1).std(1).mean()
