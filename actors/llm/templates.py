"""A team's prompt templates, and those of the user's that replace them."""

import functools
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from messages.base import ProofhiveError
from messages.chat import Entries, Said

BYTES_PER_TOKEN = 3

Prompts = Callable[[int], tuple[str, Entries]]
"""The system text and the conversation that ends in the prompt, within a number of tokens."""


def shortened(text: str, length: int) -> str:
    """Its start and its end, which is where errors and totals stand."""
    if len(text) <= length:
        return text
    kept = max(length // 2, 1)
    return f"{text[:kept]}\n[… {len(text) - 2 * kept:,} characters left out …]\n{text[-kept:]}"


@functools.lru_cache(maxsize=8)
def _environment(folder: Path, own: tuple[tuple[str, str], ...]) -> jinja2.Environment:
    """A project can bring its own templates, so they run in Jinja's sandbox."""
    return ImmutableSandboxedEnvironment(
        loader=jinja2.ChoiceLoader([jinja2.DictLoader(dict(own)), jinja2.FileSystemLoader(folder)]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@dataclass(frozen=True)
class Templates:
    folder: Path
    variables: Collection[str]

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*.jinja"))

    def fill(self, name: str, values: Mapping[str, Any], own: Mapping[str, str]) -> str:
        try:
            template = _environment(self.folder, tuple(own.items())).get_template(f"{name}.jinja")
            return template.render(values).strip()
        except jinja2.TemplateError as error:
            raise ProofhiveError(f"The template {name}.jinja cannot be filled: {error}.") from error

    def prompts(
        self,
        system: str,
        name: str,
        values: Callable[[int], Mapping[str, Any]],
        own: Mapping[str, str],
    ) -> Prompts:
        """`values` gives the variables, cut to fit a number of tokens."""

        def texts(tokens: int) -> tuple[str, Entries]:
            given = values(tokens)
            return self.fill(system, given, own), (Said(text=self.fill(name, given, own)),)

        return texts

    def tidy(self, name: str, values: Mapping[str, Any], own: Mapping[str, str]) -> str:
        """Without the blank lines that empty sections leave."""
        return re.sub(r"\n{3,}", "\n\n", self.fill(name, values, own))

    def check(self, texts: Mapping[str, str], folder: str) -> None:
        names = self.names()
        for name, text in texts.items():
            path = Path(folder, name)
            if name not in names:
                raise ProofhiveError(f"{path} replaces no template; they are {', '.join(names)}.")
            try:
                parsed = _environment(self.folder, ()).parse(text)
                used = jinja2.meta.find_undeclared_variables(parsed)
            except jinja2.TemplateSyntaxError as error:
                raise ProofhiveError(f"{path}: line {error.lineno}: {error.message}") from error
            if unknown := used - set(self.variables):
                raise ProofhiveError(
                    f"{path} uses {min(unknown)}, which is not a template variable."
                )
