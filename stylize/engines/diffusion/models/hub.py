"""Fetches single files from the Hugging Face hub into its usual cache."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from ....errors import ModelError
from ....hub.timeouts import limit_hub_timeouts
from ....progress import Report
from ....styles.diffusion import Model
from .checkpoints import check_whole


class HubRepository:
    """One revision of a repository. What is in the cache is used without asking the network."""

    def __init__(self, model: Model, report: Report) -> None:
        self.name, self._revision, self._report = model.path, model.revision, report
        limit_hub_timeouts()

    def find(self, *names: str) -> Path | None:
        """Return the first of these files that is cached, or else the first that the hub has."""
        with self._explained():
            known = {name: self._cached(name) for name in names}
            for path in known.values():
                if isinstance(path, str):
                    return Path(path)
            # The cache also remembers the files that do not exist; None means never asked.
            downloads = (self._download(name) for name in names if known[name] is None)
            return next(filter(None, downloads), None)

    def names(self) -> list[str]:
        """The files at the top level: the cached ones if they include weights, or else all."""
        with self._explained():
            folder = Path(constants.HF_HUB_CACHE, "models--" + self.name.replace("/", "--"))
            seen = {path.name for path in folder.glob("snapshots/*/*.safetensors")}
            cached = [name for name in seen if isinstance(self._cached(name), str)]
            if cached:
                return cached
            names = hub.list_repo_files(self.name, revision=self._revision)
            return [name for name in names if "/" not in name]

    def _cached(self, name: str) -> object:
        return hub.try_to_load_from_cache(self.name, name, revision=self._revision)

    def _download(self, name: str) -> Path | None:
        stage = f"Downloading {self.name}/{name}"
        self._report(stage, 0)
        bar = _reporting_bar(stage, self._report)
        try:
            with _plain_http():
                path = hub.hf_hub_download(self.name, name, revision=self._revision, tqdm_class=bar)
        except errors.RemoteEntryNotFoundError:
            return None
        return _kept_if_whole(Path(path), f"{self.name}/{name}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except errors.GatedRepoError as error:
            raise ModelError(
                f"{self.name} is gated. Accept its terms on the Hugging Face hub, and set HF_TOKEN."
            ) from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise ModelError(
                f'"{self.name}" is neither a path that exists nor a public model on the Hugging '
                "Face hub. Check the spelling; for a private model, set HF_TOKEN."
            ) from error
        except errors.RevisionNotFoundError as error:
            raise ModelError(f'{self.name} has no revision "{self._revision}".') from error
        except (OSError, errors.HTTPError, ValueError) as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"Cannot download {self.name}: {cause}. Check the connection and the free space "
                f"in {constants.HF_HUB_CACHE}, then try again; finished files are kept."
            ) from error


def _kept_if_whole(path: Path, name: str) -> Path:
    """A proxy can answer with nothing, or a login page, and the cache would keep it for ever."""
    try:
        check_whole(path)
    except ModelError as error:
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        raise ModelError(
            f"The download of {name} arrived empty or damaged, and was discarded. Try again."
        ) from error
    return path


def _reporting_bar(stage: str, report: Report) -> type[Any]:
    """The hub client tells its progress only to a tqdm class."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            report(stage, min(self.n / self.total, 1) if self.total else 0)

    return Bar


@contextmanager
def _plain_http() -> Iterator[None]:
    """Xet transfers run in native threads, out of reach of the `Cancelled` that stops a job."""
    before, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = before
