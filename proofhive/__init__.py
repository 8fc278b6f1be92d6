"""Closes the `sorry`s in Lean 4 projects. Agents propose; only Lean accepts."""

from importlib.util import find_spec
from pathlib import Path


def _refuse_shadows() -> None:
    """proofhive's other packages have common names, which a user's own file can take."""
    root = Path(__file__).parent.parent
    for name in ("messages", "actors", "lean_pool", "supervisors"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent.parent != root.resolve():
            raise ImportError(
                f"{spec.origin} hides proofhive's own package `{name}`; rename it, "
                "or run Python with -P or from another folder."
            )


_refuse_shadows()

__all__: list[str] = []
