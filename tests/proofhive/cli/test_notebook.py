import json
import sys
import sysconfig
import venv
from pathlib import Path

import nbclient
import nbformat
import pytest
from nbformat import v3, v4

from messages.base import ProofhiveError
from proofhive.notebooks.document import cells_of, read_notebook
from proofhive.notebooks.tasks import new_notebook
from tests.command import ROOT, objects, wait_for
from tests.scripted import Say, Silence, call, cast, local

FINISH, APPROVE = call("finish"), call("approve")
ZIP = {
    "setup": "import zipfile",
    "data": "text = 'hello'",
    "work": "with zipfile.ZipFile('a.zip', 'w') as z:\n    z.writestr('a', text)",
    "conclusion": "print('packed')",
}
CHECKED = "assert zipfile.ZipFile('a.zip').read('a').decode() == text\nprint('the same')"


def edits(**sources):
    return Say(calls=tuple(("edit_cell", {"cell": c, "source": s}) for c, s in sources.items()))


def save(path, *cells, **metadata):
    nbformat.write(v4.new_notebook(cells=list(cells), metadata=metadata), path)
    return nbformat.read(path, 4)


def zip_team(server, last=APPROVE):
    server.requests.clear()
    server.script = [
        cast(
            admin=[call("insert_cell", source="It must match.", after="# Task"), FINISH, APPROVE],
            coder=[edits(**ZIP), FINISH, edits(packed=CHECKED), FINISH],
            reviewer=[call("refuse", reasons="Nothing is checked."), last],
        )
    ]


def test_a_library_task_is_validated_after_a_refusal_and_a_killed_run_resumes_to_the_same(
    hive, server
):
    zip_team(server)
    run = hive("notebook", "--task", "zip-round-trip", "-o", "one.ipynb", "--json", *local(server))
    (found,) = objects(run.stdout)
    assert (run.returncode, found["state"], found["correction_cycles"]) == (0, "validated", 1)
    assert found["ok"] and [Path(name).read_bytes()[:2] for name in found["files"]] == [b"PK"]
    notebook = nbformat.read(hive.folder / "one.ipynb", 4)
    nbformat.validate(notebook)
    assert notebook.cells[1].source == "It must match."
    assert notebook.cells[-1].outputs[0].text == "the same\n"
    asked = len(server.requests)

    zip_team(server, last=Silence())
    arguments = "--task", "zip-round-trip", "-o", "two.ipynb", "--out", "job", *local(server)
    with hive.start("notebook", *arguments) as process:
        wait_for(lambda: len(server.requests) == asked - 1)
        process.kill()
    server.script = [APPROVE]
    assert hive("resume", "job").returncode == 0 and len(server.requests) == asked + 1
    assert (hive.folder / "two.ipynb").read_text() == (hive.folder / "one.ipynb").read_text()


def test_a_users_notebook_is_repaired_and_all_else_in_it_survives(hive, server):
    hive.write("data/n.txt", "21")
    picture = {"a.png": {"image/png": "AAAA"}}
    before = save(
        hive.folder / "mine.ipynb",
        v4.new_markdown_cell("![](attachment:a.png)", attachments=picture),
        v4.new_code_cell("n = int(open('data/n.txt').read())", metadata={"tags": ["locked"]}),
        v4.new_code_cell("print(nn * 2)", metadata={"mine": 1}),
        v4.new_code_cell("print('x' * 200_000)"),
        mine={"kept": True},
    )
    tries = Say(
        calls=(
            ("edit_cell", {"cell": "int(open", "source": "n = nn = 1"}),
            ("edit_cell", {"cell": "print", "source": "1"}),
            ("edit_cell", {"cell": "nn", "source": "!pip install nn"}),
            ("edit_cell", {"cell": "nn", "source": "print(n * 2)"}),
            ("run_cells", {}),
        )
    )
    server.script = [cast(admin=[FINISH, APPROVE], coder=[tries, FINISH], reviewer=[APPROVE])]
    same = hive("notebook", "--from", "mine.ipynb", "-o", "mine.ipynb", *local(server))
    assert same.returncode == 2 and "--overwrite" in same.stderr
    run = hive(
        "notebook",
        "--from",
        "mine.ipynb",
        "-o",
        "new.ipynb",
        "--python",
        sys.executable,
        *local(server),
    )
    assert run.returncode == 0 and "0 correction cycles" in run.stdout, run.stderr
    heard = server.requests[2].text
    assert all(x in heard for x in ("has locked", "2 cells match", "installs a package", "42"))
    assert all(len(request.text) < 40_000 for request in server.requests)
    after = nbformat.read(hive.folder / "new.ipynb", 4)
    assert nbformat.read(hive.folder / "mine.ipynb", 4) == before
    assert after.metadata == before.metadata and after.cells[0] == before.cells[0]
    before.cells[2].source = "print(n * 2)"
    kept = [[(c.id, c.source, c.metadata) for c in each.cells] for each in (before, after)]
    assert kept[0] == kept[1] and len(after.cells[3].outputs[0].text) == 200_001


def test_approving_a_failing_notebook_does_not_validate_it(hive, server):
    save(hive.folder / "bad.ipynb", v4.new_code_cell("import no_such_package"))
    server.script = [cast(admin=[FINISH, APPROVE], coder=[FINISH], reviewer=[APPROVE])]
    run = hive(
        "notebook",
        "--from",
        "bad.ipynb",
        "-o",
        "best.ipynb",
        *local(server),
        PROOFHIVE_STAGNATION="2",
    )
    assert run.returncode == 1 and "The approval is void" in run.stdout
    assert "stagnation" in run.stdout and "The package no_such_package is missing." in run.stdout
    assert (
        nbformat.read(hive.folder / "best.ipynb", 4).cells[0].outputs[0].ename
        == "ModuleNotFoundError"
    )


def test_check_needs_no_model_and_names_each_problem(cold, server):
    fetch = (
        f"import urllib.request\nfor _ in [1]:\n    urllib.request.urlopen('{server.url}/models')"
    )
    sources = [fetch, "p = '/home/me/a.csv'", "if False:\n    %pip install x", "x = 1  # TODO", ""]
    save(cold.folder / "bad.ipynb", *map(v4.new_code_cell, sources))
    run = cold("notebook", "--check", "bad.ipynb", "--json")
    found = json.loads(run.stdout)
    assert run.returncode == 1 and not server.requests
    kinds = [[each["kind"] for each in found[part]] for part in ("problems", "warnings")]
    assert kinds == [["error", "path", "install"], ["placeholder", "empty"]]
    assert [(c["status"], c["lines"], c["complexity"]) for c in found["cells"][:2]] == [
        ("error", 3, 2),
        ("ok", 1, 1),
    ]
    save(cold.folder / "good.ipynb", v4.new_code_cell(fetch))
    assert cold("notebook", "--check", "good.ipynb", "--allow-network").returncode == 0


def test_a_notebook_gets_copies_of_the_neighbours_that_it_names_and_no_others(cold):
    for name in ("in/mine.py", "in/data/a.txt", "in/.env", "in/other.txt", "secret.txt"):
        cold.write(name, "x = 1")
    (cold.folder / "in/plots").mkdir()
    (cold.folder / "in/link.txt").symlink_to(cold.folder / "secret.txt")
    code = (
        "import os, mine\nopen('data/a.txt', 'w'), open('plots/a.png', 'w'), '.env', 'link.txt'\n"
        "assert sorted(os.listdir()) == ['data', 'mine.py', 'plots'], os.listdir()"
    )
    save(cold.folder / "in/a.ipynb", v4.new_code_cell(code))
    run = cold("notebook", "--check", "in/a.ipynb")
    # It ran, but outside it would list more. The message does not give those names away.
    assert "1 problem" in run.stdout and "sandbox hides" in run.stdout, run.stdout
    assert "other.txt" not in run.stdout
    assert (cold.folder / "in/data/a.txt").read_text() == "x = 1"


def test_a_notebook_in_a_project_reads_the_data_above_it_only_when_that_is_granted(cold):
    cold.write("p/data/y1.txt", "1"), cold.write("p/books/help.py", "n = 1")
    code = "%run help.py\nopen(f'../data/y{n}.txt')"
    save(cold.folder / "p/books/a.ipynb", v4.new_code_cell(code))
    assert "--root DIR" in cold("notebook", "--check", "p/books/a.ipynb").stdout
    assert cold("notebook", "--check", "p/books/a.ipynb", "--root", "p").returncode == 0


def test_a_notebooks_own_kernel_is_used_and_a_failed_shell_command_is_a_problem(cold):
    own = cold.folder / "env"
    venv.create(own, symlinks=True)
    (packages,) = own.glob("lib/*/site-packages")
    (packages / "only_here.py").touch()
    spec = {"argv": [f"{own}/bin/python", "-m", "ipykernel_launcher"], "display_name": "Mine"}
    cold.write("kernels/mine/kernel.json", json.dumps(spec))
    (packages / "rest.pth").write_text(sysconfig.get_path("purelib"))
    cells = map(v4.new_code_cell, ["import only_here", "!false"])
    save(cold.folder / "a.ipynb", *cells, kernelspec={"name": "mine", "display_name": "Mine"})
    run = cold("notebook", "--check", "a.ipynb", "--json", JUPYTER_PATH=str(cold.folder))
    assert [each["kind"] for each in json.loads(run.stdout)["problems"]] == ["shell"], run.stdout


def test_check_finds_what_was_swallowed_and_what_the_sandbox_hid(cold, server):
    for name in ("a.csv", "b.txt", "deep/c.csv"):
        cold.write(name, "x")
    attempt = "try:\n    {}\nexcept OSError:\n    pass".format
    cells = {
        "captured": ("%%capture\nx = nowhere", "error"),
        "widget": ("import ipywidgets\nipywidgets.interact(lambda n: 1 / 0, n=3);", "error"),
        "assigned": ("lines = !cat nowhere.log", "shell"),
        "fine": (
            "def f(word):\n    x = !echo {word}\n"
            "    !test {word} = hi\n    assert x == ['hi']\nf('hi')",
            None,
        ),
        "listed": ("import glob, os, pathlib\nos.listdir()", "sandbox"),
        "globbed": ("assert glob.glob('*.csv') == ['a.csv']", None),
        "deep": ("list(pathlib.Path().rglob('*.csv'))", "sandbox"),
        "asked": ("os.path.exists('b.' + 'txt')", "sandbox"),
        "absent": ("os.path.exists('z.' + 'txt')", None),
        "opened": (attempt("open('de' + 'ep/c.' + 'csv')"), "sandbox"),
        "fetched": (
            "import urllib.request\n" + attempt(f"urllib.request.urlopen({server.url!r})"),
            "sandbox",
        ),
        "variable": ("os.environ.get('SHOP_MODE'), os.getenv('NOT_SET_HERE')", "sandbox"),
        "library": ("import pandas, matplotlib.pyplot", None),
    }
    save(cold.folder / "a.ipynb", *(v4.new_code_cell(x, id=name) for name, (x, _) in cells.items()))
    run = cold("notebook", "--check", "a.ipynb", "--json", SHOP_MODE="live")
    found = [(each["cell"], each["kind"]) for each in json.loads(run.stdout)["problems"]]
    assert found == [(name, kind) for name, (_, kind) in cells.items() if kind]
    save(cold.folder / "a.ipynb", v4.new_code_cell("import os\nassert len(os.listdir()) == 4"))
    assert cold("notebook", "--check", "a.ipynb", "--root", ".").returncode == 0


def test_an_approval_is_void_while_an_output_shows_the_home_and_a_plan_gives_reasons(hive, server):
    hive.write("where.txt", f"{Path.home()}/secret/plans.txt")
    shows = v4.new_code_cell("print(open('where.txt').read())", id="shows")
    save(hive.folder / "a.ipynb", shows, v4.new_code_cell("%%capture\nnowhere", id="quiet"))
    plans = [
        call("submit_plan", steps=[{"step": "Print it."} | more])
        for more in ({}, {"reason": "To see."})
    ]
    coder = [FINISH, edits(shows="print('plans.txt')", quiet="x = 1"), FINISH]
    server.script = [cast(admin=[*plans, APPROVE], coder=coder, reviewer=[APPROVE])]
    found = json.loads(hive("notebook", "--from", "a.ipynb", "--json", *local(server)).stdout)
    assert (found["state"], found["correction_cycles"]) == ("validated", 1)
    assert found["plan"] == [{"step": "Print it.", "reason": "To see."}]
    again = next(r.text for r in server.requests if "It was sent back" in r.text)
    assert all(x in again for x in ("under the user's home", "NameError", "Why: To see."))


def test_tags_displays_and_widgets_mean_what_they_do_in_jupyter_and_a_deletion_is_shown(
    hive, server
):
    shows = "from IPython.display import clear_output, display\n"
    save(
        hive.folder / "a.ipynb",
        v4.new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
        v4.new_code_cell("2 / 0", metadata={"tags": ["skip-execution"]}),
        v4.new_code_cell(shows + "print('last')\nclear_output(wait=True)"),
        v4.new_code_cell("display('old', display_id=True).update('new')"),
        v4.new_code_cell("import ipywidgets\nipywidgets.IntSlider(7)"),
        v4.new_code_cell("print('/docs/a/index.html')", metadata={"deletable": False}),
        v4.new_code_cell("assert 1 == 2, 'mine'"),
    )
    deletions = Say(calls=tuple(("delete_cell", {"cell": c}) for c in ("index.html", "'mine'")))
    server.script = [cast(admin=[FINISH, APPROVE], coder=[deletions, FINISH], reviewer=[APPROVE])]
    run = hive("notebook", "--from", "a.ipynb", "-o", "b.ipynb", *local(server))
    review = next(r.text for r in server.requests if "You are the reviewer" in r.text)
    assert run.returncode == 0 and "assert 1 == 2" in run.stdout and "assert 1 == 2" in review
    after = nbformat.read(hive.folder / "b.ipynb", 4)
    raised, skipped, cleared, updated, slider, path = (cell.outputs for cell in after.cells)
    assert (raised[0].ename, skipped, cleared[0].text) == ("ZeroDivisionError", [], "last\n")
    assert (updated[0].data["text/plain"], path[0].text) == ("'new'", "/docs/a/index.html\n")
    models = after.metadata.widgets["application/vnd.jupyter.widget-state+json"].state
    view = slider[0].data["application/vnd.jupyter.widget-view+json"]
    assert models[view.model_id].state.value == 7


def test_the_library_has_eight_tasks_and_three_need_the_flag(cold):
    tasks = objects(cold("notebook", "--list", "--json").stdout)
    assert len(tasks) == 8 and sum(task["network"] for task in tasks) == 3
    assert "--allow-network" in cold("notebook", "--task", "titanic").stderr


def test_old_notebooks_open_with_the_same_ids_each_time(tmp_path):
    sheet = v3.new_worksheet(cells=[v3.new_heading_cell("A"), v3.new_code_cell("1")])
    (tmp_path / "3.ipynb").write_text(v3.writes_json(v3.new_notebook(worksheets=[sheet])))
    idless = {"nbformat": 4, "nbformat_minor": 2, "metadata": {"kernelspec": {}}}
    idless["cells"] = [
        {"cell_type": "markdown", "source": "# A"},
        {"cell_type": "code", "source": ["1"]},
    ]
    (tmp_path / "4.ipynb").write_text(json.dumps(idless), encoding="utf-8-sig")
    for name in ("3.ipynb", "4.ipynb"):
        notebook = read_notebook(tmp_path / name)
        nbformat.validate(notebook)
        assert [(c.id, c.source) for c in cells_of(notebook)] == [
            ("cell-1", "# A"),
            ("cell-2", "1"),
        ]


@pytest.mark.parametrize("text", ["", "[]", '{"nbformat": 4}', '{"nbformat": 4, "cells": [7]}'])
def test_a_broken_notebook_gets_a_clear_error(tmp_path, text):
    (tmp_path / "a.ipynb").write_text(text)
    with pytest.raises(ProofhiveError, match=r"is not a (valid )?notebook"):
        read_notebook(tmp_path / "a.ipynb")


def test_the_task_stays_text_in_the_users_template(tmp_path):
    save(tmp_path / "t.ipynb", v4.new_markdown_cell("Do: {{TASK_DESCRIPTION}}"))
    (cell,) = cells_of(new_notebook("<img src=x> $1", str(tmp_path / "t.ipynb")))
    assert cell.source == "Do: &lt;img src=x> \\$1"


def test_the_tutorial_runs(warm_home, tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(warm_home))
    notebook = nbformat.read(ROOT / "examples/tutorial.ipynb", 4)
    nbclient.NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": tmp_path}}
    ).execute()
    shown = [
        x["data"].get("text/html", "")
        for c in notebook.cells
        for x in c.get("outputs", ())
        if "data" in x
    ]
    assert ">solved<" in shown[0] and any("BEATS" in each for each in shown)
