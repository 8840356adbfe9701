"""The Processing provider. It loads at QGIS's start, so heavy imports wait until a run."""

from .provider import Provider

__all__ = ["Provider"]
