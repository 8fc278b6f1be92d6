"""Closes the `sorry`s in Lean 4 projects. Agents propose; only Lean accepts."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING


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

if TYPE_CHECKING:
    from messages.base import ProofhiveError
    from proofhive.client.async_client import AsyncClient, AsyncJob
    from proofhive.client.client import Client, analyze, describe, notebook, prove
    from proofhive.client.data_results import Analysis, Description, Notebook
    from proofhive.client.job import Job
    from proofhive.client.panel import panel
    from proofhive.client.results import Check, Event, Result, Results, Verification
    from proofhive.client.steps import GoalState, TacticError
    from proofhive.sweeps.comparison import Comparison

__all__ = [
    "Analysis", "AsyncClient", "AsyncJob", "Check", "Client", "Comparison", "Description", "Event",
    "GoalState", "Job", "Notebook", "ProofhiveError", "Result", "Results", "TacticError",
    "Verification", "analyze", "describe", "notebook", "panel", "prove",
]  # fmt: skip
_MODULES = {
    "messages.base": ("ProofhiveError",),
    "proofhive.client.async_client": ("AsyncClient", "AsyncJob"),
    "proofhive.client.client": ("Client", "analyze", "describe", "notebook", "prove"),
    "proofhive.client.data_results": ("Analysis", "Description", "Notebook"),
    "proofhive.client.job": ("Job",),
    "proofhive.client.panel": ("panel",),
    "proofhive.client.results": ("Check", "Event", "Result", "Results", "Verification"),
    "proofhive.client.steps": ("GoalState", "TacticError"),
    "proofhive.sweeps.comparison": ("Comparison",),
}


def __getattr__(name: str) -> object:
    """Loaded on first use, which keeps the command line quick to start."""
    if name not in __all__:
        raise AttributeError(f"module 'proofhive' has no attribute {name!r}")
    module = next(module for module, names in _MODULES.items() if name in names)
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
