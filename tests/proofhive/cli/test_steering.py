"""What each agent says changes what is tried, and a project's own tactics are tried too."""

import pytest

from messages.settings import ROLES
from tests.command import objects

# No lemma speaks of these, and only `close_it` can cite the constructor.
OWN = """\
inductive Wrapped (p : Prop) : Prop | mk : p → Wrapped p
@[irreducible] def Done (n : Nat) : Prop := Wrapped (n = n)
macro "close_it" : tactic => `(tactic| with_unfolding_all exact Wrapped.mk rfl)
"""
UNFOLDING = ("unfold_program", "simp", "simp_with_definition", "unfold", "grind", "typed_tactics")
UNFOLDING += ("grind_with_constructors", "induction_then_grind", "grind_with_lemmas", "chain")
UNFOLDING += ("fun_induction",)
FOLDED = [word for rule in UNFOLDING for word in ("--without", rule)]
DEEP = f"{OWN}example : ∀ n, n = 3 → Done n ∧ Done (n + 1) := by\n  sorry\n"
HOPELESS = "opaque p : Prop\nexample : p := sorry\n"


def methods(hive, result, run=None):
    turns = hive.turns(result["job"], run or result["run"])
    found = (e["method"] for turn in turns for e in turn["events"] if e["kind"] == "proposed")
    return list(filter(None, found))


def sent(hive, result, kind):
    envelopes = filter(None, (turn["sent"] for turn in hive.turns(result["job"], result["run"])))
    return [each for each in envelopes if each["payload"]["kind"] == kind]


def story(hive, result):
    return hive("show", result["job"]).stdout


def test_the_coordinator_chooses_by_the_goal_and_widens_a_search_that_ran_dry(hive):
    hive.write("A.lean", HOPELESS)
    (result,) = hive.prove("A.lean")
    assert methods(hive, result) == ["closers", "counterexample", "shallow", "wide", "library"]
    told = [line.strip() for line in story(hive, result).split("\n")]
    at = told.index("critic: more time would not help that search")
    assert told[at - 1].endswith("; the search ran out of moves")
    assert told[at + 1] == "coordinator: the search ran out of moves, so widen it (refinement)"


def test_a_goal_that_passed_every_test_is_not_tested_again(hive, server):
    hive.write("A.lean", "opaque p : Prop\nexample : p ∧ True := sorry\n")
    server.script = ["constructor\n· exact 1\n· trivial", "apply And.intro\n· exact 2\n· trivial"]
    server.script += ["refine ⟨?_, trivial⟩\nsorry"]
    flags = ("--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1")
    (result,) = hive.prove("A.lean", *flags, "--no-tools", "--iterations", "9", "--timeout", "18")
    steps = dict.fromkeys(turn["run"] for turn in hive.turns(result["job"]) if "/" in turn["run"])
    tested = ["counterexample" in methods(hive, result, step) for step in steps]
    assert tested[:2] == [True, False]


@pytest.mark.parametrize(
    ("wrong", "diagnosis"), [("Nat.mul_commm", "unknown"), ("Nat.add_comm", "mismatched")]
)
def test_search_finds_the_lemma_that_was_meant_and_tactic_proposes_it(hive, wrong, diagnosis):
    hive.write("A.lean", "example (a b : Nat) : a * b = b * a := sorry")
    (result,) = hive.prove("A.lean", "--try", f"exact {wrong} a b")
    (said,) = sent(hive, result, "diagnosis")
    assert (said["recipient"], said["payload"][diagnosis]) == ("search", [wrong])
    assert result["proof"] == "exact Nat.mul_comm a b"


def test_the_critic_hands_on_a_step_that_made_progress(hive):
    hive.write("A.lean", f"{OWN}example : Done 1 ∧ ∀ n, n = 3 → n + n = 6 := by\n  sorry\n")
    step = "refine ⟨by close_it, ?_⟩"
    assert hive.prove("A.lean", *FOLDED, "--timeout", "3")[0]["status"] == "no_progress"
    (result,) = hive.prove("A.lean", *FOLDED, "--try", step)
    assert result["proof"].startswith(step) and "works, but leaves goals" in story(hive, result)


def test_tactic_leaves_made_up_lemmas_for_the_long_search(hive):
    hive.write(
        "A.lean",
        """
        def total : List Nat → Nat | [] => 0 | x :: xs => x + total xs
        def totalFrom : List Nat → Nat → Nat | [], a => a | x :: xs, a => totalFrom xs (a + x)
        example (xs : List Nat) : totalFrom xs 0 = total xs := sorry
        """,
    )
    (result,) = hive.prove("A.lean")
    short, long = (each["payload"]["without"] for each in sent(hive, result, "proposal")[-2:])
    assert (short, long) == (["recursion_invariant", "guess_lemma"], [])
    assert "have key" in result["proof"] and "from the rules `" in story(hive, result)


def test_a_rule_that_only_crashes_lean_is_left_out_once_the_verifier_reports_it(hive):
    boom = 'elab "boom" : tactic => do IO.Process.exit 1'
    hive.write("A.lean", f"import Lean.Elab.Tactic.Basic\n{boom}\n{HOPELESS}")
    hive.write("proofhive.toml", 'rules = [{tactic = "boom", goal = "p"}]')
    (result,) = hive.prove("A.lean", "--iterations", "4")
    crashing = [each["payload"]["crashing"] for each in sent(hive, result, "report")]
    assert crashing[-1] == ["boom"] == sent(hive, result, "proposal")[-1]["payload"]["without"]


@pytest.mark.parametrize("backend", ["native", "portable"])
def test_a_projects_tactic_is_tried_at_any_depth_where_its_pattern_fits(hive, backend):
    hive.write("A.lean", DEEP)
    hive.write("proofhive.toml", '[[rules]]\ntactic = "close_it"\ngoal = "Done _"')
    (result,) = hive.prove("A.lean", *FOLDED, "--backend", backend, "--write")
    assert "constructor <;> close_it" in result["proof"] and hive.complaints("A.lean") == []


def test_a_projects_rule_that_does_not_fit_or_parse_is_not_tried(hive):
    hive.write("A.lean", DEEP)
    rules = '{tactic = "close_it", goal = "_ ≤ _"}, {tactic = "not_here"}'
    hive.write("proofhive.toml", f"rules = [{rules}]")
    (result,) = hive.prove("A.lean", *FOLDED, "--timeout", "3")
    assert result["reason"].endswith("; Lean cannot read your rule `not_here` here")


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ('without = ["omeg"]', "omeg is not a built-in rule of the search; did you mean omega?"),
        ('[[rules]]\ntactic = "a"\ngaol = "b"', "rules.0.gaol is not a key of a rule; those are"),
        ('[[rules]]\ngoal = "b"', "rules.0.tactic field required"),
    ],
)
def test_a_mistake_in_the_rules_is_named(cold, toml, said):
    cold.write("A.lean", HOPELESS)
    cold.write("proofhive.toml", toml)
    run = cold("prove", "A.lean")
    assert run.returncode == 2 and said in run.stderr


def test_each_actor_logs_to_the_jobs_file_down_to_the_level_asked_for(hive, server):
    hive.write("A.lean", "example : 1 = 1 := sorry")
    server.script = ["skip", "rfl"]
    model = ("--provider", "local", "--base-url", server.url, "--model", "m", "--samples", "1")
    (result,) = hive.prove("A.lean", *model, "--no-search", "--log-level", "debug", "--out", "a")
    lines = objects((hive.folder / "a/actors.log").read_text())
    whose = {(line["actor"], line.get("agent"), line.get("run")) for line in lines}
    assert {line["job"] for line in lines} == {result["job"]}
    assert whose >= {
        *((role, role, "0.0") for role in ROLES),
        ("gateway", "tactic", "0.0"), ("pool", "search", "0.0"), ("checker", "verifier", "0.0"),
        ("supervisor", "verifier", "0.0"), ("host", None, None),
    }  # fmt: skip
    hive.prove("A.lean", "--out", "b")
    assert {line["level"] for line in objects((hive.folder / "b/actors.log").read_text())} == {
        "info"
    }
    hive.prove("A.lean", "--out", "c", "--log-level", "error")
    assert not (hive.folder / "c/actors.log").exists()
