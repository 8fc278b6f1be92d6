"""Tells the user of slow or surprising set-up work."""

import logging

LOG = logging.getLogger("proofhive")


def announce(text: str) -> None:
    """As a warning, which Python prints on stderr even where logging is not set up."""
    LOG.warning("%s", text)
