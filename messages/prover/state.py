"""A run's state: a pure fold over its turns."""

from typing import Any, Literal

from pydantic import Field

from messages.base import Message
from messages.chat import Entries, Reply, continued
from messages.events import BUDGETS, ModelAsked, Revived
from messages.lean import Counterexample, GoalFacts, Lemma, Verdict
from messages.log import Turn
from messages.pool import Offer, Shortened, Sketch
from messages.prover import events as e
from messages.state import RunState
from messages.targets import Completion

MAX_REFUSALS = 2
"""Of proofs, by the gate and for one reason. More would go the same way."""

Phase = Literal["init", "search", "generate", "verify", "analyze", "complete", "failed"]


class Told(Message):
    """How much of a run's history its conversation has had."""

    verdicts: int = 0
    nearest: int = 0
    steps: int = 0
    lemmas: frozenset[str] = frozenset()
    sketch: Sketch | None = None
    advice: str = ""


class State(RunState):
    """Progress is a goal state or an error that is new to the run."""

    task: e.Opened
    phase: Phase = "init"
    strategies: tuple[e.Strategy, ...] = ()
    planned: tuple[e.Method, ...] = ()
    """What is left of the Coordinator's directive."""

    goal: GoalFacts | None = None
    offer: Offer = Offer()
    replacements: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    lemmas: tuple[Lemma, ...] = ()
    nearest: tuple[e.LemmasFound, ...] = ()
    methods: tuple[e.Method, ...] = ()
    """One for each round of proposals."""
    attempts: tuple[e.Attempt, ...] = ()
    pending: tuple[e.Attempt, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    latest: tuple[Verdict, ...] = ()
    """The verdicts of the last iteration."""
    undiagnosed: tuple[Verdict, ...] = ()
    failed: tuple[str, ...] = ()
    """The tactics that failed under this strategy."""
    failures: tuple[e.Failure, ...] = ()
    proposal: e.Proposal = e.Proposal(attempts=0)
    report: e.Report | None = None
    """The Verifier's, until the Critic has read it."""

    unknown: tuple[str, ...] = ()
    mismatched: tuple[str, ...] = ()
    """The names that are waiting for Search."""
    promising: tuple[str, ...] = ()
    faulty: tuple[str, ...] = ()
    advice: str = ""
    is_too_narrow: bool = False
    has_run_dry: bool = False
    """The latest search had budget left, and no move."""

    sketches: tuple[str, ...] = ()
    split: e.Sketched | None = None
    steps: tuple[e.StepOutcome, ...] = ()
    """The outcomes of the latest sketch, until the Coordinator has dealt with them."""
    past_steps: tuple[e.StepOutcome, ...] = ()
    best_sketch: e.SketchKept | None = None

    trunk: Entries = ()
    """The conversation with the model, up to its latest samples."""
    branches: tuple[e.Branch, ...] = ()
    told: Told = Told()
    looked_up: tuple[str, ...] = ()
    accepted_tryouts: int = 0
    searched: tuple[str, ...] = ()
    """The steps that the search has proved for the model."""

    completion: Completion | None = None
    score: e.Scored | None = None
    """These two are an evaluation's."""

    partial: Sketch | None = None
    mended: str = ""
    shortened: Shortened | None = None
    proof: e.Gated | None = None
    counterexample: Counterexample | None = None

    searched_steps: int = 0
    faults: tuple[str, ...] = ()
    gate_rejections: int = 0
    lean_s: float = 0.0
    gate_s: float = 0.0

    def changes(self, event: Any) -> dict[str, Any]:
        own = _changes(self, event)
        return super().changes(event) if own is None else own

    def closing(self, turn: Turn[Any, Any]) -> dict[str, Any]:
        last: Phase = "complete" if self.proof or self.counterexample else "failed"
        heard = _heard(self, turn.sent.payload) if turn.sent else {}
        return super().closing(turn) | heard | {"phase": last if turn.ended else self.phase}

    def conversation(self, branch: int) -> Entries:
        if not self.branches:
            return self.trunk or self.task.conversation
        return self.trunk + self.branches[branch].entries

    @property
    def is_cut_short(self) -> bool:
        """An evaluation learns nothing from a reply that there was no money for."""
        return super().is_cut_short or (self.settings.is_evaluation and self.ended in BUDGETS)

    @property
    def unfinished_definitions(self) -> tuple[str, ...]:
        """Nothing can be known of one whose body is `sorry`, so a long search would be wasted."""
        return self.goal.unfinished_definitions if self.goal else ()

    @property
    def is_tested(self) -> bool:
        """Whether the goal has passed every test on small values."""
        return self.task.is_tested or ("counterexample" in self.methods and not self.counterexample)

    @property
    def strategy(self) -> e.Strategy:
        return self.strategies[-1] if self.strategies else "exploration"

    @property
    def sketch(self) -> Sketch | None:
        """The best partial proof so far. A model's has had the search's to start from."""
        if self.best_sketch and self.best_sketch.sketch:
            return Sketch(text=self.best_sketch.sketch, goals=self.best_sketch.open_goals)
        return self.partial

    @property
    def borrows(self) -> bool:
        """Whether the proof made its declaration rest on an open hole that it did not before."""
        # A shorter proof is never one that does.
        if not self.proof or not self.proof.ruling or self.task.hole.long:
            return False
        return any(each.is_new(self.proof.behind_old) for each in self.proof.ruling.dependencies)

    @property
    def is_proved(self) -> bool:
        """A proof that borrows is kept, but the run first searches for one that does not."""
        searched = not self.settings.search or ("strict" in self.methods and not self.pending)
        is_small_edit = self.methods[-1:] == ("edits",)  # What it cites may be about to be mended.
        return self.proof is not None and (searched or is_small_edit or not self.borrows)


def _heard(state: State, payload: e.Payload) -> dict[str, Any]:
    """An envelope's content waits here, so it gets to its reader under every routing policy."""
    match payload:
        case e.Directive():
            return {"planned": payload.methods}
        case e.Findings():
            replacements = state.replacements | payload.replacements
            return {"offer": payload.offer or state.offer, "replacements": replacements}
        case e.Proposal():
            return {"proposal": payload}
        case e.Report():
            is_search = bool(state.methods) and state.methods[-1] in e.SEARCHING
            has_run_dry = payload.ran_dry if is_search else state.has_run_dry
            return {"report": payload, "has_run_dry": has_run_dry}
        case e.Diagnosis():
            return {
                "unknown": state.unknown + payload.unknown,
                "mismatched": state.mismatched + payload.mismatched,
                "promising": state.promising + payload.promising,
                "faulty": state.faulty + payload.faulty,
                "advice": payload.advice or state.advice,
                "is_too_narrow": state.is_too_narrow or payload.is_too_narrow,
            }
    return {}


def _news(verdict: Verdict) -> tuple[object, ...]:
    return verdict.tag, verdict.message, verdict.goals


def _checked(state: State, event: e.Checked) -> dict[str, Any]:
    seen = {_news(verdict) for verdict in state.verdicts}
    progress = event.searched_steps or any(_news(v) not in seen for v in event.verdicts)
    failed = tuple(verdict for verdict in event.verdicts if verdict.tag)
    return {
        "phase": "analyze",
        "pending": (),
        "iterations": state.iterations + 1,
        "idle_iterations": 0 if progress else state.idle_iterations + 1,
        "verdicts": state.verdicts + event.verdicts,
        "latest": event.verdicts,
        "undiagnosed": state.undiagnosed + failed,
        "failed": state.failed + tuple(verdict.candidate for verdict in failed),
        "searched_steps": state.searched_steps + event.searched_steps,
        "faults": state.faults + event.faults,
        "partial": event.partial or state.partial,
        "mended": event.mended or state.mended,
        "shortened": event.shortened or state.shortened,
    }


def _conversed(state: State, event: e.Conversed) -> dict[str, Any]:
    told = Told(
        verdicts=len(state.verdicts),
        nearest=len(state.nearest),
        steps=len(state.past_steps),
        lemmas=frozenset(lemma.name for lemma in state.lemmas),
        sketch=state.sketch,
        advice=state.advice,
    )
    before = () if event.after is None else state.conversation(event.after)
    return {"trunk": continued(before, event.text), "branches": event.branches, "told": told}


def _changes(state: State, event: e.Event) -> dict[str, Any] | None:
    match event:
        case e.StrategySet():
            kept = {"phase": "search", "failures": ()}
            if state.strategies and event.strategy == state.strategy:
                return kept
            return kept | {"strategies": (*state.strategies, event.strategy), "failed": ()}
        case e.GoalDescribed():
            return {"goal": event.shape}
        case e.LemmasFound():
            known = {lemma.name for lemma in state.lemmas}
            return {
                "phase": "generate",
                "lemmas": state.lemmas + tuple(x for x in event.lemmas if x.name not in known),
                "nearest": (*state.nearest, event) if event.instead_of else state.nearest,
                "unknown": tuple(name for name in state.unknown if name != event.instead_of),
                "mismatched": tuple(name for name in state.mismatched if name != event.instead_of),
            }
        case e.Proposed():
            return {
                "phase": "verify",
                "methods": (*state.methods, event.method) if event.method else state.methods,
                "planned": tuple(m for m in state.planned if m != event.method or m == "model"),
                "attempts": state.attempts + event.attempts,
                "pending": state.pending + event.attempts,
            }
        case e.AttemptNoted():
            return {}
        case e.Conversed():
            return _conversed(state, event)
        case e.LookedUp():
            return {"looked_up": tuple(dict.fromkeys((*state.looked_up, event.declaration)))}
        case e.TriedOut():
            accepted = state.accepted_tryouts + event.is_accepted
            return {"accepted_tryouts": accepted, "searched": state.searched + event.searched}
        case e.Scored():
            return {"score": event, "iterations": 1}
        case ModelAsked(outcome=Reply() as reply) if state.settings.is_evaluation:
            said = Completion(text=reply.text, is_truncated=reply.finish == "truncated")
            return RunState.changes(state, event) | {"completion": said}
        case e.Checked():
            return _checked(state, event)
        case e.Gated():
            spent = {"gate_s": state.gate_s + event.seconds}
            if event.ruling and event.ruling.fault:
                return spent | {"gate_rejections": state.gate_rejections + 1}
            return spent | {"proof": event, "planned": ()}
        case e.Disproved():
            return {"counterexample": event.counterexample}
        case e.Diagnosed():
            return {
                "phase": "init" if event.escalated else "search",
                "undiagnosed": (),
                "failures": state.failures + event.failures,
                "unknown": state.unknown + event.unknown,
                "advice": event.advice or state.advice,
                "report": None,
            }
        case e.Sketched():
            return {"sketches": (*state.sketches, event.sketch), "split": event}
        case e.StepsEnded():
            return {
                "phase": "init",
                "steps": event.outcomes,
                "past_steps": state.past_steps + event.outcomes,
                "worked_s": state.worked_s + event.worked_s,
                "lean_s": state.lean_s + event.lean_s,
                "usage": state.usage + event.usage,
            }
        case e.SketchKept():
            best = state.best_sketch
            better = event.sketch and (not best or len(event.open_goals) <= len(best.open_goals))
            advice = event.remark or state.advice
            return {"steps": (), "advice": advice, "best_sketch": event if better else best}
        case e.LeanWorked():
            return {"lean_s": state.lean_s + event.seconds}
        case Revived():
            return {"halt": None, "phase": "init"}
    return None
