"""An analyst's run: a pure fold over its turns."""

from typing import Any, Literal

from messages.analyst import events as e
from messages.state import RunState

Phase = Literal[
    "describe", "plan", "code", "execute", "debug", "verify", "confirm", "route", "state",
    "split", "delegate", "write", "review", "done",
]  # fmt: skip
"""Those of the second line are a report's."""


class State(RunState):
    """An iteration ends when code fails, or is turned down. Progress is code that is new."""

    task: e.Opened
    phase: Phase = "describe"
    described: e.Described | None = None
    steps: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    """Steps that the Router found wrong."""
    codes: tuple[str, ...] = ()
    executed: e.Executed | None = None
    hints: tuple[str, ...] = ()
    judged: e.Judged | None = None
    confirmed: e.Confirmed | None = None
    routes: tuple[e.Routed, ...] = ()
    advice: str = ""
    stated: e.Stated | None = None

    @property
    def code(self) -> str:
        return self.codes[-1] if self.codes else ""

    @property
    def is_confirmed(self) -> bool:
        return self.confirmed is not None and not (self.confirmed.fault or self.confirmed.doubts)

    @property
    def kept_in(self) -> str | None:
        """The folder for the files that the latest code makes."""
        part = f"part-{self.run.partition('/')[2]}-" if self.task.part_of else ""
        return f"{self.task.folder}/{part}{len(self.codes)}" if self.task.folder else None

    def _failed(self, phase: Phase) -> dict[str, Any]:
        idle = self.idle_iterations + 1 if self.code in self.codes[:-1] else 0
        return {"phase": phase, "iterations": self.iterations + 1, "idle_iterations": idle}

    def changes(self, event: Any) -> dict[str, Any]:
        match event:
            case e.Opened() if event.described:
                return self.changes(event.described)
            case e.Described():
                return {"described": event, "phase": self.phase if self.described else "plan"}
            case e.Planned():
                return {"steps": self.steps + event.steps, "phase": "code"}
            case e.Coded():
                stale = dict.fromkeys(("executed", "judged", "confirmed"))
                return stale | {"codes": (*self.codes, event.code), "phase": "execute"}
            case e.Executed():
                ran = event.run.status == "ok"
                return {"executed": event} | ({"phase": "verify"} if ran else self._failed("debug"))
            case e.Hinted():
                return {"hints": (*self.hints, event.hint), "advice": event.hint, "phase": "code"}
            case e.Judged() if event.verdict == "SUCCESS":
                return {"judged": event, "phase": "confirm"}
            case e.Judged():
                return {"judged": event, "advice": event.reason} | self._failed("route")
            case e.Confirmed():
                onward = self._failed("debug") if event.fault else {"phase": "state"}
                return {"confirmed": event} | onward
            case e.Routed():
                kept = event.back_to - 1 if event.back_to else len(self.steps)
                return {
                    "routes": (*self.routes, event),
                    "steps": self.steps[:kept],
                    "dropped": self.dropped + self.steps[kept : kept + 1],
                    "advice": f"{self.advice}\n{event.reason}".strip(),
                    "phase": "plan",
                }
            case e.Stated():
                return {"stated": event}
        return super().changes(event)
