"""The networks have random weights in a local folder, so this shows the wiring, not the values."""

import sys

import pytest
from PIL import Image

from geotoon.scores import evaluate, learned
from geotoon.scores.learned import ClipSimilarity
from geotoon.stylize.errors import ModelError
from support.pictures import noise

torch = pytest.importorskip("torch")


@pytest.fixture
def clip_folder(tmp_path):
    transformers = pytest.importorskip("transformers")
    torch.manual_seed(0)
    tiny = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    tiny["num_attention_heads"] = 2
    config = transformers.CLIPConfig(text_config=tiny, vision_config=tiny, projection_dim=16)
    transformers.CLIPModel(config).save_pretrained(tmp_path / "clip")
    transformers.CLIPImageProcessorPil().save_pretrained(tmp_path / "clip")
    return str(tmp_path / "clip")


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    """Torch's cache of downloads, empty and private."""
    pytest.importorskip("torchmetrics")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    torch.manual_seed(0)
    folder = tmp_path / "hub" / "checkpoints"
    folder.mkdir(parents=True)
    return folder


def value(kind, *pairs):
    measure = learned.load(kind)
    for source, result in pairs:
        measure.add(source[..., :3], result[..., :3], 1.0)
    return measure.value()


def test_clip_similarity_is_one_only_for_the_same_picture(
    clip_folder, town, tmp_path, no_models, monkeypatch
):
    monkeypatch.setattr(learned, "ClipSimilarity", ClipSimilarity)
    same, other = tmp_path / "a.png", tmp_path / "b.png"
    Image.fromarray(town).save(same)
    Image.fromarray(noise(640, 480)).save(other)
    assert evaluate(same, same, clip_folder)["clip_similarity"].value == pytest.approx(1)
    assert evaluate(same, other, clip_folder)["clip_similarity"].value < 0.999


def test_a_folder_without_a_model_is_reported(tmp_path):
    with pytest.raises(ModelError, match=r"cannot be loaded|extra"):
        learned.load(lambda: ClipSimilarity(str(tmp_path)))


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchmetrics.image.lpip", None)
    with pytest.raises(ModelError, match='extra "scores"'):
        learned.load(learned.Lpips)


def test_lpips_is_zero_only_for_the_same_picture(checkpoints, town):
    models = pytest.importorskip("torchvision.models")
    name = models.AlexNet_Weights.IMAGENET1K_V1.url.rpartition("/")[2]
    torch.save(models.alexnet().state_dict(), checkpoints / name)
    assert value(learned.Lpips, (town, town)) == 0
    assert value(learned.Lpips, (town, noise(640, 480))) > 0


@pytest.mark.slow
def test_fid_grows_with_the_difference_between_sets(checkpoints, town):
    inception = pytest.importorskip("torch_fidelity.feature_extractor_inceptionv3")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inception, "load_state_dict_from_url", lambda *a, **k: {})
        patch.setattr(torch.nn.Module, "load_state_dict", lambda *a, **k: None)
        network = inception.FeatureExtractorInceptionV3("inception", ["2048"])
    for weight in network.parameters():
        if weight.ndim == 4:
            torch.nn.init.kaiming_normal_(weight)
    name = inception.URL_INCEPTION_V3.rpartition("/")[2]
    torch.save(network.state_dict(), checkpoints / name)
    parts = [town[:, x : x + 200] for x in (0, 200, 400)]
    same = value(learned.Fid, *zip(parts, parts))
    assert value(learned.Fid, *((part, noise(200, 480)) for part in parts)) > abs(same) + 1
    with pytest.raises(ModelError, match="at least two"):
        value(learned.Fid, (town, town))
