from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from messages.lean import Counterexample, Lemma, Ruling, Verdict
from messages.log import Commit
from messages.pool import Step
from messages.prover import events as e
from supervisors.ledger import Ledger
from supervisors.prover import stop_rules
from supervisors.prover.team import TEAM
from tests.strategies import events, few, opening, payloads

FAILED = e.Checked(verdicts=(Verdict(candidate="rfl", tag="error"),))
PROVED = e.Gated(proof="rfl", ruling=Ruling())


def started(**settings):
    ledger = Ledger(TEAM)
    return ledger, [ledger.open("r", opening(**settings), 0.0)]


def answer(ledger, *happened, run="r", **fields):
    sent = ledger.runs[run].last.sent
    fields.setdefault("payload", e.Begin())
    return Commit(run=run, cause=sent.id, agent=sent.recipient, events=happened, **fields)


def play(ledger, *happened, **fields):
    return ledger.commit(answer(ledger, *happened, **fields), 1.0)


@given(st.lists(st.tuples(few(events), payloads, st.floats(0, 3)), max_size=15))
def test_live_state_is_the_fold_of_the_log_at_every_turn(script):
    ledger, log = started()
    states = [ledger.runs["r"].state]
    for happened, payload, seconds in script:
        if not log[-1].ended:
            commit = answer(ledger, *happened, payload=payload, worked_s=seconds)
            log += ledger.commit(commit, 1.0)
            assert ledger.commit(commit, 2.0) == [], "a repeated cause is dropped"
            states.append(ledger.runs["r"].state)
    replay = Ledger(TEAM)
    for turn, state in zip(log, states, strict=True):
        replay.record(TEAM.read(turn.model_dump_json().encode()))
        assert replay.runs["r"].state == state


def test_a_change_of_strategy_clears_failed_tactics_and_keeps_lemmas():
    ledger, _ = started()
    play(
        ledger,
        e.StrategySet(strategy="exploration", reason=""),
        e.LemmasFound(lemmas=(Lemma(name="a"),)),
        FAILED,
    )
    assert ledger.runs["r"].state.failed == ("rfl",)
    play(ledger, e.StrategySet(strategy="recovery", reason=""))
    state = ledger.runs["r"].state
    assert (state.failed, [lemma.name for lemma in state.lemmas]) == ((), ["a"])


def test_the_iteration_limit_and_the_timeout_end_a_run_but_success_comes_first():
    assert play(started(iterations=1)[0], FAILED)[0].ended == "iteration_limit"
    assert play(started(timeout=1)[0], worked_s=1.5)[0].ended == "timeout"
    assert play(started(timeout=1)[0], PROVED, worked_s=1.5)[0].ended == "success"


def test_stagnation_waits_for_recovery():
    ledger, _ = started()
    assert [play(ledger, FAILED)[0].ended for _ in range(8)] == [None] * 8
    assert play(ledger, e.StrategySet(strategy="recovery", reason=""))[0].ended == "stagnation"


def test_designations_cannot_keep_the_verifier_away():
    ledger, _ = started()
    speakers = [play(ledger, designated="critic")[0].sent.recipient for _ in range(14)]
    assert "verifier" in speakers


def children(count):
    task = opening()
    return (task.model_copy(update={"step": Step(place=task.place, hole=task.hole)}),) * count


def test_a_parent_wakes_when_its_last_child_ends():
    ledger, _ = started()
    first, second = play(ledger, children=children(2))[-1].children
    assert [turn.run for turn in play(ledger, PROVED, run=first, worked_s=2)] == [first]
    woken = play(ledger, PROVED, run=second, worked_s=3)[-1]
    assert (woken.run, woken.sent.recipient) == ("r", "coordinator")
    assert ledger.runs["r"].state.worked_s == 3
    assert list(ledger.runs) == ["r"]


def test_a_false_step_cancels_its_siblings_and_their_children():
    ledger, _ = started()
    first, second = play(ledger, children=children(2))[-1].children
    (grandchild,) = play(ledger, run=second, children=children(1))[-1].children
    false = e.Disproved(counterexample=Counterexample(goal=0, values=(), proof="decide"))
    ended = [(turn.run, turn.ended) for turn in play(ledger, false, run=first)]
    assert ended == [
        (first, "disproof"),
        (grandchild, "cancelled"),
        (second, "cancelled"),
        ("r", None),
    ]
    assert list(ledger.runs) == ["r"]


def test_a_stop_rule_of_ones_own_ends_a_run_and_explains_it(monkeypatch):
    mine = stop_rules.StopRule("refused", lambda state: state.gate_rejections, lambda _: "once")
    monkeypatch.setattr(stop_rules, "RULES", (*stop_rules.RULES, mine))
    ledger = Ledger(replace(TEAM, rules=stop_rules.RULES))
    ledger.open("r", opening(), 0.0)
    play(ledger, e.Gated(proof="rfl", ruling=Ruling(fault="no")))
    assert stop_rules.explain(ledger.runs["r"].state) == "refused: once"
