"""Where proofhive keeps its own files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Safe to delete: programs, compiled workers, lemma indexes and imports."""
    given = os.environ.get("PROOFHIVE_CACHE")
    return Path(given).absolute() if given else platformdirs.user_cache_path("proofhive")


def state_folder() -> Path:
    """Jobs, and the address of the team that `proofhive up` started."""
    given = os.environ.get("PROOFHIVE_HOME")
    return Path(given).absolute() if given else platformdirs.user_state_path("proofhive")
