"""The command that starts the relay in a sandbox, and all that it is shown."""

import os
import sys
from pathlib import Path

from actors.kernel.interpreter import interpreter
from actors.system.bubblewrap import APART, DEVICES, PROGRAMS, READ_ONLY, bubblewrap
from messages.kernel import Execute

SCRATCH, ORIGINALS = "/scratch", "/originals"
SYSTEM = (*PROGRAMS, "/etc/fonts", "/etc/localtime", "/etc/mime.types", "/etc/matplotlibrc")
NETWORK = (
    "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/cert.pem",
    "/etc/pki/tls/certs", "/etc/pki/ca-trust",
)  # fmt: skip
PRIVATE_MB = 64


def environment(request: Execute, private: str) -> dict[str, str]:
    """Nothing of the user's is passed on. One thread a library keeps memory in bounds."""
    python = request.confinement.python
    return {
        "PATH": f"{Path(python).parent}:{os.defpath}",
        "HOME": private,
        "TMPDIR": private,
        "USER": "user",
        "LANG": "C.UTF-8",
        "PYTHONUSERBASE": interpreter(sys.executable).user_base,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYDEVD_DISABLE_FILE_VALIDATION": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }


def prefix(request: Execute) -> list[str]:
    """What may be written is held in memory, so its size can be limited."""
    network = request.confinement.network
    words = [bubblewrap(), *APART, *(["--share-net"] if network else []), *DEVICES]
    sizes = {"/tmp": PRIVATE_MB, "/dev/shm": PRIVATE_MB, SCRATCH: request.limits.code_disk_mb}
    for folder, megabytes in sizes.items():
        words += ["--size", str(megabytes << 20), "--tmpfs", folder]
    pythons = (sys.executable, request.confinement.python)
    own = [folder for python in pythons for folder in interpreter(python).folders]
    for path in dict.fromkeys([*SYSTEM, *NETWORK * network, *own]):
        if not path.startswith("/usr/"):
            words += ["--ro-bind-try", path, path]
    for each in (each for each in request.inputs if each.path):
        words += ["--ro-bind", each.path, f"{ORIGINALS if each.copied else SCRATCH}/{each.name}"]
    return [*words, *READ_ONLY, "--chdir", SCRATCH]
