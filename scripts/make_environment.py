"""The slow path of scripts/environment. It uses the standard library alone."""

import fcntl
import subprocess
import sys
from pathlib import Path


def run(failure: str, *command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        print(failure, file=sys.stderr)
        sys.exit(2)


def main(requirements: Path, stamp: Path, wanted: str) -> None:
    folder = stamp.parent
    python = folder / "bin" / "python"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if python.exists() and stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"Installing Python packages in {folder}. This is done once.", file=sys.stderr)
        no_venv = "Python cannot make an environment; on Debian or Ubuntu, install python3-venv."
        run(no_venv, sys.executable, "-m", "venv", folder)
        pip = (python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        failed = "The Python packages could not be installed; pip says why above."
        # Python compiles the few modules that are used as it goes, unless it is told not to.
        compiling = () if sys.dont_write_bytecode else ("--no-compile",)
        # The file pins every package, so there is nothing to resolve.
        run(failed, *pip, "--no-deps", *compiling, "--requirement", requirements)
        run(failed, *pip, "--no-deps", "--force-reinstall", "--editable", folder.parent)
        stamp.write_text(wanted)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
    except KeyboardInterrupt:
        sys.exit(130)
