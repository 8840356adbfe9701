"""A loopback server that speaks enough of the hub's protocol for its real client."""

import hashlib
import json
import re
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import torch
from safetensors.torch import load_file, save_file

from geotoon.tests.diffusion import checkpoint_layouts as layouts

NEWEST = "a" * 40
BASE = "stable-diffusion-v1-5/stable-diffusion-v1-5"
TILE = "lllyasviel/control_v11f1e_sd15_tile"
FEW_STEPS = "ByteDance/Hyper-SD"
FILM = "nitrosocke/Ghibli-Diffusion"
REVISIONS = {
    BASE: "451f4fe16113bff5a5d2269ed5ad43b0592e9a14",
    TILE: "3f877705c37010b7221c3d10743307d6b5b6efac",
    FEW_STEPS: "bc08d970a87c74c71209491d64e3525845698863",
}
BASE_FILES = [
    "model_index.json",
    "scheduler/scheduler_config.json",
    "text_encoder/config.json",
    "text_encoder/model.fp16.safetensors",
    "tokenizer/merges.txt",
    "tokenizer/special_tokens_map.json",
    "tokenizer/tokenizer_config.json",
    "tokenizer/vocab.json",
    "unet/config.json",
    "unet/diffusion_pytorch_model.fp16.safetensors",
    "vae/config.json",
    "vae/diffusion_pytorch_model.fp16.safetensors",
]
LORAS = {
    "artificialguybr/studioghibli-redmond-1-5v-studio-ghibli-lora-for-liberteredmond-sd-1-5": (
        "StudioGhibliRedmond-15V-LiberteRedmond-StdGBRedmAF-StudioGhibli.safetensors"
    ),
    "artificialguybr/cutecartoon-redmond-1-5v-cute-cartoon-lora-for-liberteredmond-sd-1-5": (
        "CuteCartoon15V-LiberteRedmodModel-Cartoon-CuteCartoonAF.safetensors"
    ),
    FEW_STEPS: "Hyper-SD15-4steps-lora.safetensors",
}


def published(models, scratch):
    """Random models under the names of the published ones, with their older keys and formats."""
    base = {name: models / "base" / name for name in BASE_FILES}
    for name, words, prefix in (
        ("vae/diffusion_pytorch_model.fp16.safetensors", layouts.OLD_VAE_WORDS, ""),
        ("text_encoder/model.fp16.safetensors", {}, "text_model."),
    ):
        weights = layouts.renamed(layouts.weights_in(base[name].parent), words, prefix)
        if prefix:
            weights[f"{prefix}embeddings.position_ids"] = torch.arange(77)[None]
        base[name] = scratch / base[name].name
        save_file(weights, base[name])
    weights = layouts.weights_in(models / "controlnet")
    torch.save({key: w.float() for key, w in weights.items()}, scratch / "tile.bin")
    tile = {
        "config.json": models / "controlnet/config.json",
        "diffusion_pytorch_model.bin": scratch / "tile.bin",
    }
    loras = {name: {file: models / "lora.safetensors"} for name, file in LORAS.items()}
    film = {name: path for name, path in base.items() if "fp16" not in name}
    for name in base.keys() - film.keys():
        old = name.replace("fp16.safetensors", "bin").replace("/model.", "/pytorch_model.")
        film[old] = scratch / old.replace("/", "-")
        torch.save(load_file(base[name]), film[old])
    return {BASE: base, TILE: tile, FILM: film, **loras}


class Hub(ThreadingHTTPServer):
    """Serves `repositories`, which maps ids to file names to paths."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.requests, self.sent = {}, [], []
        self.cut_off = self.gated = self.down = False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(?:resolve|tree)/([^/]+)/?(.*)", path)
        repository, revision, name = found.groups() if found else (None, None, None)
        files, commit = hub.repositories.get(repository), REVISIONS.get(repository, NEWEST)
        if hub.down:
            self.close_connection = True
        elif files is None or hub.gated:
            self.answer(401, error="GatedRepo" if hub.gated else "RepoNotFound")
        elif revision != REVISIONS.get(repository, "main") and revision != commit:
            self.answer(404, error="RevisionNotFound")
        elif not name:
            listing = [{"type": "file", "path": file, "size": 1, "oid": NEWEST} for file in files]
            body = json.dumps(listing).encode()
            self.answer(200, size=len(body))
            self.wfile.write(body)
        elif name not in files:
            self.answer(404, commit, error="EntryNotFound")
        else:
            self.send_file(files[name], f"{repository}/{name}", commit)

    do_HEAD = do_GET

    def send_file(self, path, name, commit):
        size = path.stat().st_size
        self.answer(200, commit, size, etag=hashlib.sha256(f"{name} {path}".encode()).hexdigest())
        if self.command == "GET":
            self.server.sent.append(name)
            with path.open("rb") as file:
                if self.server.cut_off:
                    self.wfile.write(file.read(size // 2))
                else:
                    shutil.copyfileobj(file, self.wfile)

    def answer(self, status, commit="", size=0, error="", etag=""):
        self.send_response(status)
        headers = {"X-Repo-Commit": commit, "X-Error-Code": error, "ETag": etag}
        for name, value in {**headers, "Content-Length": str(size)}.items():
            if value:
                self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
