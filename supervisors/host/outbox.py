"""Notices on their way from the host to a client."""

import asyncio
import contextlib

from messages.base import Message


class Outbox:
    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    def __call__(self, notice: Message) -> None:
        if not self._writer.is_closing():
            self._writer.write(notice.model_dump_json().encode() + b"\n")

    async def room(self) -> None:
        """Wait for a client that reads slowly, so that notices do not pile up."""
        with contextlib.suppress(OSError):
            await self._writer.drain()
