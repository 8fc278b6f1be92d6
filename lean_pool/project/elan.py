"""Finds the toolchain that elan would use in a folder.

It reads elan's files, since asking elan starts a download of whatever is missing.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from actors.system import programs
from actors.system.announce import announce
from messages.base import ProofhiveError

ORIGIN = "leanprover/lean4"
# The releases that each channel can stand for.
CHANNELS = {
    "stable": r"v[\d.]+",
    "beta": r"v[\d.]+-rc\d+",
    "nightly": r"nightly-.*",
}


@dataclass(frozen=True)
class Pin:
    """A toolchain's name, and what asks for it."""

    name: str
    origin: str
    folder: Path = Path()
    """What the name is relative to, if it is a path."""

    @property
    def release(self) -> str:
        """`v4.9.0`, `nightly-2026-01-01`, `stable` or a name of the user's own."""
        release = self.name.rpartition(":")[2]
        return f"v{release}" if release[:1].isdigit() else release

    def as_path(self) -> Path | None:
        path = self.folder / self.name
        return path if "/" in self.name and (path / "bin" / "lean").is_file() else None


def pin_in(folder: Path) -> Pin | None:
    """What this folder's own `lean-toolchain` says."""
    path = folder / "lean-toolchain"
    words = path.read_text(encoding="utf-8-sig", errors="replace").split() if path.is_file() else []
    return Pin(words[0], str(path), folder) if words else None


def _numbers(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name)]


@dataclass(frozen=True)
class Elan:
    program: Path
    home: Path

    @classmethod
    def find(cls) -> "Elan | None":
        home = Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan").absolute()
        program = shutil.which("elan") or shutil.which("elan", path=home / "bin")
        return cls(Path(program), home) if program else None

    def _settings(self) -> tuple[dict[str, str], str | None]:
        """The overrides by folder, and the default."""
        path = self.home / "settings.toml"
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8"))
        except FileNotFoundError:
            return {}, None
        except (OSError, ValueError) as error:
            raise ProofhiveError(f"elan's {path} cannot be read: {error}.") from error
        return settings.get("overrides", {}), settings.get("default_toolchain")

    def pin(self, folder: Path) -> Pin | None:
        """The variable; or else, from the folder upwards, an override or a `lean-toolchain`."""
        if name := os.environ.get("ELAN_TOOLCHAIN"):
            return Pin(name, "ELAN_TOOLCHAIN")
        overrides, folder = self._settings()[0], folder.resolve()
        for parent in (folder, *folder.parents):
            if name := overrides.get(str(parent)):
                return Pin(name, f"elan's override for {parent}")
            if pin := pin_in(parent):
                return pin
        return None

    def default(self) -> Pin | None:
        name = self._settings()[1]
        return Pin(name, "elan's default") if name else None

    def installed(self, pin: Pin) -> tuple[str, Path] | None:
        """Its full name and its folder. A channel stands for its newest installed release."""
        folders = {
            path.name.replace("---", ":").replace("--", "/"): path
            for path in (self.home / "toolchains").glob("*")
            if (path / "bin" / "lean").exists()
        }
        origin = pin.name.rpartition(":")[0] or ORIGIN
        origins = (origin, f"{origin}-nightly")
        for name in (pin.name, *(f"{each}:{pin.release}" for each in origins), pin.release):
            if name in folders:
                return name, folders[name]
        if pin.release not in CHANNELS:
            return None
        pattern = f"({'|'.join(map(re.escape, origins))}):{CHANNELS[pin.release]}"
        newest = max((n for n in folders if re.fullmatch(pattern, n)), key=_numbers, default=None)
        return (newest, folders[newest]) if newest else None

    def install(self, pin: Pin) -> None:
        """elan draws its progress on stdout, which is kept for results."""
        announce(f"{pin.origin} asks for {pin.name}, which elan now installs.")
        command = [str(self.program), "toolchain", "install", pin.name]
        try:
            programs.run(command, stdout=sys.__stderr__, stderr=None).check_returncode()
        except (OSError, subprocess.CalledProcessError) as error:
            raise ProofhiveError(
                f"{pin.origin} asks for {pin.name}, which elan could not install; "
                f"try `elan toolchain install {pin.name}`."
            ) from error
