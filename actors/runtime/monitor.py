"""Starts actors, and notices by their heartbeats which have been restarted, or are mute or lost."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ray

from actors.runtime import actor as shell

# Counted in polls rather than by the clock, so that a machine that slept kills nothing.
PATIENCE = int(os.environ.get("PROOFHIVE_MUTE_S") or 30)
RESTART_PATIENCE = 60


@dataclass
class Member:
    actor: Any
    beat: asyncio.Future[str]
    life: str | None = None
    """None until it first answers."""
    missed: int = 0


@dataclass
class Changes:
    restarted: list[str] = field(default_factory=list)
    mute: list[str] = field(default_factory=list)
    lost: dict[str, str] = field(default_factory=dict)


def _beat(actor: Any) -> asyncio.Future[str]:
    beat = asyncio.wrap_future(actor.heartbeat.remote().future())
    beat.add_done_callback(lambda done: done.cancelled() or done.exception())
    return beat


class Monitor:
    def __init__(self) -> None:
        self._members: dict[str, Member] = {}

    def start(self, name: str, build: Callable[..., Any], *arguments: Any, **place: Any) -> None:
        """Unless it has been started. `place` is for `shell.spawn`."""
        if name not in self._members:
            actor = shell.spawn(name, build, *arguments, **place)
            self._members[name] = Member(actor, _beat(actor))

    def has_answered(self, name: str) -> bool:
        return name in self._members and self._members[name].life is not None

    async def ready(self, names: list[str]) -> None:
        await asyncio.gather(*(self._members[name].actor.heartbeat.remote() for name in names))

    def poll(self) -> Changes:
        """To be called once a second. A mute actor is killed, and Ray then restarts it."""
        changes = Changes()
        for name, member in list(self._members.items()):
            if not member.beat.done():
                member.missed += member.life is not None
                if member.missed > PATIENCE:
                    ray.kill(member.actor, no_restart=False)
                    member.missed = -RESTART_PATIENCE
                    changes.mute.append(name)
            elif error := member.beat.exception():
                changes.lost[name] = shell.last_line(error)
                del self._members[name]
            else:
                if member.beat.result() != (member.life or ""):
                    changes.restarted.append(name)
                member.life, member.missed = member.beat.result(), 0
                member.beat = _beat(member.actor)
        return changes
