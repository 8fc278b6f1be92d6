"""Whether `proofhive notebook --check` agrees with `jupyter execute` on a folder's notebooks.

`jupyter execute` has no sandbox, so it runs on a copy of the folder, under bubblewrap and with no
network.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from actors.system.bubblewrap import bubblewrap

PROGRAMS = Path(sys.executable).parent


def passes_in_jupyter(notebook: Path, folder: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "copy"))
        closed = ["--ro-bind", "/", "/", "--dev", "/dev", "--bind", scratch, scratch]
        closed += ["--unshare-all", "--proc", "/proc", "--die-with-parent"]
        own = {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "HOME": scratch, "TMPDIR": scratch}
        flags = ["--timeout=60", "--kernel_name=python3", str(copy / notebook.relative_to(folder))]
        command = [bubblewrap(), *closed, "jupyter", "execute", *flags]
        return subprocess.run(command, env=own, capture_output=True).returncode == 0


def problems_in_proofhive(notebook: Path) -> list[str]:
    command = [str(PROGRAMS / "proofhive"), "notebook", "--check", str(notebook), "--json"]
    run = subprocess.run(command, capture_output=True, text=True)
    if not run.stdout:
        return [run.stderr.strip()]
    return [f"{each['kind']}: {each['message']}" for each in json.loads(run.stdout)["problems"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    notebooks, agreed, passed = sorted(folder.rglob("*.ipynb")), 0, 0
    for notebook in notebooks:
        passes, problems = passes_in_jupyter(notebook, folder), problems_in_proofhive(notebook)
        agreed += passes != bool(problems)
        passed += passes and not problems
        if passes == bool(problems):
            print(f"{notebook.name}: {problems or 'fails only in Jupyter'}", flush=True)
    print(f"They agree on {agreed} of {len(notebooks)} notebooks, of which {passed} pass.")


if __name__ == "__main__":
    main()
