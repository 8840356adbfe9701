"""The parent's end of a worker process: starts it, calls it, and notices when it fails."""

from __future__ import annotations

import itertools
import queue
import subprocess  # nosec B404
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from ...stylize import errors
from ...stylize.errors import Cancelled, EngineError, GeoToonError
from ...stylize.progress import Report, quiet
from ...stylize.raster.pixels import Pixels
from .messages import Message, read_message, write_message

SCRIPT = Path(__file__).parents[1] / "worker.py"
NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)

POLL_SECONDS = 0.1
HUNG_SECONDS = 900.0
"""A worker this silent is hung. One step of the full model on an old CPU takes minutes."""
ASLEEP_SECONDS = 30.0
"""A longer gap between two polls means that the computer slept, which Windows counts as time."""
CANCEL_SECONDS = 5.0
"""A worker that takes longer to drop cancelled work is stopped, and the next job starts anew."""


class WorkerProcess:
    """A running worker. It exits when its input closes, and so never outlives its parent."""

    def __init__(self, python: Path | str, environment: Mapping[str, str] | None = None) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(  # nosec B603
                [str(python), "-I", str(SCRIPT)],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment,
                creationflags=NO_CONSOLE,
            )
        except OSError as error:
            raise EngineError(
                f"Cannot start the worker with {python}: {error.strerror}."
            ) from error
        self.pid = self._process.pid
        self._ids = itertools.count(1)
        self._outbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._inboxes: dict[int, queue.SimpleQueue[Message]] = {}
        self._log: deque[bytes] = deque(maxlen=20)
        self._heard = self._polled = time.monotonic()
        # Threads do all the waiting on pipes, so a stuck worker never blocks a caller.
        self._threads = [
            threading.Thread(target=work, daemon=True)
            for work in (self._send, self._receive, self._keep_log)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ready(self, report: Report = quiet) -> bool:
        """Wait until cancelled work has been dropped, and tell whether the worker survived."""
        while self._inboxes and self.alive:
            report("Waiting for the engine", 0.0)
            time.sleep(POLL_SECONDS)
        return self.alive

    def call(
        self,
        kind: str,
        data: dict[str, Any] | None = None,
        pictures: Sequence[Pixels] = (),
        report: Report = quiet,
    ) -> Message:
        """Send a request and wait for its answer, passing progress on. Safe from any thread."""
        number = next(self._ids)
        inbox = self._inboxes[number] = queue.SimpleQueue()
        self._heard = self._polled = time.monotonic()
        self._outbox.put(Message(kind, number, data or {}, pictures))
        try:
            answer = self._await(inbox, report)
        except Cancelled:
            self._outbox.put(Message("cancel", number))
            timer = threading.Timer(CANCEL_SECONDS, self._stop_if_busy, [number])
            timer.daemon = True
            timer.start()
            raise
        if answer.kind == "failed":
            fault = getattr(errors, answer.data["error"], GeoToonError)
            raise fault(answer.data["message"])
        return answer

    def stop(self) -> None:
        """End the process at once. It holds nothing that could be lost."""
        self._process.kill()
        self._process.wait()
        self._outbox.put(None)

    def _await(self, inbox: queue.SimpleQueue[Message], report: Report) -> Message:
        stage, fraction = "Starting the engine", 0.0
        while True:
            report(stage, fraction)
            listening = self._threads[1].is_alive()
            try:
                message = inbox.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self._check_health(listening)
                continue
            if message.kind != "progress":
                return message
            stage, fraction = message.data["stage"], message.data["fraction"]

    def _check_health(self, listening: bool) -> None:
        now = time.monotonic()
        if now - self._polled > ASLEEP_SECONDS:
            self._heard = now
        self._polled = now
        if listening and now - self._heard < HUNG_SECONDS:
            return
        self.stop()
        self._threads[2].join(1)
        last_words = b"".join(self._log).decode(errors="replace").strip().rpartition("\n")[2]
        fault = "stopped answering" if listening else f"died (code {self._process.returncode})"
        raise EngineError(
            f"The engine's worker {fault}; run the job again to continue, and repair the engine "
            f"if this recurs. {last_words}".strip()
        )

    def _stop_if_busy(self, number: int) -> None:
        if number in self._inboxes:
            self.stop()

    def _send(self) -> None:
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as stream:
            while (message := self._outbox.get()) is not None:
                write_message(stream, message)

    def _receive(self) -> None:
        with suppress(EOFError, EngineError), cast(IO[bytes], self._process.stdout) as stream:
            while True:
                message = read_message(stream)
                self._heard = time.monotonic()
                take = self._inboxes.get if message.kind == "progress" else self._inboxes.pop
                if (inbox := take(message.id, None)) is not None:
                    inbox.put(message)

    def _keep_log(self) -> None:
        with cast(IO[bytes], self._process.stderr) as stream:
            self._log.extend(stream)
