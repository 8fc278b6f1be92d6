"""What every message and every reported error is built on."""

from pydantic import BaseModel, ConfigDict

VERSION = "0.1.0"


class Message(BaseModel):
    """Frozen. A new field needs a default, so that stored logs still load."""

    # Schemas are built on first use, which keeps the command line quick to start.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ActorLostError(Exception):
    """An actor will not come back: its node is gone, or it cannot start."""


class ProofhiveError(Exception):
    """Bad input or set-up. Its text is one sentence for the user, and the exit status is 2."""
