"""A notebook's run. The fold itself turns down what a role may not do, whatever an agent sends."""

from typing import Any, Literal, Self

from messages.base import Message
from messages.log import Turn
from messages.notebook import events as e
from messages.notebook.checks import digest, faults, gaps, leaks
from messages.state import RunState

Stage = Literal["new", "specified", "implemented", "tested", "validated"]

SPEAKERS: dict[Stage, str] = {
    "new": "admin",
    "specified": "coder",
    "implemented": "reviewer",
    "tested": "admin",
}
NEXT: dict[Stage, Stage] = {
    "new": "specified",
    "specified": "implemented",
    "implemented": "tested",
    "tested": "validated",
}
EDITS = {"admin": "markdown", "coder": "code"}
MOST_CELLS = 2000


class Version(Message):
    cells: tuple[e.NotebookCell, ...]
    ran: e.Ran | None

    @property
    def shortfall(self) -> tuple[int, int]:
        """For choosing the best: the fewest faults, and then the most cells that ran."""
        ran = sum(run.status == "ok" for run in self.ran.runs.values()) if self.ran else 0
        return len(faults(self.cells, self.ran)), -ran


class State(RunState):
    """An iteration is one role's turn. Progress is a notebook and stage not seen before."""

    task: e.Opened
    stage: Stage = "new"
    cells: tuple[e.NotebookCell, ...] = ()
    review: e.Ran | None = None
    """The Reviewer's latest run, and the only one that can support an approval."""
    trial: e.Ran | None = None
    best: Version | None = None
    refusal: str = ""
    remark: str = ""
    plan: tuple[e.Step, ...] = ()
    corrections: int = 0
    inserted: int = 0
    seen: tuple[str, ...] = ()

    def cell(self, name: str | None) -> e.NotebookCell | None:
        return next((cell for cell in self.cells if cell.id == name), None)

    def _known_text(self) -> str:
        runs = (run for ran in (self.trial, self.review) if ran for run in ran.runs.values())
        printed = (str(output.get("text", "")) for run in runs for output in run.outputs)
        return "\n".join([*(cell.source for cell in self.task.cells), *printed])

    def _edit_objection(self, event: e.Edited | e.Inserted | e.Deleted) -> str | None:
        cell = event.cell if isinstance(event, e.Inserted) else self.cell(event.cell)
        if not cell:
            return "there is no such cell"
        if cell.locked:
            return f"the user has locked cell {cell.id}"
        if cell.type != EDITS.get(event.by):
            return f"the {event.by} does not change {cell.type} cells"
        if isinstance(event, e.Inserted):
            if self.cell(cell.id) or (event.after and not self.cell(event.after)):
                return "there is no such place"
            if len(self.cells) >= MOST_CELLS:
                return f"a notebook has at most {MOST_CELLS} cells"
        if isinstance(event, e.Deleted):
            return None if cell.deletable else f"the user has protected cell {cell.id}"
        new = (
            cell.model_copy(update={"source": event.source})
            if isinstance(event, e.Edited)
            else cell
        )
        # No one else could take a placeholder out of Markdown.
        flaws = (*leaks(new, self._known_text()), *(gaps(new) if new.type == "markdown" else ()))
        return next((f"the text {said}" for _, said in flaws), None)

    def objection(self, event: e.Action) -> str | None:
        """Why this may not happen now."""
        if SPEAKERS.get(self.stage) != event.by:
            return f"the notebook is {self.stage}, so it is not the {event.by}'s turn"
        match event:
            case e.Edited() | e.Inserted() | e.Deleted():
                return self._edit_objection(event)
            case e.Ran() if event.digest != digest(self.cells) or event.by == "admin":
                return "that is not a run of this notebook"
            case e.Passed() if self.stage == "new":
                own = (cell for cell in self.cells if cell.type == "markdown" and not cell.locked)
                return "; ".join(f"cell {c.id} {said}" for c in own for _, said in gaps(c)) or None
            case e.Passed() if self.stage in ("implemented", "tested"):
                return "; ".join(faults(self.cells, self.review)[:10]) or None
            case e.Refused() if self.stage in ("new", "specified"):
                return "there is no work to send back"
        return None

    def _edited(self, event: e.Edited | e.Inserted | e.Deleted) -> dict[str, Any]:
        cells = list(self.cells)
        at = {cell.id: number for number, cell in enumerate(cells)}
        if isinstance(event, e.Edited):
            cells[at[event.cell]] = cells[at[event.cell]].model_copy(
                update={"source": event.source}
            )
        elif isinstance(event, e.Deleted):
            del cells[at[event.cell]]
        else:
            cells.insert(at[event.after] + 1 if event.after else 0, event.cell)
        changed = {"cells": tuple(cells), "inserted": self.inserted + isinstance(event, e.Inserted)}
        return changed | (
            self._sent_back("The specification has changed.") if self.stage == "tested" else {}
        )

    def _sent_back(self, reasons: str) -> dict[str, Any]:
        return {"stage": "specified", "refusal": reasons, "corrections": self.corrections + 1}

    def changes(self, event: Any) -> dict[str, Any]:
        match event:
            case e.Action() if self.objection(event):
                return {}
            case e.Opened():
                return {} if self.speakers else {"cells": event.cells}
            case e.Edited() | e.Inserted() | e.Deleted():
                return self._edited(event)
            case e.Ran():
                now = Version(cells=self.cells, ran=event)
                best = self.best if self.best and self.best.shortfall < now.shortfall else now
                return {"review" if event.by == "reviewer" else "trial": event, "best": best}
            case e.Passed():
                # The Reviewer runs each version that is handed in, even one that it has run before.
                fresh: dict[str, Any] = {"review": None} if self.stage == "specified" else {}
                fresh |= {"plan": event.plan} if self.stage == "new" else {}
                return {"stage": NEXT[self.stage], "remark": event.remark} | fresh
            case e.Refused():
                return self._sent_back(event.reasons)
        return super().changes(event)

    def closing(self, turn: Turn[Any, Any]) -> dict[str, Any]:
        if turn.agent not in SPEAKERS.values() or self.halt:
            return super().closing(turn)
        now = f"{self.stage} {digest(self.cells)}"
        return super().closing(turn) | {
            "iterations": self.iterations + 1,
            "idle_iterations": self.idle_iterations + 1 if now in self.seen else 0,
            "seen": (*self.seen, now),
        }

    @classmethod
    def fold(cls, state: Self | None, turn: Turn[Any, Any]) -> Self:
        own = (each for each in turn.events if getattr(each, "by", turn.agent) == turn.agent)
        return super().fold(state, turn.model_copy(update={"events": tuple(own)}))

    @property
    def result(self) -> Version:
        """What is delivered. Edits made since the best run win only if they leave fewer gaps."""
        if self.stage in ("tested", "validated"):
            return Version(cells=self.cells, ran=self.review)
        now = Version(cells=self.cells, ran=None)
        return self.best if self.best and self.best.shortfall <= now.shortfall else now
