"""What a program may pass to the client, and what that stands for."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

from messages.base import ProofhiveError
from proofhive.settings.layers import read_layers
from proofhive.settings.resolve import Config, configure
from proofhive.targets.lean import Selection, check, split_line

Target: TypeAlias = str | os.PathLike[str]
"""Lean text; or a file, `FILE:LINE`, a folder or a data set."""


class Options(TypedDict, total=False):
    """docs/settings.md explains these."""

    timeout: float
    iterations: int
    stagnation: int
    tries: Sequence[str]
    search: bool
    routing: str
    backend: str
    jobs: int
    memory_mb: int
    ban: Sequence[str]
    allow_native: bool
    allow_axioms: Sequence[str]
    provider: str
    model: str
    base_url: str
    trust_base_url: bool
    roles: Mapping[str, Mapping[str, str]]
    samples: int
    tools: bool
    prompts: str | os.PathLike[str]
    temperature: float
    reasoning: str
    prompt_tokens: int
    reply_tokens: int
    sketch_depth: int
    max_tokens: int
    max_cost: float
    prices: Mapping[str, Mapping[str, float]]
    concurrency: int
    requests_per_minute: float
    retries: int
    silence_s: float
    code_timeout: float
    code_memory_mb: int
    code_disk_mb: int
    code_processes: int
    code_output_mb: float
    project: str | os.PathLike[str]
    header: str
    split: str
    attempts: int


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], bool]:
    """The settings, what selects the targets, and whether a project's base URL is trusted."""
    given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in options.items()}
    about = {name: given.pop(name) for name in Selection.model_fields.keys() & given.keys()}
    trust = bool(given.pop("trust_base_url", False))
    return given, about, trust


def settled(options: Mapping[str, Any], paths: Sequence[str] = ()) -> tuple[Config, Selection]:
    given, about, trust = split_options(options)
    config = configure(read_layers(given, "<key>"), trust=trust)
    try:
        return config, check(Selection(**about | {"paths": paths}))
    except ValueError as error:
        raise ProofhiveError(
            "project, header and split are text, and attempts a number."
        ) from error


def as_path(target: Target) -> str | None:
    """None for Lean text, which always holds white space."""
    if isinstance(target, os.PathLike):
        return os.fspath(target)
    if not isinstance(target, str) or not target.strip():
        raise ProofhiveError(f"{target!r} is neither Lean text nor a path.")
    if "\n" in target or "\0" in target or len(target) > 4096:
        return None
    name = split_line(target)[0]
    is_named = name.suffix in (".lean", ".jsonl") and ":=" not in target
    return target if is_named or os.path.lexists(name) or not re.search(r"\s", target) else None


def sorted_out(targets: Target | Iterable[Target]) -> tuple[list[str], list[tuple[int, str]]]:
    """The paths; and the texts, each with its place among the targets, from 1."""
    paths, texts = [], []
    listed = [targets] if isinstance(targets, str | os.PathLike) else targets
    for number, target in enumerate(listed, 1):
        if (path := as_path(target)) is None:
            texts.append((number, str(target)))
        else:
            paths.append(path)
    return paths, texts


def located(target: Target) -> tuple[Path | None, int | None]:
    path = as_path(target)
    return (None, None) if path is None else split_line(path)
