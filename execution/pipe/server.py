"""The worker's end of the pipes: runs each request in a thread, and answers it."""

from __future__ import annotations

import threading
import traceback
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Callable

from ...stylize.errors import Cancelled, GeoToonError
from ...stylize.progress import Report
from ...stylize.raster.pixels import Pixels
from .messages import Message, read_message, write_message

Answer = tuple[dict[str, Any], Sequence[Pixels]]
Handler = Callable[[Message, Report], Answer]

MAX_REQUESTS = 512


class Server:
    """Serves requests by kind until the input closes."""

    def __init__(self, output: IO[bytes], handlers: Mapping[str, Handler]) -> None:
        self._output, self._handlers = output, handlers
        self._writing = threading.Lock()
        self._wanted: set[int] = set()

    def serve(self, requests: IO[bytes]) -> None:
        pool = ThreadPoolExecutor(MAX_REQUESTS)
        with suppress(EOFError):
            while True:
                message = read_message(requests)
                if message.kind == "cancel":
                    self._wanted.discard(message.id)
                else:
                    self._wanted.add(message.id)
                    pool.submit(self._answer, message)

    def _answer(self, request: Message) -> None:
        def report(stage: str, fraction: float) -> None:
            if request.id not in self._wanted:
                raise Cancelled("Cancelled.")
            self._send(Message("progress", request.id, {"stage": stage, "fraction": fraction}))

        try:
            answer = Message("done", request.id, *self._handlers[request.kind](request, report))
        except GeoToonError as error:
            fault = {"error": type(error).__name__, "message": str(error)}
            answer = Message("failed", request.id, fault)
        except Exception as error:  # noqa: BLE001 - the worker's boundary: every call is answered
            traceback.print_exc()
            fault = {"error": "EngineError", "message": f"The engine failed: {error!r}"}
            answer = Message("failed", request.id, fault)
        self._wanted.discard(request.id)
        self._send(answer)

    def _send(self, message: Message) -> None:
        with self._writing:
            write_message(self._output, message)
