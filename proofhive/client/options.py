"""The settings as keyword arguments. scripts/generate_settings.py writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict


class Options(TypedDict, total=False):
    timeout: float
    iterations: int
    stagnation: int
    tries: Sequence[str]
    search: bool
    rules: Sequence[Mapping[str, str]]
    without: Sequence[str]
    routing: str
    sketch_depth: int
    backend: str
    memory_mb: int
    jobs: int
    provider: str
    base_url: str
    model: str
    roles: Mapping[str, Mapping[str, Any]]
    prompts: str | PathLike[str]
    log_level: str
    samples: int
    tools: bool
    temperature: float
    reasoning: str
    prompt_tokens: int
    reply_tokens: int
    concurrency: int
    requests_per_minute: float
    retries: int
    silence_s: float
    max_tokens: int
    max_cost: float
    prices: Mapping[str, Mapping[str, Any]]
    code_timeout: float
    code_memory_mb: int
    code_disk_mb: int
    code_processes: int
    code_output_mb: float
    ban: Sequence[str]
    allow_native: bool
    allow_axioms: Sequence[str]
    project: str | PathLike[str]
    header: str
    split: str
    attempts: int
    changed_since: str
    time_limit: float
    trust_base_url: bool
