"""Toolchains made from the tests' own Lean, and a real elan in a folder of its own."""

import shutil
import subprocess
from pathlib import Path

from actors.system.folders import cache_folder
from actors.system.install import make_once


def stand_in(lean, folder, version, /, **wrappers):
    """It calls itself `version`. Each wrapper is a script that gets the real program as $real."""
    real = Path(lean).parent.parent
    (folder / "bin").mkdir(parents=True)
    (folder / "include/lean").mkdir(parents=True)
    (folder / "include/lean/version.h").write_text(f'#define LEAN_VERSION_STRING "{version}"\n')
    for name in ("lib", "src"):
        (folder / name).symlink_to(real / name)
    for name in ("lean", "lake", "leanc", "leanchecker"):
        script = f"#!/bin/bash\nreal='{real}/bin/{name}'\n{wrappers.get(name, '')}\n"
        (folder / "bin" / name).write_text(script + 'exec "$real" "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    return folder


def elan_folder():
    """Where `elan` is. Debian's is unpacked, since installed its `lean` would hide all others."""

    def unpack(folder):
        subprocess.run(["apt-get", "download", "-qq", "elan"], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", *folder.glob("*.deb"), folder], check=True)

    if found := shutil.which("elan"):
        return Path(found).parent
    return make_once(cache_folder() / "elan-for-tests", unpack) / "usr/bin"
