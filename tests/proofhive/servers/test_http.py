import contextlib
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from actors.system.folders import cache_folder
from actors.system.install import install, make_once
from tests.command import Command, objects, wait_for
from tests.serving import body, errors, is_valid, serving

CLAIM = "theorem t (a b : Nat) (h : a ≤ b) : a < b + 1 := by\n"
RIGHT, SLOW = f"{CLAIM}  omega", f"{CLAIM}  sleep 600000\n  omega"


@pytest.fixture(scope="module")
def served(tmp_path_factory, lean):
    folder = tmp_path_factory.mktemp("served")
    with serving(Command(folder, folder, lean), "--jobs", "2", "--queue", "64") as server:
        yield server


def workers(server):
    found = []
    for process in psutil.Process(server.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] * (
                process.name() == "worker" and process.parent().name() != "worker"
            )
    return found


CLIENT = """
import json, sys
from kimina_client import KiminaClient, Snippet
client = KiminaClient(sys.argv[1])
client.test()
assert client.health() == {"status": "ok"}
snippets = [Snippet(id=str(n), code=code) for n, code in enumerate(json.load(sys.stdin))]
results = client.check(snippets, timeout=3, debug=True, batch_size=2).results
print("\\n" + json.dumps([r.analyze().status.value for r in sorted(results, key=lambda r: r.id)]))
"""


def test_the_real_client_works_unchanged_and_its_own_verdict_is_safe(served):
    python = install("Python 3.12", "python 3.12.*", cache_folder() / "python-for-tests", "")

    def make(folder):
        subprocess.run([python / "bin/python", "-m", "venv", folder], check=True)
        packages = "kimina-client==0.2.1", "pygments"  # It imports that, and does not ask for it.
        subprocess.run(
            [folder / "bin/pip", "install", "-q", *packages], check=True, capture_output=True
        )

    expected = {
        RIGHT: "valid",
        f"{CLAIM}  rfl": "lean_error",
        f"{CLAIM}  sorry": "sorry",
        f"axiom no : False\n{CLAIM}  exact no.elim": "lean_error",
        "example : 1 < 2 := by native_decide": "lean_error",
        "example : False := sorryAx _ true": "lean_error",
        SLOW: "timeout_error",
    }
    program = make_once(cache_folder() / "kimina-client-for-tests", make) / "bin/python"
    command, given = [program, "-c", CLIENT, served.url], json.dumps([*expected])
    run = subprocess.run(command, input=given, capture_output=True, text=True, timeout=200)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout.splitlines()[-1]) == [*expected.values()]


def plain(lean, code):
    run = subprocess.run([lean, "--json", "--stdin"], input=code, capture_output=True, text=True)
    names = {"information": "info"}
    return [
        (names.get(m["severity"], m["severity"]), m["pos"], m["endPos"], m["data"].strip())
        for m in objects(run.stdout)
    ]


def said(result):
    messages = result["response"].get("messages", ())
    return [(m["severity"], m["pos"], m.get("endPos"), m["data"]) for m in messages]


STEPS = (
    "have h1 : a < b + 2 := by\n    have := h\n    omega",
    "have h2 : a ≤ a ∧ True := by\n    constructor\n    · omega\n    · trivial",
    "have h3 : b = a := by\n    skip\n    rfl",
    "try simp at h",
    "trace_state",
    "first\n  | exact h\n  | skip",
    "cases a\n  <;> skip",
    "exact nothing",
    "have h4 : a = 1 := by sorry",
    "all_goals omega",
    "(",
)


@pytest.mark.parametrize("seed", range(3))
def test_samples_that_share_steps_get_just_what_plain_lean_says_of_each(served, lean, seed):
    chance = random.Random(seed)
    start = [*STEPS[:2], *chance.sample(STEPS[:-1], 2)]
    proofs = [start[: chance.randrange(1, 5)] + chance.sample(STEPS, n % 3) for n in range(12)]
    codes = [CLAIM + "".join(f"  {step}\n" for step in [*p, "all_goals omega"]) for p in proofs]
    expected = [plain(lean, code) for code in codes]
    for code, result, messages in zip(codes, served.check(*codes), expected, strict=True):
        assert said(result) == messages, code
    wrong = [any(m[0] == "error" or "`sorry`" in m[3] for m in each) for each in expected]
    assert [not is_valid(result) for result in served.check(*codes, first_error=True)] == wrong


def test_sorries_have_their_places_and_goals_and_no_error(served):
    (result,) = served.check(f"import Std\r\n-- ∀\r\n{CLAIM}  sorry\n")
    place = {"pos": {"line": 4, "column": 2}, "endPos": {"line": 4, "column": 7}}
    assert result["response"]["sorries"] == [place | {"goal": "a b : Nat\nh : a ≤ b\n⊢ a < b + 1"}]
    assert not errors(result)


def test_first_error_runs_nothing_after_it(served):
    late = f"{CLAIM}  have : a = b := by rfl\n  sleep 600000"
    assert served.check(late, timeout=1)[0] == {
        "id": "0",
        "time": 1,
        "error": "Lean REPL command timed out in 1.0 seconds",
    }
    assert [line for line, _ in errors(*served.check(late, timeout=60, first_error=True))] == [2]


def test_with_a_statement_a_snippet_must_prove_just_that(served):
    easier = "theorem t (a b : Nat) (h : a < b) : a < b + 1 := by omega"
    results = served.check(
        RIGHT, f"import Std\n{RIGHT}", easier, "", f"{CLAIM}  sorry", statement=CLAIM
    )
    assert [is_valid(result) for result in results] == [True, True, False, False, False]
    assert errors(results[2])[0][1].startswith("refused: ")
    assert is_valid(
        *served.check(f"import Std\n{RIGHT}", statement=f"import Std.Data.HashMap\n{CLAIM}")
    )
    assert is_valid(*served.check(RIGHT, statement=f"\ufeff{CLAIM}"))
    for bad in ("theorem t : nothing 1 := by", "Prove it.", f"#eval 1\n{CLAIM}"):
        assert served.check(RIGHT, statement=bad)[0]["error"].startswith("the statement cannot")


def test_no_snippet_sees_anothers_declarations_and_any_text_gets_an_answer(served):
    bad = "#check one", "import Nowhere\n", "\ud800", "\0", "\ufeff", "a\rb", "-" * 2**21, "#eval 1"
    results = served.check("def one := 1", "", *bad, "def one := 2")
    assert [bool(errors(result)) for result in results] == [False] * 2 + [True] * len(bad) + [False]


def test_the_older_routes(served):
    codes = [{"custom_id": 1, "proof": RIGHT, "code": "("}, {"custom_id": 1, "code": "("}]
    for path in ("/verify", "/one_pass_verify_batch"):
        results = served.send(path, {"codes": codes})[1]["results"]
        assert [(r["custom_id"], is_valid(r)) for r in results] == [("1", True), ("1", False)]
        assert results[0]["response"]["time"] > 0
    assert "/api/check" in served.send("/docs")[1]["paths"]


@pytest.mark.parametrize(
    ("sent", "status", "words"),
    [
        (body(RIGHT, infotree="full"), 422, "no info trees"),
        (body(), 422, "at least 1"),
        ({"snippets": [{"id": "a", "code": ""}] * 2}, 422, "unique"),
        ({"snippets": [{"id": "\ud800", "code": ""}]}, 422, "unicode"),
        (body(RIGHT, timeout=10**6), 422, "3600"),
        (b"{", 422, "not JSON"),
        (body(*[""] * 65), 413, "at most 64"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(served, sent, status, words):
    found, reply = served.send("/api/check", sent)
    assert found == status and words in json.dumps(reply)


def test_with_no_key_a_web_page_cannot_use_it(served):
    assert served.send("/api/check", body(RIGHT), {"Origin": "http://page.invalid"})[0] == 403
    assert served.send("/api/check", body(RIGHT), {"Host": "page.invalid"})[0] == 400


def test_any_address_but_loopback_needs_a_key_and_a_key_is_checked(hive):
    refused = hive("serve", "--host", "0.0.0.0", "--port", "0")
    assert refused.returncode == 2 and "LEAN_SERVER_API_KEY" in refused.stderr
    with serving(hive, "--first-error", LEAN_SERVER_API_KEY="secret") as server:
        keys = [{}, *({"Authorization": key} for key in ("other", "secret", "Bearer secret"))]
        replies = [server.send("/api/check", body("#check a\n#check b"), key) for key in keys]
        assert [status for status, _ in replies] == [401, 401, 200, 200]
        assert len(errors(replies[2][1]["results"][0])) == 1
        assert server.send("/health") == (200, {"status": "ok"})


def test_a_full_queue_answers_429_until_its_client_hangs_up_and_that_costs_no_import(served):
    served.check(*(f"{RIGHT} -- {n}" for n in range(8)))
    before, slow = workers(served), body(*(f"{SLOW} -- {n}" for n in range(64)), timeout=600)
    with ThreadPoolExecutor() as threads:
        # The slow request is itself turned away if a probe is in the queue just then.
        waiting = threads.submit(
            wait_for, lambda: served.send("/api/check", slow, timeout=4)[0] != 429
        )
        wait_for(lambda: waiting.done() or served.send("/api/check", body("\0"))[0] == 429)
        assert isinstance(waiting.exception(), TimeoutError)
    wait_for(lambda: served.send("/api/check", body("\0"))[0] == 200)
    assert all(map(is_valid, served.check(*(f"{RIGHT} -- again {n}" for n in range(8)))))
    assert workers(served) == before


@pytest.mark.parametrize("above", [0, 1, 2], ids=["lean", "checker", "host"])
def test_every_snippet_is_answered_rightly_though_a_process_is_killed(served, above):
    served.check(RIGHT, reuse=False)
    codes = [f"{CLAIM}  sleep 150\n  {('omega', 'rfl')[n % 2]} -- {above} {n}" for n in range(24)]
    with ThreadPoolExecutor() as threads:
        asked = threads.submit(served.check, *codes)
        worker = wait_for(lambda: [each for each in workers(served) if each.children(True)[1:]])[0]
        outside = [each for each in worker.parents() if each.name() != "bwrap"]
        host = next(each for each in outside if each.ppid() == served.pid)
        [worker, outside[0], host][above].kill()
        assert [is_valid(result) for result in asked.result()] == [True, False] * 12
        assert not any("error" in result for result in asked.result())
