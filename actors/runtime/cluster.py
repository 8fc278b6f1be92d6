"""Starts a private Ray that stays on loopback, or joins the user's."""

import logging
import os
import secrets
from pathlib import Path


def start_private(folder: Path, workers: int) -> None:
    """This changes the environment, so it is for a process of our own that has not imported Ray.

    `folder` must have a short path, since Ray puts sockets in it.
    """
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
    )
    import ray

    ray.init(
        address="local",
        num_cpus=workers,
        num_gpus=0,
        include_dashboard=False,
        log_to_driver=False,
        logging_level=logging.ERROR,
        object_store_memory=200 * 2**20,
        _temp_dir=str(folder),
    )
