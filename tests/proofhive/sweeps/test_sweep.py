import asyncio
import csv
import json
import shutil

import pytest

from messages.log import Header, Note
from messages.settings import Settings
from messages.sweeps import Arm, Plan, SweepCell, SweepTarget
from proofhive import AsyncClient
from tests.browser import browser
from tests.command import ROOT, objects, wait_for
from tests.scripted import Fail, Silence, call, local

TWO = "theorem a (n : Nat) : 0 + n = n := by\n  sorry\ntheorem t : True := sorry\n"
HOSTILE = '=1+1 <img src=x onerror="window.hit=1"></script> [a](b) | *c*'


@pytest.fixture(scope="module")
def page():
    with browser() as page:
        yield page


def results(folder):
    found = [json.loads(path.read_text()) for path in folder.rglob("*_result.json")]
    return {(each["arm"], each["seed"]): each for each in found}


def arms(server, *models):
    named = (word for model in models for word in ("--arm", f"local:{model}"))
    return *named, "--base-url", server.url, "--no-search", "--samples", "1", "--iterations", "1"


@pytest.mark.parametrize("order", [("good", "bad"), ("bad", "good")])
def test_each_arm_faces_the_same_bytes_whichever_solves_first(hive, server, order):
    path = hive.write("A.lean", TWO)
    server.script = [lambda r: "omega" if r.body["model"] == "good" else "rfl"]
    run = hive(
        "sweep", "A.lean", *arms(server, *order), "--seeds", "2", "--parallel", "1", "--out", "s"
    )
    assert run.returncode == 0 and path.read_text() == TWO, run.stderr
    assert run.stdout.startswith("BEATS" if order[0] == "bad" else "NO BEATS")
    assert "Isolation: confirmed" in run.stdout and "(true_placeholder_goal)" in run.stdout
    assert len(server.requests) == 4
    assert len({json.dumps(request.body["messages"]) for request in server.requests}) == 1
    cells = results(hive.folder / "s")
    assert len({cell["snapshot"] for cell in cells.values()}) == 1
    expected = {
        "name": "custom_A_L2", "provider": "local", "result_kind": "solved", "original_sorry": 2,
        "final_sorry": 1, "sorry_delta": -1, "actual_iterations": 1, "iterations": 1,
        "result": {"verified_tactic_count": 1, "best_sorry": 1},
    }  # fmt: skip
    assert expected.items() <= cells["local:good", 2].items()
    assert cells["local:bad", 2]["sorry_delta"] == 0
    for place in ("s", "s/cells"):
        again = hive("compare", place, "--baseline", f"local:{order[0]}")
        assert again.stdout.split("\n")[0] == run.stdout.split("\n")[0]
    one = next((hive.folder / "s").rglob("*_result.json"))
    one.write_text(json.dumps(json.loads(one.read_text()) | {"snapshot": "another"}))
    assert "signs of contamination" in hive("compare", "s").stdout.split("\n")[0]


def test_an_outage_is_missing_data_and_resuming_runs_only_that(hive, server):
    hive.write("A.lean", TWO)
    server.script = [lambda r: "omega" if r.body["model"] == "b" else Fail(503)]
    run = hive("sweep", "A.lean", *arms(server, "a", "b"), "--out", "s", PROOFHIVE_RETRIES="0")
    assert run.returncode == 1 and "missing cells could change the answer" in run.stdout
    assert results(hive.folder / "s")["local:a", 1]["result_kind"] == "provider_outage"
    server.script, asked = ["rfl"], len(server.requests)
    again = hive("resume", "s")
    assert again.returncode == 0 and again.stdout.startswith("BEATS")
    assert [request.body["model"] for request in server.requests[asked:]] == ["a"]
    assert results(hive.folder / "s")["local:a", 1]["result_kind"] == "no_progress"


def test_budgets_are_each_cells_own_and_the_sweeps_leaves_cells_missing(hive, server):
    hive.write("A.lean", TWO)
    hive.write(
        "s.toml",
        f"""
        targets = "A.lean"
        search = false
        provider = "local"
        base_url = "{server.url}"
        samples = 1
        iterations = 2
        prices = {{ m = {{ input = 1, output = 10 }} }}
        arms = [{{ name = "poor", model = "m", max_tokens = 50 }}, {{ name = "rich", model = "m" }}]
        """,
    )
    server.script = ["omega"]
    (dry,) = objects(hive("sweep", "s.toml", "--dry-run", "--json", "--seeds", "3").stdout)
    assert len(dry["cells"]) == 6 and dry["max_cost_usd"] == pytest.approx(3 * 96_050 * 10 / 1e6)
    run = hive("sweep", "s.toml", "--max-tokens", "5000", "--out", "s")
    assert run.returncode == 2 and "budget is spent" in run.stderr and not server.requests
    assert hive("resume", "s", "--max-tokens", "50000").stdout.startswith("BEATS: rich")
    assert results(hive.folder / "s")["poor", 1]["reason"].startswith("max_tokens: the cell has")


def test_what_the_shared_search_closes_is_found_once_and_counted_apart(hive, server):
    hive.write("A.lean", TWO + "theorem h (f : Nat → Nat) : ∃ n, f n ≤ f (n + 1) := sorry\n")
    server.script = ["rfl"]
    named = "--arm", "local:a", "--arm", "local:b", "--base-url", server.url
    run = hive(
        "sweep",
        "A.lean",
        *named,
        "--timeout",
        "6",
        "--json",
        "--samples",
        "1",
        PROOFHIVE_STAGNATION="1",
    )
    (found,) = objects(run.stdout)
    assert (
        found["verdicts"][0]["reason"] == "nothing was solved" and found["arms"][0]["targets"] == 1
    )
    assert "settled 1 target" in found["remarks"][0]
    searches = [
        turn["run"]
        for turn in hive.turns(found["job"])
        for event in turn["events"]
        if event.get("method") == "closers"
    ]
    assert sorted(searches) == ["search.0", "search.1"]


def test_the_example_needs_no_key_and_its_report_works_in_a_browser(hive, page):
    shutil.copytree(ROOT / "examples/sweep", hive.folder / "example")
    run = hive("sweep", "example/sweep.toml", "--seeds", "1", "--out", "s")
    assert run.returncode == 0 and run.stdout.startswith("BEATS: search against"), run.stderr
    assert hive("report", "s", "-o", "r.html").returncode == 0
    grounds = set()
    for scheme in ("light", "dark"):
        page.open(hive.folder / "r.html", scheme)
        grounds.add(page("getComputedStyle(document.body).backgroundColor"))
    assert len(grounds) == 2 and page("document.querySelector('h1').textContent").startswith(
        "BEATS"
    )
    assert page("document.querySelectorAll('svg .line').length") == 2  # No cost, so no chart.
    story = page.story("#grid td:nth-child(3) .good")
    assert all(part in story for part in ("⊢", "verifier → success", "accepted:"))
    address = page("location.href")
    page.visit("about:blank", "true")
    page.visit(address, "document.querySelector('#detail')?.open")
    assert page("document.querySelector('#detail').textContent") == story
    names = "[...document.querySelectorAll('#grid td:first-child')].map(x => x.textContent)"
    page("detail.close(); document.querySelector('#grid th button').click()")
    rising = page(names)
    page("document.querySelector('#grid th button').click()")
    assert page(names) == rising[::-1] != rising
    assert not page.trouble()


def test_a_jobs_report_shows_subgoals_and_keeps_a_models_text_as_text(hive, server, page):
    hive.write("A.lean", "theorem a (n : Nat) : 0 + n = n ∧ n = n := by\n  sorry\n")
    sketch = "have h : 0 + n = n := by sorry\nexact ⟨h, rfl⟩"
    server.script = [f"{HOSTILE}\n```lean\n{sketch}\n```"]
    model = "--provider", "local", "--base-url", server.url, "--model", "m"
    (result,) = hive.prove(
        "A.lean", *model, "--iterations", "9", "--ban", "x", "--no-search", "--try", "rfl"
    )
    hive("report", result["job"], "-o", "r.html")
    page.open(hive.folder / "r.html")
    story = page.story("#grid .mark")
    assert HOSTILE in story and "Subgoals" in story
    assert server.requests[0].body["messages"][-1]["content"] in story
    assert page("[window.hit, document.images.length]") == [None, 0] and not page.trouble()


def test_a_reader_learns_why_a_hole_was_missed_by_keyboard_and_on_a_phone(hive, server, page):
    text = "opaque p : Prop\ntheorem a : p ∧ 1 = 1 := by\n  sorry\ntheorem t : True := sorry\n"
    hive.write("A.lean", text)
    sketch, talk = "constructor\n· sorry\n· rfl", "a" * 9000 + " THE MIDDLE " + "z" * 9000
    server.script = [call("try_step", tactics=sketch), f"{talk}\n```lean\n{sketch}\n```"]
    flags = "--no-search", "--samples", "1", "--iterations", "1", "--out", "job"
    hive.prove("A.lean", *local(server), *flags)
    hive("report", "job", "-o", "r.html")
    page.ask(
        "Emulation.setDeviceMetricsOverride",
        width=360,
        height=600,
        deviceScaleFactor=1,
        mobile=True,
    )
    page.open(hive.folder / "r.html")
    assert "Write the real statement." in page.story("#grid tr:nth-child(2) .mark")
    story = page.story("#grid .mark")
    for part in ("more --iterations", f"The best sketchCopy{sketch}", "leaves open", "THE MIDDLE"):
        assert part in story
    said = page("document.querySelector('.call').innerText")
    assert sketch in said and "Line 2: this `sorry` is open." in said
    page("navigator.clipboard.writeText = async text => window.copied = text")
    for _ in range(4):  # Past the address, the reason and the goal.
        page.press("Tab", 9)
    page.press("Enter", 13)
    assert page("window.copied") == sketch
    page("detail.scrollTop = 1e6")
    assert page(
        "detail.scrollTop > 0 && document.querySelector('.bar').getBoundingClientRect().top >= 0"
    )
    assert page("document.documentElement.scrollWidth") == 360
    page("history.back()")
    page.wait("!detail.open && !location.hash && document.querySelector('#grid tr')")
    page("location.hash = 'target=gone'")
    page.wait("!lost.hidden")
    page.ask("Emulation.clearDeviceMetricsOverride")
    assert not page.trouble()


def test_a_job_that_its_time_limit_ended_is_unfinished_and_no_error(hive, server, page):
    hive.write("A.lean", TWO)
    server.script = [Silence()]
    hive("prove", "A.lean:2", *local(server), "--no-search", "--time-limit", "8", "--out", "job")
    hive("report", "job", "-o", "r.html")
    page.open(hive.folder / "r.html")
    assert page("document.querySelector('h1').textContent") == "1 hole: 1 unfinished."
    assert "proofhive resume " in page.story("#grid .mark")


def test_ten_thousand_cells_open_a_page_at_a_time_and_names_stay_text(cold, page):
    names = [HOSTILE, *(f"t{n}" for n in range(1, 1250))]
    plan = Plan(
        arms=tuple(Arm(name=name, settings=Settings()) for name in ("a", HOSTILE)),
        aims=tuple(SweepTarget(id=name, name="", goal=name, snapshot="s") for name in names),
        seeds=(1, 2, 3, 4),
    )
    cells = [
        SweepCell(
            arm=plan.arms[arm].name,
            target=names[target],
            seed=seed,
            outcome="solved" if target % (3 - arm) else "no_progress",
            reason=HOSTILE,
            run=plan.run(arm, target, seed),
        )
        for arm, target, seed in plan.order()
    ]
    lines = [Header(job="j", team="prover", at=0, versions={}, settings={})]
    lines += [Note(at=0, event=event) for event in (plan, *cells)]
    cold.write("job/events.jsonl", "".join(line.model_dump_json() + "\n" for line in lines))
    for form in ("html", "csv", "md"):
        assert cold("report", "job", "-o", f"r.{form}").returncode == 0
    page.open(cold.folder / "r.html")
    assert page("document.querySelectorAll('.mark').length") == 800
    for control, times in (("#next", 13), ("#grid th button", 1)):
        page(f"document.querySelector({control!r}).focus()")
        for _ in range(times):
            page.press("Enter", 13)
        assert page(f"document.activeElement == document.querySelector({control!r})")
        assert page("document.querySelector('#page').textContent") == f"{times} of 13"
    page("filter.value = 't1249'; filter.oninput()")
    assert "t1249" in page.story("#grid .mark")
    assert page("[window.hit, document.images.length]") == [None, 0] and not page.trouble()
    with (cold.folder / "r.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 10_000 and rows[0]["target"] == f"'{HOSTILE}"
    markdown = (cold.folder / "r.md").read_text()
    assert "<img" not in markdown and "[a]" not in markdown and " | *c*" not in markdown


def test_a_proving_jobs_report_has_its_tokens_and_what_could_not_be_checked(hive, server):
    hive.write("A.lean", TWO)
    hive.write("Imports.lean", "import Nowhere\nexample : 1 = 1 := sorry")
    server.script = ["omega"]
    model = "--provider", "local", "--base-url", server.url, "--model", "m", "--no-search"
    run = hive("prove", "A.lean:2", "Imports.lean", "Gone.lean", "--json", "--out", "job", *model)
    (result,) = objects(run.stdout)
    table = hive("report", "job", "--format", "csv", "-o", "-").stdout
    proved, *unchecked = csv.DictReader(table.splitlines())
    assert int(proved["input_tokens"]) == result["input_tokens"] > 0
    assert proved["cost_usd"] == ("" if result["cost_usd"] is None else str(result["cost_usd"]))
    assert [row["reason"].split()[0] for row in unchecked] == ["Gone.lean", "Imports.lean"]
    hive("report", "job")
    assert "Imports.lean cannot be checked" in (hive.folder / "job/report.html").read_text()


async def test_cancelling_the_task_stops_a_sweep(hive, server, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(hive.home))
    server.script = [Silence()]
    arms = [{"provider": "local", "model": name} for name in "ab"]
    spec = {"targets": [str(hive.write("A.lean", TWO))], "arms": arms}
    async with AsyncClient(base_url=server.url, search=False) as client:
        task = asyncio.create_task(client.sweep(spec, out=hive.folder / "s"))
        await asyncio.to_thread(wait_for, lambda: server.requests or task.done())
        assert task.cancel(), task.result()
        log = hive.folder / "s/events.jsonl"
        await asyncio.to_thread(wait_for, lambda: '"stopped":true' in log.read_text())
