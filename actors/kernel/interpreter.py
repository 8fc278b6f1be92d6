"""The folders that a Python needs in order to run, and no others."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from messages.base import ProofhiveError

# A prefix can be a project's folder or a home, so only these parts of it are shown.
PARTS = ("bin", "lib", "lib64", "pyvenv.cfg", "ssl", "fonts", "share/zoneinfo")
PROBE = """
import importlib.util, json, site, sys
own = [site.getusersitepackages()] if site.getusersitepackages() in sys.path else []
has_kernel = bool(importlib.util.find_spec("ipykernel"))
print(json.dumps([[sys.prefix, sys.base_prefix], own, site.getuserbase(), has_kernel]))
"""


@dataclass(frozen=True)
class Interpreter:
    folders: tuple[str, ...]
    user_base: str


def _links(path: Path) -> list[Path]:
    """Each name on the way from a link to its program."""
    if not path.is_symlink():
        return [path, path.resolve()]
    return [path, *_links(Path(os.path.normpath(path.parent / path.readlink())))]


@functools.lru_cache(maxsize=16)
def interpreter(python: str) -> Interpreter:
    try:
        run = subprocess.run([python, "-E", "-c", PROBE], capture_output=True, timeout=120, cwd="/")
        prefixes, own, user_base, has_kernel = json.loads(run.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired, ValueError, IndexError) as error:
        raise ProofhiveError(f"{python} does not run as Python.") from error
    if not has_kernel:
        raise ProofhiveError(f"{python} lacks the package ipykernel; install it there.")
    roots = [*map(Path, prefixes), *(path.parent.parent for path in _links(Path(python)))]
    folders = [str(root / part) for root in roots for part in PARTS if (root / part).exists()]
    return Interpreter(tuple(dict.fromkeys(folders + own)), user_base)
