"""Generators of the prover's messages, for property tests."""

from typing import get_args

from hypothesis import strategies as st

from messages.lean import Hole, Lemma, Place, Ruling, Verdict
from messages.prover import events as e
from messages.settings import Settings


def opening(**settings):
    hole = Hole(line=1, column=0, goals=("⊢ p",))
    place = Place(source="digest", hole=0)
    return e.Opened(job="j", file="A.lean", place=place, hole=hole, settings=Settings(**settings))


def few(strategy):
    return st.lists(strategy, max_size=3).map(tuple)


words = st.sampled_from(["rfl", "simp", "omega", 'a "b"\n\u2028 ∀'])
strategies = st.sampled_from(get_args(e.Strategy))
failures = st.sampled_from(get_args(e.Failure))
payloads = st.one_of(
    st.just(e.Begin()),
    st.just(e.Rejoin()),
    st.builds(e.Directive, strategy=strategies),
    st.builds(e.Findings, lemmas=st.integers(0, 99)),
    st.builds(e.Proposal, attempts=st.integers(0, 99)),
    st.builds(e.Report, failures=st.integers(0, 99)),
    st.builds(e.Diagnosis, failure=st.none() | failures),
)
attempts = st.builds(e.Attempt, method=st.just("closers"), text=words, confidence=st.floats(0, 1))
verdicts = st.builds(
    Verdict, candidate=words, tag=st.sampled_from(["error", "sorry"]), message=words
)
events = st.one_of(
    st.builds(e.StrategySet, strategy=strategies, reason=words),
    st.builds(e.LemmasFound, lemmas=few(st.builds(Lemma, name=words))),
    st.builds(e.Proposed, method=st.just("closers"), attempts=few(attempts)),
    st.builds(e.Checked, verdicts=few(verdicts)),
    st.builds(e.Diagnosed, failures=few(failures), escalated=st.booleans()),
    st.builds(e.LeanWorked, seconds=st.floats(0, 2)),
    st.builds(e.Gated, proof=words, ruling=st.just(Ruling(fault="no"))),
)
