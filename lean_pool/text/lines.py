"""Turns lines and columns into offsets, and back. Both count code points. Pure."""

import bisect
import re


class Lines:
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def offset(self, line: int, column: int) -> int:
        """`line` counts from 1."""
        return self._starts[min(max(line, 1), len(self._starts)) - 1] + column

    def lsp_offset(self, position: dict[str, int]) -> int:
        """Lean's server counts lines from 0, and columns in UTF-16 units."""
        start, units = self.offset(position["line"] + 1, 0), position["character"]
        before = self._text[start : start + units].encode("utf-16-le", "replace")[: 2 * units]
        return start + len(before.decode("utf-16-le", errors="ignore"))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]
