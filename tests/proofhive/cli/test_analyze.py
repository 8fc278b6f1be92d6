import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.browser import browser
from tests.command import objects
from tests.sales import sales
from tests.scripted import call, cast, local

QUESTION = "Which region has the highest mean revenue?"
RIGHT = """
means = df.groupby("region")["revenue"].mean()
means.plot.bar()
answer = {"region": means.idxmax(), "mean": round(means.max(), 2)}
"""
SUCCESS = call("give_verdict", verdict="SUCCESS")


@pytest.fixture
def ask(hive, server):
    sales().to_csv(hive.folder / "sales.csv", index=False)

    def ask(*arguments, question=QUESTION, **parts):
        usual = {"planner": ["1. Compute it."], "verifier": [SUCCESS], "finalizer": ["It is 7."]}
        server.script = [cast(**usual | parts)]
        run = hive("analyze", question, *arguments, "--json", *local(server))
        (found,) = objects(run.stdout)
        assert run.returncode == (found["status"] != "answered"), run.stderr
        return found

    return ask


def test_the_sales_example_is_answered_after_a_wrong_column(ask, hive, server):
    found = ask(
        "sales.csv",
        planner=[
            call("read_schema", table="sales"),
            call("submit_plan", steps=["Group by region."]),
        ],
        coder=[
            call("submit_code", code=RIGHT.replace("revenue", "revenu")),
            f"```python{RIGHT}```",
        ],
        finalizer=["Ouest, with 2,800.62."],
    )
    assert found["answer"] == {"region": "Ouest", "mean": 2800.62}
    assert found["sentence"] == "Ouest, with 2,800.62." and "value changed" in found["checked"][1]
    hint = "There is no column `revenu`; the column is `revenue`."
    assert found["contributions"]["debugger"] == hint and hint in server.requests[3].text
    offered = [[t["function"]["name"] for t in r.body.get("tools", ())] for r in server.requests]
    assert offered[1:] == [
        ["read_schema", "read_file", "submit_plan"],
        *[["read_schema", "read_file", "submit_code"]] * 2,
        ["read_schema", "read_file", "give_verdict"],
        [],
    ]

    notebook = nbformat.read(found["notebook"], 4)
    nbformat.validate(notebook)
    assert any("image/png" in each.get("data", ()) for each in notebook.cells[3].outputs)
    place = {"metadata": {"path": Path(found["notebook"]).parent}}
    nbclient.NotebookClient(notebook, timeout=120, resources=place).execute()
    assert "2800.62" in notebook.cells[4].outputs[0]["data"]["text/plain"]
    assert "debugger → coder" in hive("show", found["job"], "--run", "0").stdout
    assert "answered" in hive("report", found["job"], "--format", "md", "-o", "-").stdout


def test_a_wrong_step_is_backtracked_a_dead_kernel_replaced_and_two_files_are_joined(
    ask, hive, server
):
    hive.write("data/bosses.csv", "region;boss\nNord;N\nSud;S\nEst;E\nOuest;O\n")
    joined = "answer = sales.merge(bosses).groupby('boss').revenue.{}().idxmax()"
    found = ask(
        "sales.csv",
        "data",
        planner=["- Join.\n- Take the minimum.", "1. Take the mean."],
        coder=["import os; os._exit(1)", joined.format("min"), joined.format("mean")],
        verifier=["FAILED: it asks for the mean.", "SUCCESS"],
        router=[call("go_back", step=2)],
    )
    assert found["answer"] == "O" and found["plan"] == ["Join.", "Take the mean."]
    assert found["sentence"] == "" and "ended the kernel" in found["contributions"]["debugger"]


def test_an_invented_or_a_random_number_is_no_success(ask, server):
    codes = [
        "import pandas as pd\nprint(pd.read_csv('sales.csv').revenue.mean())\nanswer = 2800.62",
        "import random\nanswer = df.revenue.mean() + random.random()",
    ]
    found = ask("sales.csv", "--iterations", "2", coder=codes)
    assert (found["status"], found["answer"]) == ("no_progress", None)
    assert "2800.62 comes from what is written in the code" in server.requests[3].text
    assert not found["checked"] and found["reason"].startswith("iteration_limit")
    assert "turned down: run again in a fresh kernel" in found["reason"]


def test_a_follow_up_has_the_earlier_files_notes_and_code_and_its_chart_is_delivered(
    ask, hive, server
):
    hive.write("t.csv", "k;n\na;1,5\nb;2,5\nb;4\nTotal;8\n")
    first = ask("t.csv", coder=["answer = df.set_index('k').n.nlargest(3)"])
    assert first["answer"] == [{"k": "b", "n": 4}, {"k": "b", "n": 2.5}, {"k": "a", "n": 1.5}]
    server.requests.clear()
    draw = "import matplotlib.pyplot as plt\nplt.bar(['a', 'b'], {})\nplt.savefig('sums.png')"
    codes = [draw.format("[1.5, 6.5]"), draw.format("df.groupby('k').n.sum()")]
    after = "--after", first["job"], "--python", sys.executable
    found = ask(*after, question="Plot the sums.", coder=codes)
    assert all(x in server.requests[1].text for x in (QUESTION, "nlargest(3)", "--keep-rows"))
    assert any("chart shows does not come from the data" in r.text for r in server.requests)
    (chart,) = map(Path, found["charts"])
    assert chart.name == "sums.png" and chart.read_bytes()[1:4] == b"PNG"

    hive("report", found["job"], "-o", "r.html")
    with browser() as page:
        page.open(hive.folder / "r.html")
        assert "You are the coder" in page.story("#grid .mark")
        assert page("[...document.images].some(image => image.naturalWidth > 100)")


def test_an_answer_that_differs_under_another_reading_is_refused_until_a_flag_settles_it(
    ask, hive, server
):
    hive.write("t.csv", "day;mass\n01/02/2024;1.250\n01/03/2024;2.500\n")
    own = "answer = pd.read_csv('t.csv', sep=';').mass.sum()"
    found = ask("t.csv", coder=[own, "answer = df.mass.sum()"])
    assert (found["status"], found["answer"]) == ("ambiguous", None)
    assert "in mass is read as 1.25, but may be 1250; --decimal" in found["reason"]
    assert "--day-first" not in found["reason"] and "--day-first" in server.requests[0].text
    assert "reads t.csv by itself" in found["contributions"]["debugger"]
    assert ask("t.csv", "--decimal", ",", coder=["answer = df.mass.sum()"])["answer"] == 3750


def test_every_file_is_told_of_a_long_manual_is_read_to_its_end_and_the_format_is_kept(
    ask, hive, server
):
    hive.write("data/payments.csv", "shop,scheme,amount\na,Red,100\na,Blue,50\nb,Red,10\n")
    rules = [{"schemes": ["Red"], "rate": 20}, {"schemes": ["Blue", "Green"], "rate": 50}]
    hive.write("data/fees.json", json.dumps(rules))
    filler = "Cards are issued by banks.\n" * 2500
    hive.write("data/manual.md", f"# Manual\n{filler}A fee is rate * amount / 10000.\n")
    hive.write("data/notes.txt", "Shop a opened in spring.")
    for number in range(110):
        hive.write(f"data/log{number}.csv", f"x{number}\n1\n")
    code = """
rates = fees.explode("schemes").set_index("schemes").rate
mine = payments[payments.shop == "a"]
answer = f"{(mine.scheme.map(rates) * mine.amount).sum() / 10000:.3f}"
"""
    found = ask(
        "data",
        "--answer-format",
        "a number with three decimals",
        question="What is the fee on the payments of shop a, at each rate?",
        planner=[call("read_file", file="manual_text", offset=60_000), "1. Apply the rules."],
        coder=[code],
        finalizer=["0.450"],
    )
    assert (found["answer"], found["sentence"]) == ("0.450", "0.450")
    first, second, *_, last = (request.text for request in server.requests)
    assert all(f"data/log{number}.csv" in first for number in range(110))
    assert "opened in spring" in first and "'scheme': text" in first and "'x99'" not in first
    assert "/ 10000" not in first and "/ 10000" in second
    assert "three decimals" in first and "three decimals" in last


def test_a_job_that_an_earlier_release_began_describes_its_files_anew(ask, hive, server):
    found = ask("sales.csv", coder=["answer = df.revenue.max()"])
    log = Path(found["notebook"]).parent.with_name("events.jsonl")
    lines = log.read_text().splitlines(keepends=True)[:3]
    assert '"source":' in lines[2]
    log.write_text("".join(lines).replace('"source":', '"form":'))
    (resumed,) = objects(hive("resume", found["job"], "--json").stdout)
    assert resumed["answer"] == found["answer"]


def test_an_empty_table_gives_no_data_and_asks_no_model(ask, hive, server):
    hive.write("empty.csv", "region,revenue\n")
    found = ask("empty.csv")
    assert (found["status"], found["answer"], server.requests) == ("no_data", None, [])


def test_what_is_lacking_is_said_before_any_work(hive, server):
    hive.write("a.csv", "a,b\n1,2\n3,4,5\n6,7\n")
    for arguments, variables, message in [
        ((), {}, "--provider local --base-url"),
        (local(server), {"PROOFHIVE_BWRAP": "false"}, "--unsafe-no-sandbox"),
        (local(server), {}, "has more fields than the header"),
    ]:
        run = hive("analyze", QUESTION, "a.csv", *arguments, **variables)
        assert run.returncode == 2 and message in run.stderr
    assert not server.requests


def test_describe_needs_no_key(cold):
    sales().to_csv(cold.folder / "sales.csv", index=False, sep=";", decimal=",")
    (table,) = json.loads(cold("describe", "sales.csv", "--json").stdout)["tables"]
    revenue = table["columns"][3]
    assert table["rows"] == 200 and (revenue["name"], revenue["type"]) == ("revenue", "number")
    assert revenue["sum"] == pytest.approx(sales().revenue.sum())


def test_only_an_open_databases_own_journals_go_undescribed(cold):
    (folder := cold.folder / "data").mkdir()
    sales().to_csv(folder / "sales-wal", index=False)
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        sales().head(7).to_sql("sales", database, index=False)
        assert {"shop.db-wal", "shop.db-shm"} < {each.name for each in folder.iterdir()}
        run = cold("describe", "data", "--json")
    rows = {each["file"]: each["tables"][0]["rows"] for each in objects(run.stdout)}
    assert run.returncode == 0 and rows == {"data/sales-wal": 200, "data/shop.db": 7}


def test_a_sweep_compares_two_analysts(hive, server):
    sales().to_csv(hive.folder / "sales.csv", index=False)
    hive.write(
        "q.jsonl",
        json.dumps(
            {"question": "Total units?", "file": "sales.csv", "answer": int(sales().units.sum())}
        ),
    )
    coder = [lambda request: f"answer = df.units.{request.body['model']}()"]
    server.script = [cast(planner=["1. Go."], coder=coder, verifier=[SUCCESS], finalizer=["So."])]
    arms = "--arm", "local:max", "--arm", "local:sum", "--base-url", server.url
    run = hive("sweep", "--questions", "q.jsonl", *arms)
    assert run.stdout.startswith("BEATS: local:sum against local:max: 1 target solved to 0."), (
        run.stderr
    )
    assert "Isolation: confirmed" in run.stdout
