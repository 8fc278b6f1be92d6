"""`proofhive search`."""

import argparse

from lean_pool.project.sources import Projects, read_text
from messages.base import ProofhiveError
from messages.notices import Lemmas
from messages.orders import Lookup
from messages.tactics import indent
from messages.targets import Target
from proofhive.cli.terminal import say, show
from proofhive.jobs.host import HostConnection
from proofhive.settings.resolve import without_models
from proofhive.targets.lean import split_line


def run(flags: argparse.Namespace) -> int:
    if not 1 <= flags.count <= 1000:
        raise ProofhiveError("--count should be from 1 to 1000.")
    path, line = split_line(flags.at)
    text, settings = read_text(path), without_models(vars(flags))
    with HostConnection.open(1) as link:
        source = Projects(settings.backend).source(path, text)
        target = Target(file=str(path), source=source, lines=() if line is None else (line,))
        notices = link.ask(Lookup(target=target, query=" ".join(flags.query), count=flags.count))
    lemmas = [x for notice in notices if isinstance(notice, Lemmas) for x in notice.lemmas]
    for lemma in lemmas:
        if flags.json:
            show(lemma.model_dump_json(include={"name", "type", "doc", "score", "rests_on_sorry"}))
        else:
            warning = "  -- rests on a `sorry`" if lemma.rests_on_sorry else ""
            show(f"{lemma.name}{warning}\n{indent(lemma.type, '    ')}")
    if not lemmas:
        say("No lemma matches.")
    return 0 if lemmas else 1
