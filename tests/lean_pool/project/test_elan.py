"""The choice of a toolchain, against a real elan. It is never let download anything."""

import os
import subprocess
from pathlib import Path

import pytest

from lean_pool.project.toolchain import NoLeanError, find_toolchain, release_name
from messages.base import ProofhiveError
from tests.toolchains import elan_folder, stand_in

RELEASES = {
    "v4.9.0": "leanprover--lean4---v4.9.0",
    "v4.10.0": "leanprover--lean4---v4.10.0",
    "v4.11.0-rc1": "leanprover--lean4---v4.11.0-rc1",
    "v4.12.0-nightly-2024-08-01": "leanprover--lean4-nightly---nightly-2024-08-01",
}


@pytest.fixture
def elan(lean, tmp_path, monkeypatch):
    """Runs elan in `project`, with some releases laid out as it installs them, and one linked."""
    programs, project = elan_folder(), tmp_path / "project"
    (project / "inner").mkdir(parents=True)
    for name in ("PROOFHIVE_LEAN", "ELAN_TOOLCHAIN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ELAN_HOME", str(tmp_path / "elan"))
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")
    for version, name in RELEASES.items():
        stand_in(lean, tmp_path / "elan/toolchains" / name, version[1:])

    def run(*arguments, folder=project / "inner"):
        offline = ("unshare", "--map-root-user", "--net")
        return subprocess.check_output([*offline, "elan", *arguments], cwd=folder, text=True)

    run("toolchain", "link", "mine", stand_in(lean, tmp_path / "linked", "4.99.0"))
    return run


def agreed(elan, tmp_path):
    toolchain = find_toolchain(tmp_path / "project/inner", download=False)
    assert Path(elan("which", "lean").strip()).resolve() == Path(toolchain.root, "bin/lean")
    return toolchain.version


def test_the_variable_the_override_the_pin_and_the_default_come_in_elans_order(
    elan, tmp_path, monkeypatch
):
    elan("default", "mine")
    assert agreed(elan, tmp_path) == "4.99.0"
    (tmp_path / "project/lean-toolchain").write_text("leanprover/lean4:v4.9.0\r\n")
    assert agreed(elan, tmp_path) == "4.9.0"
    elan("override", "set", "mine", folder=tmp_path / "project")
    assert agreed(elan, tmp_path) == "4.99.0"
    (tmp_path / "project/inner/lean-toolchain").write_text("leanprover/lean4:v4.11.0-rc1")
    assert agreed(elan, tmp_path) == "4.11.0-rc1"
    monkeypatch.setenv("ELAN_TOOLCHAIN", "leanprover/lean4:v4.10.0")
    assert agreed(elan, tmp_path) == "4.10.0"


@pytest.mark.parametrize(
    ("pin", "name"),
    [
        ("4.9.0", "leanprover/lean4:v4.9.0"),
        ("stable", "leanprover/lean4:v4.10.0"),
        ("leanprover/lean4:nightly-2024-08-01", "leanprover/lean4:nightly-2024-08-01"),
        ("../linked", "leanprover/lean4:v4.99.0"),
    ],
)
def test_each_spelling_of_a_pin_finds_its_toolchain(elan, tmp_path, pin, name):
    (tmp_path / "project/lean-toolchain").write_text(pin)
    assert release_name(find_toolchain(tmp_path / "project", download=False)) == name


def test_with_no_pin_and_no_default_proofhives_own_lean_is_used(elan, tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_CACHE", str(tmp_path / "cache"))
    with pytest.raises(NoLeanError, match="the first `prove` installs"):
        find_toolchain(tmp_path / "project", download=False)


def test_a_missing_toolchain_is_installed_only_by_a_command_that_needs_it(
    elan, tmp_path, monkeypatch, capfd
):
    (tmp_path / "project/lean-toolchain").write_text("leanprover/lean4:v4.20.0")
    refusing = tmp_path / "bin/elan"
    refusing.parent.mkdir()
    refusing.write_text('#!/bin/sh\necho "asked to $*"\nexit 1\n')
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(refusing.parent))
    with pytest.raises(
        ProofhiveError, match="not installed; run `elan toolchain install leanprover"
    ):
        find_toolchain(tmp_path / "project", download=False)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(ProofhiveError, match="which elan could not install"):
        find_toolchain(tmp_path / "project")
    out, errors = capfd.readouterr()
    assert not out and "asked to toolchain install leanprover/lean4:v4.20.0" in errors
