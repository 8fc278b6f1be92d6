"""The arguments of the client's calls to the analyst and the notebook team."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias, TypedDict

from proofhive.client.options import Options

Data: TypeAlias = Any
"""A path or a DataFrame; several of them; or a dict of DataFrames by name."""
File: TypeAlias = str | os.PathLike[str] | None


class _Shared(TypedDict, total=False):
    python: str | None
    unsafe_no_sandbox: bool
    output: File
    overwrite: bool
    out: File


class _OfAnalysis(_Shared, total=False):
    after: Any
    """An earlier result, or its job."""
    reading: Mapping[str, Any] | None
    """The flags of `describe`, such as `{"decimal": ","}`."""
    report: bool
    answer_format: str | None


class _OfNotebook(_Shared, total=False):
    source: File
    template: File
    root: File
    allow_network: bool


class AnalysisOptions(_OfAnalysis, Options, total=False):
    pass


class NotebookOptions(_OfNotebook, Options, total=False):
    pass


def split(given: Mapping[str, Any], team: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Into the settings, and the team's own arguments."""
    own = (_OfAnalysis if team == "analyst" else _OfNotebook).__annotations__
    settings = {name: value for name, value in given.items() if name not in own}
    return settings, {name: value for name, value in given.items() if name in own}
