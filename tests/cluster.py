"""A two-node Ray cluster on this machine, in namespaces of its own with no network but loopback."""

import ctypes
import fcntl
import json
import os
import socket
import struct
import sys
import tempfile
from pathlib import Path

from actors.runtime.cluster import keep_on_loopback
from actors.system.folders import cache_folder

# The namespace's end takes every process in it along.
ISOLATED = (
    "unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child",
    "--mount-proc", sys.executable,
)  # fmt: skip
CLONE_NEWNS, SIOCSIFFLAGS, IFF_UP = 0x20000, 0x8914, 0x1
LIBC = ctypes.CDLL(None, use_errno=True)


def mount_empty(folder, size="1g"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    failed = LIBC.mount(b"tmpfs", os.fsencode(folder), b"tmpfs", 0, f"size={size}".encode())
    assert not failed, os.strerror(ctypes.get_errno())


def prepare_for_ray():
    """Returns a folder for it."""
    assert os.getpid() == 1, "this must run under ISOLATED"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.environ["PROOFHIVE_CACHE"] = str(cache_folder())
    folder = tempfile.mkdtemp(prefix="two-", dir="/tmp")
    mount_empty(folder, "4g")
    keep_on_loopback(Path(folder))
    os.environ["RAY_USAGE_STATS_REPORT_URL"] = "http://127.0.0.1:9"
    os.environ["RAY_TMPDIR"] = folder
    return folder


class TwoNodes:
    """The second node sees neither the `hidden` folders, nor what the first pins or unpacks."""

    def __init__(self, hidden, *, dashboard):
        self.folder = prepare_for_ray()
        self._hidden = [*hidden, cache_folder() / "imports"]
        from ray.cluster_utils import Cluster

        self._cluster = Cluster()
        self._size = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
        head = self._cluster.add_node(
            **self._size, include_dashboard=dashboard, dashboard_port=8265
        )
        self.address, self.dashboard = head.address, "http://127.0.0.1:8265"
        self._hidden.append(head.get_runtime_env_dir_path())
        self._second = self._add_blind()

    def _add_blind(self):
        """Children keep the mounts that they were started with, so this process steps back."""
        here, own = Path.cwd(), os.open("/proc/thread-self/ns/mnt", os.O_RDONLY)
        assert LIBC.unshare(CLONE_NEWNS) == 0
        try:
            for folder in self._hidden:
                mount_empty(folder)
            return self._cluster.add_node(**self._size)
        finally:
            # Threads that were started meanwhile share this one's folder, which `setns` refuses.
            assert LIBC.unshare(0x200) == 0 and LIBC.setns(own, CLONE_NEWNS) == 0
            os.chdir(here)
            os.close(own)

    def claim_python(self, version):
        """From now on, Ray takes the cluster to run that Python."""
        store, place = self._cluster.head_node.get_gcs_client(), {"namespace": b"cluster"}
        facts = json.loads(store.internal_kv_get(b"CLUSTER_METADATA", **place))
        changed = json.dumps(facts | {"python_version": version}).encode()
        store.internal_kv_put(b"CLUSTER_METADATA", changed, overwrite=True, **place)

    def replace_second(self):
        self._cluster.remove_node(self._second, allow_graceful=False)
        self._second = self._add_blind()
