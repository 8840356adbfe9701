"""A loopback server, a pretend uv and a pretend worker for the installer."""

import hashlib
import json
import os
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from geotoon.mapping.install import download, home, host
from geotoon.mapping.install.machine import CUDA_13, Machine

# A script's first line cannot hold the spaces that the checkout's path may have.
PYTHON = os.path.realpath(sys.executable)
LINUX = Machine("linux-x86_64")
WITH_GPU = Machine("linux-x86_64", CUDA_13, "RTX 4080")

UV = """
import json, os, pathlib, shutil, sys, time
stage = pathlib.Path(os.environ["STAGE"])
with (stage / "calls").open("a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
if sys.argv[1] == "venv":
    os.makedirs(sys.argv[-1] + "/bin", exist_ok=True)
    shutil.copy(stage / "python", sys.argv[-1] + "/bin/python")
    sys.exit()
os.makedirs(os.environ["UV_CACHE_DIR"], exist_ok=True)
(stage / "pid").write_text(str(os.getpid()))
pathlib.Path(os.environ["UV_CACHE_DIR"], "wheel").write_bytes(bytes(1000))
while (stage / "stall").exists():
    time.sleep(0.02)
if (stage / "fail").exists():
    os.write(2, b"Resolved 9 packages\\nerror: Failed to fetch \\xff\\xfe torch\\n")
    sys.exit(2)
"""

WORKER = """
import os, sys
sys.path[:0] = os.environ["WORKER_PATH"].split(os.pathsep)
from geotoon.stylize.errors import ModelError
from geotoon.execution.pipe.server import Server
def describe(message, report):
    found = {"torch": "2.13.0+cpu", "cuda_build": None, "cuda_problem": "a CPU build"}
    return {**found, "device": "cpu, float32", "gpus": []}, []
def open_(message, report):
    if os.path.exists(os.environ["STAGE"] + "/offline"):
        raise ModelError("Cannot download <b>it</b>.")
    os.makedirs(os.environ["HF_HUB_CACHE"], exist_ok=True)
    return {"layout": {}}, []
Server(sys.stdout.buffer, {"describe": describe, "open": open_}).serve(sys.stdin.buffer)
"""


def script(path, text, interpreter=PYTHON):
    path.write_text(f"#!{interpreter}\n{text}")
    path.chmod(0o755)
    return path


@contextmanager
def staged(tmp_path, monkeypatch):
    """Serves the pretend uv. Each entry of `answers` spoils one response."""
    program, answers, requests = script(tmp_path / "uv", UV), [], []
    with zipfile.ZipFile(tmp_path / "uv.zip", "w") as archive:
        archive.write(program, "uv.exe")
    with tarfile.open(tmp_path / "uv.gz", "w:gz") as archive:
        archive.add(program, "uv-some-platform/uv")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/moved"):
                self.send_response(302)
                self.send_header("Location", f"/moved{self.path}")
                self.end_headers()
                return
            body = (tmp_path / ("uv.zip" if ".zip" in self.path else "uv.gz")).read_bytes()
            if self.path.endswith(".sha256"):
                sent = f"{hashlib.sha256(body).hexdigest()} *uv".encode()
                promised = len(sent)
            else:
                requests.append(self.path)
                sent, promised = (answers.pop(0) if answers else lambda b: (b, len(b)))(body)
            self.send_response(200)
            self.send_header("Content-Length", str(promised))
            self.send_header("Cache-Control", "max-age=3600")
            self.end_headers()
            self.wfile.write(sent)

    # Qt may open a connection that it never uses, on which a single thread would wait for ever.
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(download, "RELEASE", f"http://127.0.0.1:{server.server_port}")
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(f for f in folders if not Path(f, "uv").exists()))
    monkeypatch.setenv("STAGE", str(tmp_path))
    monkeypatch.setenv("WORKER_PATH", os.pathsep.join(sys.path))
    monkeypatch.delenv("UV_FIND_LINKS", raising=False)
    folder = tmp_path / "Mes données 地図"
    yield SimpleNamespace(
        folder=str(folder),
        home=home.Home(folder),
        python=script(tmp_path / "python", WORKER),
        answers=answers,
        requests=requests,
        calls=lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()],
    )
    host.HOST.stop()
    server.shutdown()
    server.server_close()
