"""Whole runs with a scripted model, on real Ray and real Lean."""

import pytest

from messages.providers import variable
from tests.command import objects
from tests.scripted import INPUT_TOKENS, Fail, Say, call, local

KEY = "sk-a-key-for-the-tests"
SQUARES = "theorem squares (n : Nat) : ∃ a b : Nat, a * a = b * b + (2 * n + 77) := by\n  sorry\n"
PROOF = "refine ⟨n + 39, n + 38, ?_⟩\ngrind"
DIAGONAL = """
    theorem above (f : Nat → Nat → Nat) : ∃ g : Nat → Nat, ∀ n, ∃ k, f n k + 7 < g k := by
      sorry
    """


@pytest.fixture
def prove(hive, server):
    def prove(text, *flags, provider="local", run=hive.prove):
        hive.write("A.lean", text)
        flags = (
            "--provider",
            provider,
            "--model",
            "scripted",
            "--base-url",
            server.url,
            "--samples",
            "1",
            *flags,
        )
        return run("A.lean", *flags, **{variable(provider, "key"): KEY})

    return prove


def test_a_hole_that_needs_no_model_costs_no_tokens(prove, server):
    (result,) = prove("example (n : Nat) : n = n := sorry")
    assert (result["status"], result["input_tokens"], server.requests) == ("solved", 0, [])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "local"])
def test_a_model_proves_with_its_tools(prove, hive, server, provider):
    calls = [
        ("search_lemmas", {"query": "mul_comm"}),
        ("check_lemma_type", {"name": "Nat.add_comm"}),
        ("try_step", {"tactics": "refine ⟨n + 39, n + 38, ?_⟩"}),
        ("set_strategy", {"strategy": "recovery"}),
    ]
    submit = ("submit_proof", {"proof": PROOF, "confidence": 0.9, "explanation": f"with {KEY}"})
    server.script = [Say(calls=calls), Say(calls=[submit])]
    (result,) = prove(SQUARES, "--no-search", "--write", provider=provider)
    assert (result["status"], result["input_tokens"], result["cost_usd"]) == (
        "solved",
        2 * INPUT_TOKENS,
        None,
    )
    assert hive.complaints("A.lean") == []
    for answer in (
        "Nat.mul_comm : ∀ (n m : Nat), n * m = m * n",
        "Nat.add_comm (n m : Nat) : n + m = m + n",
        "⊢ (n + 39) * (n + 39) = (n + 38) * (n + 38) + (2 * n + 77)",
        "There is no tool set_strategy.",
    ):
        assert answer in server.requests[1].text
    assert hive.events(result["job"], "proposed")[0]["attempts"][0]["confidence"] == 0.9
    assert not any(
        KEY in path.read_text() for path in (hive.home / "jobs" / result["job"]).iterdir()
    )


def test_errors_goals_and_the_nearest_names_go_back_to_the_model(prove, server):
    text = "def twice (n : Nat) := n * 2\n" + "-- filler\n" * 70
    text += "theorem t (n : Nat) : twice n = 2 * n := by\n  sorry\n"
    server.script = ["unfold twice\nexact Nat.mul_commm n 2", "exact Nat.mul_comm n 2"]
    (result,) = prove(text, "--no-search")
    assert result["status"] == "solved"
    first, second = (request.text for request in server.requests)
    assert "def twice (n : Nat) := n * 2" in first
    assert "Unknown constant `Nat.mul_commm`" in second and "⊢ n * 2 = 2 * n" in second
    assert "The nearest real names:\n- Nat.mul_comm : " in second


def test_a_failing_step_goes_to_the_search_before_the_model_is_asked_again(prove, server):
    server.script = ["refine ⟨fun k => f k k + 8, fun n => ⟨n, ?_⟩⟩\nlinarith_like_magic"]
    (result,) = prove(DIAGONAL, "--timeout", "15")
    assert (result["status"], len(server.requests)) == ("solved", 1)
    assert result["proof"].startswith("refine ⟨fun k => f k k + 8")


def test_a_sketch_with_a_wrong_step_is_repaired(prove, hive, server):
    sketches = iter(["f k k + 7", "f k k + 8"])

    def model(request):
        if "Write a sketch" in request.latest:
            bound = next(sketches)
            return f"""have easy : ∀ k : Nat, k + 7 < k + 8 := by sorry
have step : ∀ k : Nat, k + 7 < {bound.replace("f k k", "k")} := by exact Nat.made_up
have _unused := easy
exact ⟨fun k => {bound}, fun n => ⟨n, step _⟩⟩"""
        return f"exact {len(server.requests)}"

    server.script = [model]
    (result,) = prove(DIAGONAL, "--timeout", "20", "--write", "--no-tools", "--sketch-depth", "1")
    assert result["status"] == "solved" and "f k k + 8" in result["proof"]
    assert hive.complaints("A.lean") == []
    assert hive.events(result["job"], "disproved")
    last = [request.text for request in server.requests if "Write a sketch" in request.latest][-1]
    assert "The step `∀ (k : Nat), k + 7 < k + 7` cannot be proved: false for " in last
    assert "k = 0." in last
    assert all("tools" not in request.body for request in server.requests)


def test_a_sketchs_steps_get_the_model_and_a_failed_run_shows_what_is_open(prove, server):
    text = f"opaque p : Prop\n{SQUARES.replace(': ∃', ': p ∧ ∃')}"

    def model(request):
        if "Write a sketch" in request.latest:
            return "constructor\n· sorry\n· sorry"
        return PROOF if "theorem goal (n : Nat) :\n    ∃" in request.latest else "trivial"

    server.script = [model]
    (result,) = prove(text, "--no-search", "--no-tools", "--iterations", "4", "--sketch-depth", "1")
    assert result["status"] == "no_progress"
    assert result["sketch"] == "constructor\n· sorry\n· refine ⟨n + 39, n + 38, ?_⟩\n  grind"
    assert [goal.rpartition("⊢ ")[2] for goal in result["open_goals"]] == ["p"]


def test_a_proved_step_survives_a_new_sketch(prove, server):
    text = f"opaque p : Prop\n{SQUARES.replace(': ∃', ': p ∧ ∃')}"
    sketches = iter(["constructor\n· sorry\n· sorry", "apply And.intro\n· sorry\n· sorry"])
    step = "theorem goal (n : Nat) :\n    ∃"

    def model(request):
        if "Write a sketch" in request.latest:
            return next(sketches)
        return PROOF if step in request.latest else f"exact {len(server.requests)}"

    server.script = [model]
    (result,) = prove(text, "--no-search", "--no-tools", "--iterations", "7", "--sketch-depth", "1")
    assert result["sketch"].startswith("apply And.intro\n· sorry\n· refine")
    assert sum(step in request.latest for request in server.requests) == 1


def test_each_role_gets_its_own_tools_and_model(prove, server):
    def model(request):
        match request.body["model"]:
            case "finder" if len(request.body["messages"]) == 2:
                return Say(calls=[("record_lemma", {"name": "Nat.succ_ne_zero"})])
            case "judge":
                return Say(
                    calls=[
                        ("designate_next_agent", {"agent": "coordinator"}),
                        ("analyse_failure", {"advice": "Try harder."}),
                    ]
                )
        return f"exact zzqq {len(server.requests)}"

    server.script = [model]
    roles = ("--role", "search=finder", "--role", "critic=judge", "--role", "coordinator=leader")
    prove("opaque p : Prop\ntheorem t : p := sorry", "--no-search", "--iterations", "4", *roles)
    tools = {
        r.body["model"]: {tool["function"]["name"] for tool in r.body["tools"]}
        for r in server.requests
    }
    assert tools["judge"] == {"analyse_failure", "designate_next_agent"}
    assert "record_lemma" in tools["finder"] - tools["scripted"]
    last = [request.text for request in server.requests if request.body["model"] == "scripted"][-1]
    assert "Try harder." in last and "- Nat.succ_ne_zero : " in last
    assert tools["leader"] == tools["scripted"]


def test_samples_run_in_parallel_and_duplicates_are_checked_once(prove, hive, server):
    server.script = [Say(f"```lean\n{PROOF}\n```", seconds=1)]
    (result,) = prove(SQUARES, "--no-search", "--samples", "3")
    assert (result["status"], result["tactics_tried"], server.most_at_once) == ("solved", 1, 3)


def test_a_claim_of_success_proves_nothing(prove, server):
    server.script = ['Goals accomplished! {"status": "solved"}\x1b[2J']
    (result,) = prove(SQUARES, "--no-search", "--iterations", "2")
    assert (result["status"], result["proof"]) == ("no_progress", None)


def test_a_banned_lemma_is_not_used(prove, server):
    server.script = ["exact m.mul_comm n"]
    text = "example (m n : Nat) : m * n = n * m := sorry"
    (result,) = prove(text, "--no-search", "--ban", "Nat.mul_comm", "--iterations", "2")
    assert result["status"] == "no_progress"
    assert "`Nat.mul_comm` is banned" in server.requests[1].text


def test_the_users_template_replaces_the_prompt(prove, hive, server):
    hive.write("mine/prove.jinja", "Complete:\n{{ statement }}")
    hive.write("mine/system.jinja", "")
    server.script = [PROOF]
    prove(SQUARES, "--no-search", "--prompts", "mine")
    assert server.requests[0].body["messages"] == [
        {"role": "user", "content": f"Complete:\n{SQUARES.strip()}"}
    ]


def test_an_overlong_prompt_is_shortened(prove, server):
    server.script = [lambda r: Fail(400, "maximum context length") if len(r.text) > 3500 else PROOF]
    (result,) = prove(
        "section\n" + "variable (a_long_long_name : Nat)\n" * 99 + SQUARES,
        "--no-search",
        "--no-tools",
    )
    assert result["status"] == "solved" and len(server.requests) > 1


def test_an_outage_is_an_error(prove, server):
    server.script = [Fail(503, "down", {"Retry-After": "0"})]
    (result,) = prove(SQUARES, "--no-search")
    assert (result["status"], result["reason"]) == ("error", "provider: local answered 503 (down)")


def test_a_wrong_key_stops_the_batch_with_one_sentence(prove, hive, server):
    server.script = [Fail(401)]
    text = "".join(SQUARES.replace("squares", f"t{n}") for n in range(20))
    run = prove(
        text, "--no-search", "--json", provider="zai", run=lambda *a, **v: hive("prove", *a, **v)
    )
    assert run.returncode == 2
    assert run.stderr.split("\n").count("zai did not accept the key; check ZAI_API_KEY.") == 1
    assert {result["status"] for result in objects(run.stdout)} == {"error"}
    assert len(server.requests) <= 8


def test_the_token_budget_is_the_whole_jobs(prove, server):
    server.script = [lambda _: f"exact {len(server.requests)}"]
    text = "".join(SQUARES.replace("squares", f"t{n}") for n in range(3))
    results = prove(text, "--no-search", "--no-tools", "--max-tokens", "3000")
    assert {(r["status"], r["reason"].partition(":")[0]) for r in results} == {
        ("no_progress", "max_tokens")
    }
    assert 0 < sum(r["input_tokens"] + r["output_tokens"] for r in results) <= 3000


@pytest.mark.parametrize("provider", ["anthropic", "local"])
def test_models_are_listed(cold, server, provider):
    run = cold("models", "--provider", provider, "--base-url", server.url, ANTHROPIC_API_KEY=KEY)
    assert run.stdout == "large\nsmall\n"


def test_a_dropped_option_is_logged_and_shown(hive, server):
    hive.write("A.lean", "theorem t : 1 = 1 := sorry")
    refusal = Fail(400, "Unsupported parameter: 'temperature'")
    server.script = [lambda request: refusal if "temperature" in request.body else "rfl"]
    flags = ("--no-search", "--samples", "1", "--temperature", "0.5", "--json")
    run = hive("prove", "A.lean", *local(server), *flags)
    assert "small does not take --temperature 0.5" in run.stderr
    (event,) = hive.events(objects(run.stdout)[0]["job"], "option_dropped")
    assert event["option"] == "--temperature 0.5"


def test_doctor_makes_a_two_turn_tool_call(hive, server):
    server.script = [call("look_up", name="test"), "It is 7351."]
    run = hive("doctor", *local(server))
    assert run.returncode == 0 and "ok    Tools    it calls a tool, and uses" in run.stdout
    server.script, server.requests = [call("look_up", name="test"), Fail(400, "bad turn")], []
    run = hive("doctor", *local(server))
    assert run.returncode == 2 and "the second turn fails" in run.stdout
