"""How `show` and reports put a team's runs into words. Each team has a module here for it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from messages import events
from messages.chat import OptionDropped, Refusal
from messages.tactics import indent

OUTPUT_LENGTH = 2000


def _summary_sent(turn: Any) -> str:
    payload = turn.sent.payload if turn.sent else None
    return payload.text if isinstance(payload, events.Summary) else ""


@dataclass(frozen=True)
class Rendering:
    """The module with a team's name has its own, as `RENDERING`."""

    noun: str
    """What a top-level run works on."""
    success: str
    """The outcome of a run that did so."""
    own_event: Callable[[Any], list[str]]
    outcome: Callable[[Any], dict[str, Any]]
    """Of a run's state: `target` and `outcome`, and any other fields of a report's cell."""
    summary: Callable[[Any], str] | None = None
    """Of a run's state, in place of the usual lines."""
    images: Callable[[Any], list[str]] = lambda _: []
    """The PNG pictures of an event, in base64."""
    told: Callable[[Any], str] = _summary_sent
    """A turn in a sentence, or nothing."""

    def event(self, event: Any) -> list[str]:
        match event:
            case events.ModelAsked(outcome=Refusal() as refusal):
                return [f"{event.model}: {refusal.message}"]
            case events.ModelAsked():
                return [f"{event.model} replied ({event.outcome.usage.tokens} tokens)"]
            case OptionDropped():
                return [f"{event}, so that is left out"]
            case events.Halted():
                return [f"{event.cause}: {event.message}"]
            case events.Revived():
                return ["the job was resumed"]
        return [text for text in self.own_event(event) if text]

    def turn(self, turn: Any) -> str:
        texts = [self.told(turn), *(text for event in turn.events for text in self.event(event))]
        lines = [indent(text, "    ") for text in texts if text]
        return "\n".join([f"{turn.number}. {turn.agent} → {next_step(turn)}", *lines])

    def state(self, state: Any) -> str:
        if self.summary:
            return self.summary(state)
        ended = f", ended by {state.ended}" if state.ended else ""
        work = f"turn {len(state.speakers) - 1}: {state.worked_s:.1f} s of work{ended}"
        return f"run {state.run}: {self.event(state.task)[0]}\n    {work}"


def rendering_of(team: str) -> Rendering:
    rendering: Rendering = import_module(f"proofhive.render.{team}").RENDERING
    return rendering


def next_step(turn: Any) -> str:
    """Who was to speak next, or what ended the run."""
    return str(turn.sent.recipient if turn.sent else turn.ended or ", ".join(turn.children))
