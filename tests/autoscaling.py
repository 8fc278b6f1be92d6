"""Shows on Ray's own fake autoscaler that a job brings up the nodes it needs, and lets them go.

    python -m tests.autoscaling

The head has no cores, so every check must run on a node that the job asked for.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from lean_pool.project.sources import Projects
from tests.cluster import ISOLATED, prepare_for_ray
from tests.command import Command, wait_for

ADDRESS, STORE = "127.0.0.1:6379", 100 * 2**20
WORKER = {"CPU": 1, "object_store_memory": STORE}
SLOW = "#eval IO.sleep 2000\nexample : {0} = {0} := sorry\n"


def start_head(folder):
    """Not with `ray.cluster_utils.AutoscalingCluster`, which stops every Ray on the machine."""
    head = {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0}
    worker = {"resources": WORKER, "node_config": {}, "min_workers": 0, "max_workers": 2}
    switches = ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check")
    steps = ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray")
    config = {
        "cluster_name": "fake",
        "provider": {"type": "fake_multinode", **dict.fromkeys(switches, True)},
        "available_node_types": {"ray.head.default": head, "worker": worker},
        "head_node_type": "ray.head.default",
        "max_workers": 2,
        "upscaling_speed": 1.0,
        "idle_timeout_minutes": 0.1,
        **{name: {} for name in ("auth", "docker", "file_mounts")},
        **{f"{step}_commands": [] for step in (*steps, "worker_start_ray")},
        "cluster_synced_files": [],
    }
    (folder / "scaling.json").write_text(json.dumps(config))
    flags = ("--num-cpus=0", "--include-dashboard=false", f"--object-store-memory={STORE}")
    command = [Path(sys.executable).with_name("ray"), "start", "--head", *flags]
    subprocess.run(
        [*command, f"--autoscaling-config={folder}/scaling.json"],
        env=os.environ
        | {
            "RAY_FAKE_CLUSTER": "1",
            "RAY_enable_autoscaler_v2": "0",
            "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        },
        check=True,
        stdout=subprocess.DEVNULL,
    )


def main():
    lean = f"{Projects().source(Path('A.lean'), '').workspace.toolchain.root}/bin/lean"
    if os.getpid() != 1:
        sys.exit(subprocess.call([*ISOLATED, "-m", "tests.autoscaling"]))
    folder = Path(prepare_for_ray())
    start_head(folder)
    import ray

    ray.init(address=ADDRESS, log_to_driver=False)

    def workers():
        return sum(node["Alive"] for node in ray.nodes()) - 1

    command = Command(folder / "home", folder, lean)
    assert command("up", "--address", ADDRESS).returncode == 0 and workers() == 0
    for number in range(16):
        command.write(f"files/F{number}.lean", SLOW.format(number))
    run = command("prove", "files", "--address", ADDRESS)
    print(run.stderr[-600:], workers())
    assert (
        run.returncode == 0 and len(re.findall(r"Node .* answered", run.stderr)) == workers() == 2
    )
    ended = time.monotonic()
    wait_for(lambda: workers() == 0)
    print(f"Two nodes came up for the job, and went {time.monotonic() - ended:.0f} s after it.")
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
