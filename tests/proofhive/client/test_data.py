import asyncio
import json
import os
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbformat import v4

import proofhive
from tests.browser import browser
from tests.command import wait_for
from tests.scripted import call, cast

FRAME = pd.DataFrame({"<b>k": ["x", "y", "x"], "n": [1.5, 2.0, 4.0]})
SUMS = "answer = df.groupby('<b>k').n.sum()"


@pytest.fixture
def model(hive, server, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    monkeypatch.chdir(hive.folder)
    server.script = [
        cast(
            planner=["1. Add."],
            coder=[SUMS, "answer = df.n.max()"],
            verifier=["SUCCESS"],
            finalizer=["So."],
            admin=[call("finish"), call("approve")],
            reviewer=[call("approve")],
        )
    ]
    return {"provider": "local", "base_url": server.url, "model": "small"}


def test_a_dataframe_is_described_analyzed_and_asked_about_again(model):
    described = proofhive.describe({"my sales": FRAME})
    assert described[0].tables[0].columns[1].sum == 7.5
    assert "&lt;b&gt;k" in described._repr_html_()
    with proofhive.Client(**model) as client:
        first = client.analyze("Sums?", FRAME)
        assert first.answer == {"x": 5.5, "y": 2.0} and "<td>5.5</td>" in first._repr_html_()
        with pytest.raises(proofhive.ProofhiveError, match="neither a path nor a DataFrame"):
            client.analyze("Sums?", [3])

    async def again():
        async with proofhive.AsyncClient(**model) as client:
            return await client.analyze("And the largest?", after=first)

    assert asyncio.run(again()).answer == 4.0


def test_a_notebook_is_repaired_from_python(model, server, hive):
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell("print(x)")]), hive.folder / "a.ipynb")
    done = [call("finish"), call("approve")]
    edit = call("edit_cell", cell="print", source="print(6 * 7)")
    server.script = [cast(admin=done, coder=[edit, done[0]], reviewer=done[1:])]
    with proofhive.Client(**model) as client:
        found = client.notebook(source=hive.folder / "a.ipynb", output="b.ipynb")
    assert found.state == "validated" and "b.ipynb" in found._repr_html_()
    assert nbformat.read(hive.folder / "b.ipynb", 4).cells[0].outputs[0].text == "42\n"


@pytest.fixture
def lab(hive):
    """The address of a JupyterLab of the test's own."""
    own = {
        f"JUPYTER{name}_DIR": str(hive.folder / name)
        for name in ("_RUNTIME", "_CONFIG", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    flags = (
        "--no-browser", "--ip=127.0.0.1", "--port=0", "--allow-root", "--expose-app-in-browser",
        "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )  # fmt: skip
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with subprocess.Popen(command, cwd=hive.folder, env=os.environ | own) as process:
        try:
            notes = hive.folder / "_RUNTIME"
            wait_for(lambda: [*notes.glob("jpserver-*-open.html")], 120)
            found = json.loads(next(notes.glob("jpserver-*.json")).read_text())
            yield f"{found['url']}lab/tree/a.ipynb?token={found['token']}"
        finally:
            process.terminate()


def test_the_panel_starts_a_team_in_jupyterlab(model, lab, hive, server):
    FRAME.to_csv(hive.folder / "t.csv", index=False)
    code = f"import proofhive\nproofhive.panel(provider='local', base_url={server.url!r})"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(notebook, hive.folder / "a.ipynb")

    def enter(selector, text):
        page(f"document.querySelector({selector!r}).focus()")
        page.ask("Input.insertText", text=text)

    with browser(loopback=True) as page:
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.visit(lab, f"{kernel}?.status == 'idle'")
        page("void jupyterapp.commands.execute('notebook:run-all-cells')")
        page.wait("document.querySelector('datalist option')")
        listed = page("document.querySelector('datalist option').value")
        enter("textarea[placeholder^=A]", "Sums?")
        enter("textarea[placeholder^=One]", "t.csv")
        enter("input[list]", listed)
        page("document.querySelector('.jupyter-button.mod-primary').click()")
        page.wait("document.querySelector('.widget-vbox').textContent.includes('Checked:')")
        shown = page("document.querySelector('.widget-vbox').innerText")
    assert "coder: " in shown and "x\t5.5" in shown
    assert server.requests[-1].body["model"] == listed
