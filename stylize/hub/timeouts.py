"""Keeps the Hugging Face client's timeouts within what a socket can wait. It imports the client."""

from __future__ import annotations

from huggingface_hub import constants

LONGEST_WAIT = 24 * 60 * 60


def limit_hub_timeouts() -> None:
    """Some computers set years to mean "never", and past 24 days a connection overflows."""
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, LONGEST_WAIT)
