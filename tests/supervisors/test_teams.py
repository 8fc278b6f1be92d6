"""What docs/adding-a-team.md promises, on a copy of the source with the counting team added."""

import shutil

from actors.runtime.cluster import PACKAGES
from tests.command import ROOT, objects


def test_a_team_takes_its_files_and_one_line_and_works_with_every_command(cold, tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in ("proofhive", *PACKAGES):
        shutil.copytree(ROOT / name, copy / name)
    shutil.copytree(ROOT / "tests/counting_team", copy, dirs_exist_ok=True)
    registry = copy / "supervisors/teams.py"
    registry.write_text(registry.read_text().replace("NAMES = (\n", 'NAMES = (\n"counting",\n'))

    def command(*arguments):
        return cold(*arguments, PYTHONPATH=str(copy))

    counted = command("count", 3, "--out", "three")
    assert (counted.returncode, counted.stdout) == (0, "1 2 3\n"), counted.stderr
    assert "odd: 1\neven: 2\n" in counted.stderr
    crashed = command("count", 20)
    assert (crashed.returncode, crashed.stdout.split()) == (2, [str(n) for n in range(1, 13)])
    assert "the odd agent raised ValueError: unlucky" in crashed.stderr
    assert "count to 3" in command("show", "three").stdout
    assert "| counted |" in command("report", "three", "--format", "md", "-o", "-").stdout
    assert [job["command"] for job in objects(command("jobs", "--json").stdout)] == ["count"] * 2
