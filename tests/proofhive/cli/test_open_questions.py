import json
from pathlib import Path

import nbclient
import nbformat
import pytest

import proofhive
from tests.browser import browser
from tests.command import objects
from tests.sales import sales
from tests.scripted import Fail, call, cast, local

CODES = {
    "Mean by region?": "answer = df.groupby('region').revenue.mean().round(2)\n"
    "answer.plot.bar()\ndf = df[:0]",
    "How many <i>sales</i>?": "answer = len(df)",
    "What of the moon?": "answer = 384400.5",
}
FIRST, SECOND, THIRD = CODES
DRAFT = "# Regions\nOuest leads with 2,800.62 [1]. <script>1</script> Sud has 9,999 [1]."
FINAL = "Ouest leads with 2,801 [1], in 200 sales [3]. <b>So</b> it is. Sud has 9,999 [1]."


def team(server, coder=None, draft=DRAFT):
    splits = [[FIRST, THIRD], [SECOND, FIRST], []]

    def planner(request):
        is_part = "one part of a report" in request.text
        return "1. Compute it." if is_part else call("submit_questions", questions=splits.pop(0))

    def finalizer(request):
        return (
            "So." if "The parts" not in request.text else FINAL if "[3]" in request.text else draft
        )

    coder = coder or (lambda request: next(CODES[x] for x in CODES if x in request.text))
    server.script = [
        cast(planner=[planner], coder=[coder], verifier=["SUCCESS"], finalizer=[finalizer])
    ]


@pytest.fixture
def ask(hive, server):
    sales().to_csv(hive.folder / "sales.csv", index=False)
    usual = "What drives revenue?", "sales.csv", "--report", "--json", "--iterations", "2"
    return lambda *more: hive("analyze", *usual, *local(server), *more)


def test_a_report_cites_its_parts_and_loses_each_number_that_none_computed(ask, hive, server):
    team(server)
    run = ask("-o", "why.html")
    (found,) = objects(run.stdout)
    assert run.returncode == 0, run.stderr
    assert found["answer"] == "Ouest leads with 2,801 [1], in 200 sales [3]. <b>So</b> it is."
    assert [part["status"] for part in found["parts"]] == ["answered", "unanswered", "answered"]
    assert any("9,999 is no value of the parts" in request.text for request in server.requests)
    assert found["input_tokens"] == sum(
        json.loads(line)["usage"]["input_tokens"]
        for line in hive("show", found["job"], "--run", "0", "--json").stdout.splitlines()
    )
    assert found["page"] == str(hive.folder / "why.html")
    with browser() as page:
        page.visit((hive.folder / "why.html").as_uri(), "document.images[0]?.complete")
        text = page("document.body.innerText")
        assert page("document.images[0].naturalWidth") > 100
        page("document.querySelectorAll('a')[1].click()")
        assert page("document.querySelector(':target h3').innerText") == f"[3] {SECOND}"
    assert "<b>So</b>" in text and "9,999" not in text and "2800.62" in text

    notebook = nbformat.read(hive.folder / "why.ipynb", 4)
    nbclient.NotebookClient(
        notebook, timeout=120, resources={"metadata": {"path": hive.folder}}
    ).execute()
    assert notebook.cells[-2].outputs[0]["data"]["text/plain"] == "200"
    assert "answered" in hive("report", found["job"], "--format", "md", "-o", "-").stdout
    assert "exists" in ask("-o", "why.ipynb").stderr


def test_a_part_that_met_a_fault_is_asked_again_on_resume(ask, hive, server):
    team(server, coder=lambda request: CODES[FIRST] if FIRST in request.text else Fail(401))
    (found,) = objects(ask().stdout)
    assert found["status"] == "error"
    team(server)
    (found,) = objects(hive("resume", found["job"], "--json").stdout)
    assert found["status"] == "answered" and "2,80" in found["answer"]


def test_from_python_a_spent_budget_still_delivers_the_parts(hive, server, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    model = {"provider": "local", "base_url": server.url, "model": "small"}
    team(server, draft="Ouest leads with 2,800.62 [1]." + " It does." * 9000)
    with proofhive.Client(**model, iterations=2, max_tokens=20_000) as client:
        found = client.analyze("What drives revenue?", sales(), report=True)
    assert found.status == "answered" and "--max-tokens" in found.notes[0]
    assert found.answer.startswith("Ouest leads") and 'href="#part-1"' in found._repr_html_()
    assert "2800.62" in Path(found.page).read_text()
