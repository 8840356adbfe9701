from types import SimpleNamespace

import pytest
import torch

from geotoon.benchmarks.random_models import SMALL, write_models
from geotoon.stylize.engines.diffusion import method
from geotoon.stylize.styles import load_style


@pytest.fixture(autouse=True)
def one_thread(request):
    """On small networks, threads spend longer waiting for each other than they save."""
    threads = torch.get_num_threads()
    if not request.node.get_closest_marker("slow"):
        torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True, scope="package")
def own_verdicts(tmp_path_factory):
    """The self-check keeps its verdicts in torch's cache; leave the user's alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_HOME", str(tmp_path_factory.mktemp("torch")))
        yield


@pytest.fixture
def unchecked(monkeypatch, tmp_path):
    """No device has been checked yet."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A folder of small random networks, designed like Stable Diffusion 1.5."""
    return write_models(tmp_path_factory.mktemp("models"), SMALL).parent


@pytest.fixture(scope="session")
def style(models):
    return load_style(models / "style.json").but(steps=2)


@pytest.fixture(scope="session", params=["epsilon", "v_prediction"])
def either_style(request, tmp_path_factory):
    """Networks with as many blocks as the real ones."""
    folder, design = tmp_path_factory.mktemp(request.param), SMALL._replace(layers=2)
    return load_style(write_models(folder, design, request.param)).but(steps=4)


@pytest.fixture
def seen(monkeypatch):
    """Records what goes into and comes out of each part of the method."""
    record = SimpleNamespace()

    def watch(name):
        function = getattr(method, name)

        def watched(x, *others):
            result = function(x, *others)
            setattr(record, name, (x, result))
            return result

        monkeypatch.setattr(method, name, watched)

    for name in ("invert", "sample", "cartoon"):
        watch(name)
    return record
