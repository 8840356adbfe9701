"""Training, the torch engine, and the command that joins everything."""

import sys
import time

import numpy as np
import pytest
from skimage.metrics import structural_similarity

from geotoon.api import stylize_array
from geotoon.cli.main import main
from geotoon.execution.pipe.process import WorkerProcess
from geotoon.files import read_picture
from geotoon.stylize.baking.student_scores import score
from geotoon.stylize.baking.teacher import Pair
from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.errors import Cancelled, EngineError
from geotoon.stylize.styles import BakedStyle
from geotoon.tests.baked.helpers import assert_same_but_for_rounding, write_baked_style
from support.pictures import SAMPLE, noise

torch = pytest.importorskip("torch")

from geotoon.stylize.engines.baked.training import TorchBakedEngine, train, trainer  # noqa: E402
from geotoon.stylize.engines.baked.training.loss import loss  # noqa: E402

NEEDS_GPU = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU"),
]
GPU = pytest.param("cuda", marks=NEEDS_GPU)
UNSEEN = [
    "namie_commercial.tif",
    "fuji_carpark_forest.tif",
    "brighton_park_nadir.jpg",
    "naip_moab_desert.tif",
]


def outlined(pixels):
    """A plain teacher: warmer colours, and black where a pixel is darker than those around it."""
    grey = pixels[..., :3].mean(-1)
    around = sum(np.roll(grey, step, axis) for step in (-2, 2) for axis in (0, 1)) / 4
    ink = np.clip((around - grey - 6) / 6, 0, 1)[..., None]
    return (pixels[..., :3] * (1, 0.9, 0.7) * (1 - ink)).astype(np.uint8)


def options(steps, device="cpu", seconds=3600):
    return {"device": device, "until": time.time() + seconds, "steps": steps}


@pytest.fixture(scope="module")
def photo():
    return read_picture(SAMPLE)


@pytest.fixture(scope="module")
def pictures(photo):
    return [photo[:256, :256, :3], outlined(photo[:256, :256])]


@pytest.mark.parametrize("size", [(1, 1), (7, 90), (300, 45)])
def test_torch_and_numpy_agree(baked_style, size):
    pixels = noise(*size)
    pixels[20:30, 3:50] = 0
    pixels.flags.writeable = False
    ours, theirs = BakedEngine(baked_style), TorchBakedEngine(baked_style, "cpu")
    assert_same_but_for_rounding(ours.paint(Tile(pixels)), theirs.paint(Tile(pixels)))
    assert (ours.info.layout, ours.info.fingerprint) == (
        theirs.info.layout,
        theirs.info.fingerprint,
    )


@pytest.mark.parametrize("device", [GPU])
def test_a_gpu_agrees_within_half_precision(baked_style, device):
    tile = Tile(noise(300, 200))
    drawn = TorchBakedEngine(baked_style, device).paint(tile).astype(int)
    assert np.abs(drawn - BakedEngine(baked_style).paint(tile)).max() <= 2


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_the_student_learns_crisp_lines_that_hold_on_other_ground(
    photo, pictures, tmp_path, device
):
    facts, (file,) = train(pictures, options(200, device))
    (weights := tmp_path / "learnt.safetensors").write_bytes(file.tobytes())
    unseen = Pair(photo[256:512, 256:512], outlined(photo[256:512, 256:512]))
    drawn = BakedEngine(BakedStyle(weights=str(weights))).paint(Tile(unseen.source))
    learnt, copied = score([unseen], [drawn]), score([unseen], [unseen.source[..., :3]])
    assert facts["steps"] == 200
    assert copied.ssim < 0.6 < 0.85 < learnt.ssim
    assert learnt.sharpness == pytest.approx(1, abs=0.15)


def test_a_crisp_line_a_pixel_off_beats_a_smear():
    lines = torch.ones(3, 1, 3, 16, 16)
    for index in range(3):
        lines[index, ..., 2 + index : 4 + index] = -1

    def expected(student):
        return sum(loss(student, teacher) for teacher in lines)

    assert expected(lines[1]) < expected(lines.mean(0))


def test_training_can_be_cancelled(pictures):
    def report(stage, fraction):
        if fraction > 0.001:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        train(pictures, options(1000), report)


def test_time_too_short_to_train_is_an_error(pictures):
    with pytest.raises(EngineError, match=r"too short.*0 steps"):
        train(pictures, options(1000, seconds=-1))


def test_a_full_device_is_explained(baked_style, pictures, monkeypatch):
    def full(*arguments, **keywords):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.nn.functional, "conv2d", full)
    with pytest.raises(EngineError, match="too little free memory on cpu"):
        train(pictures, options(1))
    with pytest.raises(EngineError, match="too little free memory on cpu"):
        TorchBakedEngine(baked_style, "cpu").paint(Tile(noise(8, 8)))


def test_a_worker_trains_over_its_pipe(pictures):
    worker = WorkerProcess(sys.executable)
    try:
        answer = worker.call("train", options(2), pictures)
    finally:
        worker.stop()
    facts, (file,) = train(pictures, options(2))
    assert (answer.data, answer.arrays[0].shape) == (facts, file.shape)


def test_the_command_bakes_a_style_that_draws(photo, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(trainer, "MOST_STEPS", 5)
    monkeypatch.setattr("geotoon.stylize.baking.samples.MOST_TILES", 4)
    monkeypatch.chdir(tmp_path)
    assert main(["bake", str(SAMPLE), "--style", "comic", "--output", "new/mine.json"]) == 0
    assert "SSIM to the teacher 0." in capsys.readouterr().out
    assert not np.array_equal(stylize_array(photo[:99, :99], "new/mine.json"), photo[:99, :99])


def test_the_command_never_replaces_the_teachers_file(tmp_path, capsys):
    style = str(write_baked_style(tmp_path / "mine.json"))
    assert main(["bake", str(SAMPLE), "--style", style, "--output", style, "--overwrite"]) == 1
    assert "mine.json is an input" in capsys.readouterr().err


@pytest.mark.slow
def test_a_baked_style_follows_its_teacher_on_scenes_it_has_not_seen(data, trained_style, tmp_path):
    baked, ortho = tmp_path / "baked.json", data / "ortho"
    arguments = [ortho / "kumamoto_farmland.tif", "--style", trained_style, "--output", baked]
    assert main(["bake", *map(str, arguments)]) == 0
    for name in UNSEEN:
        scene = read_picture(ortho / name)[:1024, :1536]
        teacher = stylize_array(scene, trained_style)[..., :3]
        for label, picture in ("source", scene), ("student", stylize_array(scene, baked)):
            ssim = structural_similarity(teacher, picture[..., :3], channel_axis=2)
            sharpness = score([Pair(scene, teacher)], [picture[..., :3]]).sharpness
            print(f"{name}, {label}: SSIM {ssim:.3f}, edge sharpness {sharpness:.0%}")
        assert ssim >= 0.85
        assert sharpness == pytest.approx(1, abs=0.15)
