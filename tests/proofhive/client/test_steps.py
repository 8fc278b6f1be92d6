import contextlib
import json
import pickle

import psutil

import proofhive
from proofhive import GoalState, TacticError

CLAIM = "theorem t (p q : Prop) : p ∧ q → q ∧ p := by"


def after(client, state, *tactics):
    for tactic in tactics:
        (state,) = client.run_tactics(state, [tactic])
        assert isinstance(state, GoalState), state
    return state


def test_each_tactic_gives_its_goals_or_its_error_at_any_state_seen_so_far(client):
    root = client.open_goal(CLAIM)
    assert root.goals == ("p q : Prop\n⊢ p ∧ q → q ∧ p",)
    tactics = ["intro h", "exact h", "sorry", "(", "run_tac pure ()", "sleep 600000", "grind"]
    opened, *failed, closed = client.run_tactics(root, tactics, timeout=2)
    assert all(isinstance(each, TacticError) for each in failed)
    reasons = ["unknown_identifier", "sorry", "syntax", "forbidden", "timeout"]
    assert [each.reason for each in failed] == reasons
    assert closed.is_solved and client.run_tactics(closed, "skip")[0].reason == "error"
    both = after(client, opened, "constructor")
    assert [goal.rpartition("⊢ ")[2] for goal in both.goals] == ["q", "p"]
    assert after(client, both, "case right => exact h.1").goals == both.goals[:1]
    assert after(client, both, "all_goals simp [h.1, h.2]").is_solved
    assert after(client, root, "intro g") != opened
    assert after(client, opened, "skip") == opened


def test_only_the_gate_makes_a_path_a_proof(client):
    both = after(client, client.open_goal(CLAIM), "intro h", "constructor")
    assert client.finish(both).reason == "unsolved_goals"
    check = client.finish(after(client, both, "· have := h.2\n  exact this", "exact h.1"))
    assert check.solved and check.proof.startswith("intro h\nconstructor\n· have")
    root = client.open_goal("axiom no : False\ntheorem u : 1 = 1 := by sorry", ban=["no"])
    (state,) = client.run_tactics(root, ["exact no.elim"])
    assert isinstance(state, TacticError) or not client.finish(state).solved


def test_a_goal_that_holds_anothers_unknown_stays_tied_to_it(client):
    root = client.open_goal("example : ∃ n : Nat, n + 1 = 3 ∧ n < 5 := by")
    state = after(client, root, "refine ⟨?n, ?_, ?_⟩", "exact 2")
    assert state.goals == ("case refine_1\n⊢ 2 + 1 = 3", "case refine_2\n⊢ 2 < 5")
    assert client.finish(after(client, state, "rfl", "decide")).solved


def test_a_state_survives_the_loss_of_its_checker_and_of_its_client(client, hive):
    state = after(client, client.open_goal(CLAIM), "intro h", "constructor")
    host = psutil.Process(json.loads((hive.home / "host.json").read_text())["pid"])
    killed = 0
    for process in host.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.name() == "worker":
                process.kill()
                killed += 1
    assert killed
    with proofhive.Client() as other:
        assert after(other, pickle.loads(pickle.dumps(state)), "exact h.2", "exact h.1").is_solved


async def test_the_async_client_has_the_same(client):
    async with proofhive.AsyncClient() as twin:
        (state,) = await twin.run_tactics(await twin.open_goal(CLAIM), ["grind"])
        assert (await twin.finish(state)).solved
        assert (await twin.check_many([(CLAIM, "grind")]))[0].solved
