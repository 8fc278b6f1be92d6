"""The settings of a job. They are logged, so no key belongs here.

Each is declared once, with `setting`. Its flag, variable, file key, Python argument and row in
docs/settings.md all follow from that; scripts/generate_settings.py writes the last two.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, get_args

from pydantic import ConfigDict, Field, JsonValue, model_validator

from messages.base import Message

Role = Literal["coordinator", "search", "tactic", "verifier", "critic"]
ROLES: tuple[Role, ...] = get_args(Role)
BackendChoice = Literal["auto", "native", "portable"]
Routing = Literal["designation", "phase", "round-robin", "critic-first"]
LogLevel = Literal["debug", "info", "warning", "error"]
Provider = Literal["openai", "anthropic", "openrouter", "mistral", "zai", "local"]
Reasoning = Literal["none", "low", "medium", "high", "xhigh", "max"]

MEMORY_MB = 6144
TIMEOUT_WITH_MODEL_S = 900
EVALUATION_TIMEOUT_S = 300
# These change how soon a reply comes, or what it is said to cost, but not what it is.
OPERATIONAL = {"concurrency", "requests_per_minute", "retries", "silence_s", "prices"}


class Group(StrEnum):
    """A heading in `--help` and in the docs. A command takes the flags of whole groups."""

    EFFORT = "time and effort"
    SCOPE = "how much of a project"
    SEARCH = "proof search"
    POLICY = "what a proof may use"
    LEAN = "Lean"
    PARALLEL = "parallel work"
    PROVIDER = "provider"
    MODEL = "model"
    BUDGET = "budget"
    SANDBOX = "sandbox"
    ROWS = "data sets"
    ATTEMPTS = "repeated attempts"
    LOGS = "logs"


@dataclass(frozen=True)
class Presentation:
    group: Group
    metavar: str
    flag: str | None
    """Empty for the usual one, such as `--max-cost` for `max_cost`. None for no flag."""


def setting(
    default: Any, group: Group, metavar: str, help: str, *, flag: str | None = "", **limits: Any
) -> Any:
    field = Field(default, description=help, **limits)
    field.metadata.append(Presentation(group, metavar, flag))
    return field


class Section(Message):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Model(Section):
    provider: Provider
    id: str
    base_url: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.id}"


class Price(Section):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class ProjectRule(Section):
    """A tactic of the user's, for the search to try at any depth."""

    tactic: str = Field(pattern=r"\S")
    goal: str = ""
    """If it is given, only goals whose target has a term of this pattern get the tactic."""

    @model_validator(mode="before")
    @classmethod
    def _tactic_alone(cls, given: object) -> object:
        return {"tactic": given} if isinstance(given, str) else given


class Policy(Section):
    """What a proof may use."""

    ban: tuple[str, ...] = setting(
        (), Group.POLICY, "NAME", "the full name of a lemma that a new proof may not cite"
    )
    allow_native: bool = setting(
        False, Group.POLICY, "", "accept `native_decide` and `bv_decide`, which trust the compiler"
    )
    allow_axioms: tuple[str, ...] = setting(
        (), Group.POLICY, "NAME", "an imported axiom that a proof may rest on"
    )


class Calls(Section):
    """How models are called."""

    samples: int = setting(
        2, Group.SEARCH, "N", "proofs asked of the model per round, in parallel", ge=1, le=256
    )
    tools: bool = setting(
        True, Group.MODEL, "", "offer the model tools; turn it off for prover models"
    )
    temperature: float | None = setting(
        None, Group.MODEL, "T", "for sampling; by default the model's own", ge=0, le=2
    )
    reasoning: Reasoning | None = setting(
        None, Group.MODEL, "EFFORT", "how hard the model thinks; by default as it chooses"
    )
    prompt_tokens: int = setting(
        32000, Group.MODEL, "N", "the longest prompt; a longer conversation is summed up", ge=200
    )
    reply_tokens: int = setting(16000, Group.MODEL, "N", "the longest reply", ge=16)
    concurrency: int = setting(8, Group.MODEL, "N", "requests at a time per provider", ge=1)
    requests_per_minute: float | None = setting(
        None, Group.MODEL, "N", "the most to send to each provider", gt=0
    )
    retries: int = setting(4, Group.MODEL, "N", "how often a failed request is sent again", ge=0)
    silence_s: float = setting(
        300, Group.MODEL, "SECONDS", "how long a reply may stall before it has failed", gt=0
    )
    max_tokens: int | None = setting(
        None, Group.BUDGET, "N", "the most tokens for the whole job", gt=0
    )
    max_cost: float | None = setting(
        None, Group.BUDGET, "USD", "the most US dollars for the whole job", gt=0
    )
    prices: dict[str, Price] = setting(
        {}, Group.BUDGET, "", "by model id, US dollars per million tokens", flag=None
    )


class Limits(Section):
    """What code in a kernel may use."""

    code_timeout: float = setting(
        300, Group.SANDBOX, "SECONDS", "seconds for one execution of all the cells", gt=0, le=1e6
    )
    code_memory_mb: int = setting(
        4096, Group.SANDBOX, "MB", "memory for all of the code's processes", ge=256
    )
    code_disk_mb: int = setting(512, Group.SANDBOX, "MB", "room in the scratch folder", ge=8)
    code_processes: int = setting(64, Group.SANDBOX, "N", "the most processes at a time", ge=4)
    code_output_mb: float = setting(
        16, Group.SANDBOX, "MB", "the most that one execution may print or display", gt=0, le=64
    )


class RunSettings(Section):
    """Those that belong to no section."""

    timeout: float = setting(
        30,
        Group.EFFORT,
        "SECONDS",
        f"seconds of work per hole or task; with a model the default is {TIMEOUT_WITH_MODEL_S}",
        gt=0,
        le=1e6,
    )
    iterations: int = setting(20, Group.EFFORT, "N", "rounds of proposing and checking", ge=1)
    stagnation: int = setting(
        5, Group.EFFORT, "N", "give up after this many rounds in a row with nothing new", ge=1
    )
    tries: tuple[str, ...] = setting(
        (), Group.SEARCH, "TACTIC", "a tactic to try first", flag="--try"
    )
    search: bool = setting(
        True, Group.SEARCH, "", "search for proofs and counterexamples without a model"
    )
    rules: tuple[ProjectRule, ...] = setting(
        (), Group.SEARCH, "", "the project's own tactics, for the search to try", flag=None
    )
    without: tuple[str, ...] = setting(
        (), Group.SEARCH, "RULE", "a rule of the search to leave out"
    )
    routing: Routing = setting(
        "designation", Group.SEARCH, "POLICY", "how the agent that speaks next is chosen"
    )
    sketch_depth: int = setting(
        2, Group.SEARCH, "N", "how often a model may split a goal into steps", ge=0, le=8
    )
    backend: BackendChoice = setting("auto", Group.LEAN, "NAME", "how Lean is driven")
    memory_mb: int = setting(
        MEMORY_MB, Group.LEAN, "MB", "memory per Lean process, beyond its library files", ge=64
    )


class Settings(RunSettings):
    policy: Policy = Policy()
    calls: Calls = Calls()
    limits: Limits = Limits()
    models: dict[str, Model] = Field(default_factory=dict)
    prompts: dict[str, str] = Field(default_factory=dict)
    """The text of the user's own templates, by file name."""
    is_evaluation: bool = False
    """A run is then one reply of the model's, checked as it is written."""
    is_confined: bool = True
    """Whether such a reply is checked in the sandbox."""

    @property
    def main_model(self) -> Model | None:
        models = self.models
        return models.get("tactic") or models.get("coder") or next(iter(models.values()), None)

    def described(self) -> dict[str, JsonValue]:
        """All that bears on a result, under the names that users write. Texts are hashed."""

        def digest(texts: dict[str, str]) -> str | None:
            return (
                hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:12]
                if texts
                else None
            )

        own = self.model_dump(mode="json", include=set(RunSettings.model_fields) - {"backend"})
        for section in (self.calls, self.policy, self.limits):
            own |= section.model_dump(mode="json", exclude=OPERATIONAL)
        return own | {
            "evaluate": self.is_evaluation,
            "models": {role: str(model) for role, model in self.models.items()},
            "base_url": digest({role: model.base_url for role, model in self.models.items()}),
            "prompts": digest(self.prompts),
        }

    def with_calls(self, **changes: object) -> "Settings":
        return self.model_copy(update={"calls": self.calls.model_copy(update=changes)})
