"""Puts a job's proofs into a file that has got other proofs meanwhile, and has the gate agree."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from lean_pool.checker.checker import Checker
from lean_pool.project.sources import check_text, is_usable
from lean_pool.repair.holes import holes_to_repair, repaired, unstubbed
from lean_pool.repair.projects import StubbingProjects
from lean_pool.shortening.holes import holes_to_shorten
from lean_pool.text.blocks import Span
from lean_pool.text.lexer import tokens
from lean_pool.text.lines import Lines
from lean_pool.text.merging import moved
from lean_pool.text.patcher import patch
from lean_pool.text.written import with_stubs
from messages import pool
from messages.base import ProofhiveError
from messages.lean import BrokenProof, Hole, Place, Source
from messages.notices import FileSettled
from messages.settings import Settings
from messages.targets import Target


class ConflictError(Exception):
    """Its text says why the proofs cannot be merged, if there is more to say."""


def _wanted(settled: FileSettled, spans: Mapping[int, Span], now: str) -> dict[int, Span]:
    """By the index of each result that the file still lacks, its span in the present text."""
    if not settled.sketches and not any(result.proof for result in settled.results):
        raise ConflictError
    if (places := moved(settled.original or "", now, list(spans.values()))) is None:
        raise ConflictError
    wanted = {}
    for index, span in spans.items():
        result, place = settled.results[index], places[span]
        text = result.replacement or settled.sketches.get(index) or result.proof
        if text and isinstance(place, Span):
            wanted[index] = place
        elif result.proof and " ".join((text or "").split()) not in " ".join(str(place).split()):
            raise ConflictError(f"`{result.declaration}` has got another proof")
    return wanted


def _source(stored: Target | None, path: Path, text: str, settings: Settings) -> Source:
    if stored and is_usable(stored.source.workspace):
        return stored.source.model_copy(update={"text": text})
    return StubbingProjects(settings.backend, pin=True).source(path, text)


def _target(settled: FileSettled, source: Source, wanted: Mapping[int, Span]) -> Target:
    """For a repair, with a stub for each of the job's own broken proofs."""
    now, lines, broken = source.text, Lines(source.text), []
    for index, (start, stop) in wanted.items():
        if error := settled.results[index].error:
            *_, opener = tokens(now[:start])
            line, column = lines.position(start)
            about = {"is_term": opener.text in (":=", "=>"), "error": error, "error_line": line}
            broken.append(BrokenProof(line=line, column=column, text=now[start:stop], **about))
    if not broken:
        return Target(file=settled.file, source=source, shortens=settled.shortens)
    stubbed = source.model_copy(update={"text": with_stubs(now, broken)})
    return Target(file=settled.file, source=stubbed, original=now, broken=tuple(broken))


def _gated(
    settled: FileSettled, target: Target, wanted: Mapping[int, Span], settings: Settings
) -> dict[Hole, str]:
    source, lines = target.source, Lines(target.original or target.source.text)
    here = pool.common("", Place(source=source.digest(), hole=0), settings)
    with contextlib.closing(Checker()) as checker:
        survey, _ = checker.handle(source, pool.Open(**here))
        finder = holes_to_repair if target.broken else holes_to_shorten if target.shortens else None
        found = finder(target, survey)[0].values() if finder else survey.holes
        at = {lines.offset(unstubbed(hole).line, unstubbed(hole).column): hole for hole in found}
        holes = {index: at.get(span.start) for index, span in wanted.items()}
        if not all(hole and not hole.obstacle for hole in holes.values()):
            raise ConflictError("Lean no longer finds each of the holes")
        results = {hole: settled.results[index] for index, hole in holes.items() if hole}
        proofs = {hole: result.proof for hole, result in results.items() if result.proof}
        rulings, _ = checker.handle(source, pool.Settle(**here, proofs=proofs))
    for hole, ruling in rulings.items():
        if ruling.fault:
            raise ConflictError(f"the gate refuses the merged text: {ruling.fault}")
        holders = {gap.holder for gap in ruling.dependencies if not gap.imported}
        if results[hole].status == "solved" and holders:
            raise ConflictError(f"`{hole.declaration}` would now rest on `{min(holders)}`")
    return proofs | {h: settled.sketches[n] for n, h in holes.items() if h and h not in proofs}


def merged(
    settled: FileSettled,
    spans: Mapping[int, Span],
    path: Path,
    content: bytes,
    stored: Target | None,
    settings: Settings,
) -> tuple[str, str, list[Span]]:
    """The present text, the same with the proofs in, and the spans that they replace."""
    try:
        now = check_text(settled.file, content.decode())
        if not (wanted := _wanted(settled, spans, now)):
            return now, now, []
        target = _target(settled, _source(stored, path, now, settings), wanted)
        proofs = _gated(settled, target, wanted, settings).items()
    except (UnicodeError, ProofhiveError, pool.LeanError) as error:
        raise ConflictError(str(error).rstrip(".")) from error
    text = repaired(now, proofs) if target.broken else patch(now, proofs).text
    return now, text, list(wanted.values())
