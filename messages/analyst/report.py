"""A report's run: it splits the question, waits for the parts, writes, and asks what lacks."""

from typing import Any

from messages.analyst import events as e
from messages.analyst.state import Phase, State
from messages.events import FAULTS

PARTS_PER_ROUND, MOST_PARTS, MOST_ROUNDS, DRAFTS_PER_ROUND = 6, 15, 3, 2


class ReportState(State):
    """An iteration is a round of parts."""

    parts: tuple[e.Part, ...] = ()
    open_questions: tuple[str, ...] = ()
    draft: str = ""
    drafts: int = 0
    """In this round."""
    taken_out: int = 0
    """Sentences of the latest draft."""

    def _gathered(self, parts: tuple[e.Part, ...]) -> dict[str, Any]:
        """A part that met a fault is asked again when the job is resumed."""
        again = [part for part in parts if part.halt and part.halt.cause in FAULTS]
        ended = (*self.parts, *(part for part in parts if part not in again))
        phase: Phase = "write" if any(part.is_answered for part in ended) else "done"
        return {
            "parts": ended,
            "open_questions": tuple(part.question for part in again),
            "phase": "delegate" if again else phase,
            "halt": again[0].halt if again else None,
            "usage": sum((part.usage for part in parts), self.usage),
        }

    def _drafted(self, event: e.Drafted) -> dict[str, Any]:
        rounds = min(MOST_ROUNDS, self.settings.iterations)
        is_last = self.iterations >= rounds or len(self.parts) >= MOST_PARTS
        is_redone = (event.faults or not event.text) and self.drafts + 1 < DRAFTS_PER_ROUND
        return {
            "draft": event.text or self.draft,
            "drafts": self.drafts + 1,
            "taken_out": len(event.faults),
            "advice": " ".join(event.faults) if is_redone else "",
            "phase": "write" if is_redone else "done" if is_last else "review",
        }

    def changes(self, event: Any) -> dict[str, Any]:
        match event:
            case e.Described():
                return {"described": event, "phase": "split"}
            case e.Split():
                phase = "delegate" if event.questions else "done"
                rounds = {"iterations": self.iterations + bool(event.questions), "drafts": 0}
                return {"open_questions": event.questions, "phase": phase, **rounds}
            case e.PartsEnded():
                return self._gathered(event.parts)
            case e.Drafted():
                return self._drafted(event)
        return super().changes(event)
