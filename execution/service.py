"""What a worker process can be asked to do."""

from __future__ import annotations

from dataclasses import asdict
from typing import IO

from ..stylize.engines.contract import Engine
from ..stylize.engines.lanes import Queued
from ..stylize.progress import Report
from .local import describe_installation
from .opener import open_engine
from .pipe.messages import Message, unpack_request, unpack_tile
from .pipe.server import Answer, Server


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    """Answer requests until the input closes. One engine is open at a time."""
    engines: list[Engine] = []

    def open_(message: Message, report: Report) -> Answer:
        while engines:
            engines.pop().close()
        engines.append(Queued(open_engine(unpack_request(message.data), report)))
        return asdict(engines[0].info), []

    def paint(message: Message, report: Report) -> Answer:
        return {}, [engines[0].paint(unpack_tile(message), report)]

    def describe(message: Message, report: Report) -> Answer:
        return describe_installation(), []

    def train(message: Message, report: Report) -> Answer:
        from ..stylize.engines.baked import training

        return training.train(message.arrays, message.data, report)

    handlers = {"open": open_, "paint": paint, "describe": describe, "train": train}
    Server(answers, handlers).serve(requests)
