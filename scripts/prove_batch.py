"""For `ray job submit`: `proofhive prove`, or `--resume JOB`, on the cluster that runs this."""

import os
import sys
from pathlib import Path


def on_this_cluster(name: str) -> None:
    # The copy that came with the job's working folder, whether or not the node has one installed.
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from proofhive.cli import main

    given = sys.argv[1:]
    command = ["resume", *given[1:]] if given[:1] == ["--resume"] else [name, *given]
    main([command[0], "--address", os.environ.get("RAY_ADDRESS", "auto"), *command[1:]])


if __name__ == "__main__":
    on_this_cluster("prove")
