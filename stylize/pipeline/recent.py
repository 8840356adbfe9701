"""Remembers what was recognised lately, so that a change of style need not do it again."""

from __future__ import annotations

import threading
from collections import OrderedDict
from typing import Callable, Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """`functools.lru_cache`, for values that are known by a digest and not by their arguments."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[str, T] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, digest: str, make: Callable[[], T]) -> T:
        if (value := self.peek(digest)) is None:
            value = make()
        with self._lock:
            self._values[digest] = value
            self._values.move_to_end(digest)
            while len(self._values) > self._size:
                self._values.popitem(last=False)
        return value

    def peek(self, digest: str) -> T | None:
        """The value if it is remembered, without counting that as a use."""
        return self._values.get(digest)

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
