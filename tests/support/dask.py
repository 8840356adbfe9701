"""Dask's own commands, listening on loopback only."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

from distributed import Client


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.scratch, file = folder / "scratch", folder / "scheduler.json"
        self.scratch.mkdir()
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.stat().st_size):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self._count = 0

    def start_worker(self, preload=None):
        self._count += 1
        extra = ["--preload", preload] if preload else []
        return self._start("worker", self.address, "--no-nanny", "--nthreads", "2", *extra)

    def add_workers(self, count, preload=None):
        workers = [self.start_worker(preload) for _ in range(count)]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(self._count, timeout=90)
        return workers

    def _start(self, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = self.enter_context(
            subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *loopback],
                env={**os.environ, "TMPDIR": str(self.scratch)},
            )
        )
        self.callback(process.kill)
        return process
