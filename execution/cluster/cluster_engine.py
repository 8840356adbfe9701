"""An engine whose tiles are painted by the workers of a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from distributed import Client, KilledWorker, Security

from ...stylize.engines.contract import EngineRequest, Tile
from ...stylize.errors import EngineError
from ...stylize.progress import Report, quiet
from ...stylize.raster.pixels import Pixels
from . import tasks
from .roster import Roster, finishes_soon

CONNECT_SECONDS = 10


class ClusterEngine:
    """The job loop bounds the tiles in flight by `info.lanes`; Dask redoes those that are lost."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        self._address = request.scheduler
        report("Connecting to the cluster", 0.0)
        with self._faults(), ExitStack() as unless_ready:
            _check_certificate(self._address)
            self._client = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
            unless_ready.callback(self._client.close)
            self._roster = Roster(self._client, request)
            self._roster.workers(report)
            unless_ready.pop_all()
        infos = list(self._roster.admitted.values())
        devices = "; ".join(sorted({info.device for info in infos}))
        self.info = replace(
            infos[0],
            lanes=sum(info.lanes for info in infos),
            device=f"a cluster of {len(infos)} ({devices})",
        )

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        with self._faults():
            while True:
                workers = self._roster.workers(report)
                future = self._client.submit(
                    tasks.paint, self._roster.request, tile, workers=workers, pure=False
                )
                # Dask would wait for ever if all of those were lost and others took their place.
                while not finishes_soon(future) and set(workers) & set(
                    self._roster.workers(report)
                ):
                    report("Drawing", 0.0)
                if future.done():
                    return future.result()
                future.cancel()

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError, CancelledError, KilledWorker) as error:
            raise EngineError(
                f"The cluster at {self._address} failed ({error}); check that its scheduler and "
                "workers are running, then run the job again to continue."
            ) from error


def _check_certificate(address: str) -> None:
    """Without one, Dask raises a `TypeError` and then hangs for 20 seconds."""
    if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
        raise EngineError(
            f"The cluster at {address} needs a certificate, and Dask has none on this computer; "
            "name it and its authority in ~/.config/dask/tls.yaml."
        )
