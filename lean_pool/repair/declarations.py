"""Mends a proof whose steps run, but whose declaration fails, as `to_additive` can make it."""

from collections.abc import Iterator

from lean_pool.backend.screen import Screen
from lean_pool.backend.traces import Measurement
from lean_pool.repair import edits, uses
from lean_pool.repair.stubs import DEPRECATION
from lean_pool.repair.trials import Trials
from lean_pool.steps.runs import Run, places
from lean_pool.steps.stepper import Stepper
from lean_pool.text.blocks import links
from lean_pool.text.editing import spliced
from lean_pool.text.patcher import as_lean_reads, lines_of, patch


def has_attributes(screen: Screen) -> bool:
    hole = screen.hole
    return "@[" in "".join(lines_of(screen.file.source.text)[hole.first_line - 1 : hole.line])


def _measured(screen: Screen, proof: str) -> Measurement:
    text = patch(as_lean_reads(screen.file.source.text), [(screen.hole, proof)], reflow=False).text
    return screen.measure(text, lint=False)


def _others(stepper: Stepper, run: Run) -> Iterator[str]:
    """The error is at no step, so each is said in another way, from the last to the first."""
    for block, index in reversed(places(run.proof)):
        for link in links(run.proof, block[index]):
            yield from edits.variants(run.proof, link)
        if at := stepper.screen_at(run, (block, index), stepper.screen.seconds_left):
            for closer in stepper.closers(at[0]):
                yield spliced(run.proof, block, index, len(block), closer)


def declared(stepper: Stepper, trials: Trials, run: Run) -> str | None:
    """A version of the proof with which its declaration has no error."""
    screen = stepper.screen
    with trials.uncharged():
        found = _measured(screen, run.proof)
    if not found.errors:
        return run.proof
    # A deprecated alias mostly lacks the attributes of the lemma that it stands for.
    for old, new in DEPRECATION.findall("\n".join(said for _, said in found.warnings)):
        renamed = trials.each(run, uses.renamed(run.proof, old, new))
        run = next((each for each in renamed if not each.failures), run)
    if not _measured(screen, run.proof).errors:
        return run.proof
    right = (each.proof for each in trials.each(run, _others(stepper, run)) if not each.failures)
    return next((proof for proof in right if not _measured(screen, proof).errors), None)
