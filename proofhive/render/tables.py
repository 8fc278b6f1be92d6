"""Tables as plain text."""

import io
from collections.abc import Iterable, Sequence


def table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> str:
    """No cell is wrapped, cut or read as markup, and wide characters line up."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(*headings, box=None, show_header=bool(headings), pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(str(cell)) for cell in row))
    out = io.StringIO()
    Console(file=out, width=100_000, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in out.getvalue().removesuffix("\n").split("\n"))
