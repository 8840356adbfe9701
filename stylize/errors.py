"""Faults that a user can act on. Each message is a sentence that names the cause."""


class GeoToonError(Exception):
    """The base of every fault that is shown without a traceback."""


class StyleError(GeoToonError):
    """A style is unknown, or its file is malformed."""


class SourceError(GeoToonError):
    """The input is unreadable, empty, incomplete or too large."""


class OutputError(GeoToonError):
    """The result cannot be saved where it was asked for."""


class ModelError(GeoToonError):
    """A model cannot be fetched, or does not fit the others."""


class EngineError(GeoToonError):
    """The engine cannot start, or failed on a tile."""


class Cancelled(GeoToonError):
    """The user stopped the work."""
