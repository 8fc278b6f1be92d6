import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from actors.system.install import make_once
from lean_pool.project.toolchain import find_toolchain, lean_environment
from messages.base import ProofhiveError


@pytest.fixture
def on_path(lean, monkeypatch, tmp_path):
    monkeypatch.delenv("PROOFHIVE_LEAN", raising=False)
    monkeypatch.setenv("ELAN_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(lean).parent))
    return find_toolchain(tmp_path)


def test_a_pin_that_the_lean_on_path_meets_is_used(on_path, tmp_path):
    (tmp_path / "lean-toolchain").write_text(f"leanprover/lean4:v{on_path.version}\r\n")
    assert find_toolchain(tmp_path) == on_path


def test_another_pin_is_refused_unless_the_user_names_a_lean(on_path, lean, tmp_path, monkeypatch):
    (tmp_path / "lean-toolchain").write_text("leanprover/lean4:v4.9.0\n")
    with pytest.raises(ProofhiveError, match=r"pins leanprover/lean4:v4.9.0, but .* install elan"):
        find_toolchain(tmp_path)
    monkeypatch.setenv("PROOFHIVE_LEAN", lean)
    assert find_toolchain(tmp_path) == on_path


def test_lean_gets_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    assert "secret" not in lean_environment().values()
    assert lean_environment()["PATH"] == os.environ["PATH"]


def test_an_interrupted_install_leaves_nothing(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_once(tmp_path / "lean", interrupted)
    assert not (tmp_path / "lean").exists()


def test_concurrent_installs_clear_a_killed_one_and_run_once(tmp_path):
    (tmp_path / "lean").mkdir()
    (tmp_path / "lean" / "half").touch()
    seen = []

    def install(_):
        return make_once(tmp_path / "lean", lambda folder: seen.append(list(folder.iterdir())))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(install, range(4)))
    assert seen == [[]]
