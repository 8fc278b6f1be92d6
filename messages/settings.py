"""The settings of a job. They are logged, so no key belongs here."""

from typing import Literal, get_args

from pydantic import ConfigDict, Field

from messages.base import Message

Role = Literal["coordinator", "search", "tactic", "verifier", "critic"]
ROLES: tuple[Role, ...] = get_args(Role)
BackendChoice = Literal["auto", "native", "portable"]
Routing = Literal["designation", "phase", "round-robin", "critic-first"]
Provider = Literal["openai", "anthropic", "openrouter", "mistral", "zai", "local"]


MEMORY_MB = 6144


class Section(Message):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Model(Section):
    provider: Provider
    id: str
    base_url: str


class Price(Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Policy(Section):
    """What a proof may use."""

    allow_native: bool = False
    ban: tuple[str, ...] = ()
    allow_axioms: tuple[str, ...] = ()


class Calls(Section):
    """How models are called."""

    samples: int = Field(2, ge=1, le=256)
    tools: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    reasoning: Literal["none", "low", "medium", "high"] | None = None
    prompt_tokens: int = Field(6000, ge=200)
    reply_tokens: int = Field(16000, ge=16)
    concurrency: int = Field(8, ge=1)
    requests_per_minute: float | None = Field(None, gt=0)
    retries: int = Field(4, ge=0)
    silence_s: float = Field(300, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0)
    prices: dict[str, Price] = Field(default_factory=dict)


class Limits(Section):
    """What code in a kernel may use."""

    code_timeout: float = Field(300, gt=0, le=1e6)
    code_memory_mb: int = Field(4096, ge=256)
    code_disk_mb: int = Field(512, ge=8)
    code_processes: int = Field(64, ge=4)
    code_output_mb: float = Field(16, gt=0, le=64)


class Settings(Section):
    timeout: float = Field(30, gt=0, le=1e6)
    iterations: int = Field(20, ge=1)
    stagnation: int = Field(5, ge=1)
    routing: Routing = "designation"
    search: bool = True
    backend: BackendChoice = "auto"
    tries: tuple[str, ...] = ()
    policy: Policy = Policy()
    memory_mb: int = Field(MEMORY_MB, ge=64)
    """What one Lean process may hold beyond the files that it maps."""
    models: dict[str, Model] = Field(default_factory=dict)
    calls: Calls = Calls()
    limits: Limits = Limits()
    sketch_depth: int = Field(2, ge=0, le=8)
    prompts: dict[str, str] = Field(default_factory=dict)
    """The text of the user's own templates, by file name."""

    def with_calls(self, **changes: object) -> "Settings":
        return self.model_copy(update={"calls": self.calls.model_copy(update=changes)})
