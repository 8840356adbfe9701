"""Declares the keys of a style file once, for the reader, the sliders and the messages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import MISSING, Field, field, fields
from numbers import Real
from pathlib import Path
from typing import Any, Callable, TypeVar

from ..errors import StyleError

T = TypeVar("T")

Parser = Callable[[Any, Path], Any]
"""Checks a JSON value, given the folder where relative paths start. Raises `ValueError`."""


def key(parse: Parser, default: Any = MISSING, **control: Any) -> Any:
    """A dataclass field that is read from JSON. With a `label`, the dock shows a control."""
    return field(default=default, metadata={"parse": parse, **control})


def number_in(low: float, high: float, kind: type = float) -> Parser:
    """Parse a number in a closed range. Of the kind `int`, it must be whole."""

    def parse(value: Any, folder: Path) -> float:
        numeric = isinstance(value, Real) and not isinstance(value, bool)
        if not numeric or not low <= value <= high or kind(value) != value:
            whole = "whole " if kind is int else ""
            raise ValueError(f"must be a {whole}number from {low} to {high}, not {value!r}")
        return kind(value)

    return parse


def number(
    default: float, low: float, high: float, label: str = "", help: str = "", expert: bool = False
) -> Any:
    """A number in a closed range, of the same kind as the default."""
    parse = number_in(low, high, type(default))
    return key(parse, default, range=(low, high), label=label, help=help, expert=expert)


def choice(*options: str, label: str = "", help: str = "", expert: bool = False) -> Any:
    """One of a few words. The first is the default."""

    def parse(value: Any, folder: Path) -> str:
        if value not in options:
            raise ValueError(f"must be one of {', '.join(options)}, not {value!r}")
        return value

    return key(parse, options[0], options=options, label=label, help=help, expert=expert)


def parse_text(value: Any, folder: Path) -> str:
    """Accept any string."""
    if not isinstance(value, str):
        raise ValueError(f"must be text, not {value!r}")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise ValueError(f"must be valid Unicode text, not {value!a}")
    return value


def text(default: str = "") -> Any:
    """Free text."""
    return key(parse_text, default)


def list_of(parse: Parser) -> Parser:
    """Parse a JSON list into a tuple."""

    def parse_list(value: Any, folder: Path) -> tuple[Any, ...]:
        if not isinstance(value, (list, tuple)):
            raise ValueError(f"must be a list, not {value!r}")
        return tuple(parse(item, folder) for item in value)

    return parse_list


def read_record(kind: type[T], data: Any, folder: Path) -> T:
    """Build a dataclass of `key` fields from a JSON object."""
    if not isinstance(data, dict):
        raise ValueError(f"must be an object, not {data!r}")
    declared: dict[str, Field[Any]] = {f.name: f for f in fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, value in data.items():
        if name not in declared:
            raise StyleError(f'There is no key "{name}". {suggest(name, declared)}')
        try:
            values[name] = declared[name].metadata["parse"](value, folder)
        except ValueError as error:
            raise StyleError(f'"{name}" {error}.') from error
    for name, declaration in declared.items():
        if name not in values and declaration.default is MISSING:
            raise StyleError(f'The key "{name}" is missing.')
    return kind(**values)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them."""
    options = list(known)
    nearest = difflib.get_close_matches(word, options, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from: {', '.join(options)}."
