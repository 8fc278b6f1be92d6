"""Starts a private Ray that stays on loopback, or joins the user's."""

import contextlib
import importlib
import json
import logging
import os
import re
import secrets
from pathlib import Path

from messages.base import ProofhiveError

PACKAGES = ("actors", "lean_pool", "messages", "supervisors")
ROOT = Path(__file__).resolve().parents[2]
JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
# Every actor imports those of these that are installed, since Ray has serializers for them.
SERIALIZED = ("pyarrow.json", "pydantic.v1", "starlette.datastructures")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_on_loopback(folder: Path) -> None:
    """This changes the environment, so it is for a process of our own that has not imported Ray."""
    # Without this file Ray asks three cloud metadata addresses where it is running.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        del os.environ[name]
    os.environ.update(
        HOME=str(folder),
        RAY_USAGE_STATS_ENABLED="0",
        # Despite its name, this makes Ray bind to loopback on Linux too.
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        # Each checker watches its own Lean; Ray would answer a full machine by killing agents.
        RAY_memory_monitor_refresh_ms="0",
        # Ray would lower its workers' priority, and a busy machine would then use up timeouts.
        RAY_worker_niceness="0",
        # A team can stay up for weeks, and each of Ray's logs could reach 3 GB.
        RAY_ROTATION_MAX_BYTES=str(8 * 2**20),
        RAY_ROTATION_BACKUP_COUNT="1",
    )


def start_private(folder: Path) -> None:
    """`folder` must have a short path, since Ray puts sockets in it."""
    keep_on_loopback(folder)
    import ray

    from actors.runtime.fork_server import forking_python

    for name in SERIALIZED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    with forking_python(folder):
        ray.init(
            address="local",
            num_cpus=cores(),
            num_gpus=0,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            object_store_memory=200 * 2**20,
            _temp_dir=str(folder),
        )


def _mismatch(message: str) -> str | None:
    """Ray lists the cluster's versions and then this process's, a line for each."""
    versions = re.findall(r"Ray: (\S+)\s+Python: (\S+)", message)
    if len(versions) != 2:
        return None
    theirs, ours = (f"Ray {ray} on Python {python}" for ray, python in versions)
    return (
        f"it runs {theirs}, and proofhive has {ours}; install proofhive beside the cluster's Ray."
    )


def attach(address: str) -> None:
    """Join the user's cluster as it is set up. Its nodes get our code, so that all run the same."""
    if "://" in address:
        raise ProofhiveError(
            f"{address} is an address for reaching a cluster from outside, but proofhive must run "
            "on one of its nodes: give `auto` or HOST:PORT there, or use `ray job submit`."
        )
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    job = json.loads(os.environ.get(JOB_CONFIG, "{}"))
    # Ray refuses a second list, so a job that has its own must bring proofhive itself.
    has_modules = "py_modules" in job.get("runtime_env", ())
    import ray

    try:
        ray.init(
            address=address,
            log_to_driver=False,
            logging_level=logging.ERROR,
            runtime_env={}
            if has_modules
            else {"py_modules": [str(ROOT / name) for name in PACKAGES]},
        )
    except (ConnectionError, ValueError, RuntimeError) as error:
        said = _mismatch(str(error)) or str(error).strip().partition("\n")[0]
        raise ProofhiveError(f"The Ray cluster at {address} cannot be joined: {said}") from error
