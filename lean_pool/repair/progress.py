"""How far an edit has brought a broken proof. Pure."""

from enum import IntEnum, auto

from lean_pool.repair import edits, uses
from lean_pool.steps.runs import Failure, Run
from lean_pool.text.blocks import Span, links
from lean_pool.text.lexer import count_tokens, words

# A name that is less like the old one must prove itself on the next step too.
ALIKE = 0.6


class Progress(IntEnum):
    NONE = auto()
    READ = auto()
    """Lean can now read the failing tactic and knows its names, but it still fails."""
    STEP = auto()
    """The failing tactic runs, but the next does not: the failure may only have been put off."""
    FURTHER = auto()
    BLOCK = auto()
    """The failing block closes its goals."""


def _is_textual(failure: Failure) -> bool:
    """It would fail at any goal."""
    is_unknown = failure.error.tag == "unknown_identifier" or bool(edits.missing_name(failure))
    return is_unknown or failure.error.tag == "syntax"


def _is_cut_off(failure: Failure) -> bool:
    """Lean reports a tactic that an edit has left unfinished where the next one starts."""
    step, error = failure.step, failure.error
    return error.tag == "syntax" and not (step and step.start < error.offset < step.stop)


def _is_plausible(old: Failure, new: Failure, link: Span) -> bool:
    fix = uses.fix_between(old.proof, new.proof, link)
    return not fix or uses.likeness(fix.old, fix.new) >= ALIKE


def _within_link(old: Failure, new: Failure, link: Span) -> Progress:
    """One tactic may have several names that are gone."""
    if not _is_textual(old) or not _is_textual(new):
        return Progress.READ if _is_textual(old) else Progress.NONE
    at_error = words(new.proof[new.error.offset :])[:1]
    is_another = new.error.tag != "syntax" and set(at_error) <= set(words(link.of(old.proof)))
    is_later = new.error.offset >= old.error.offset and new.distance < old.distance - 1
    is_moved = at_error != words(old.proof[old.error.offset :])[:1]
    is_further = is_another and is_later and is_moved and _is_plausible(old, new, link)
    return Progress.FURTHER if is_further else Progress.NONE


def progress(old: Failure, run: Run) -> Progress:
    """Of the run of an edited proof."""
    (block, index), link, new = old.places[0], old.link, next(iter(run.failures), None)
    end = old.tokens_after(block[-1].stop)
    if not new or (new.distance, len(new.places)) < (end, len(old.places)):
        return Progress.BLOCK
    if not link or _is_cut_off(new):
        return Progress.NONE
    lost = count_tokens(old.proof) - count_tokens(new.proof) - count_tokens(link.of(old.proof))
    # Steps that were dropped after the failing one bring the end nearer, and mend nothing.
    distance, is_dropped = new.distance + max(0, lost - 1), lost >= 0
    if distance > old.tokens_after(link.stop):
        return Progress.NONE if is_dropped else _within_link(old, new, link)
    if edits.is_idle(old):
        return Progress.FURTHER
    if is_dropped:
        return Progress.STEP
    parts = (each for step in block[index:] for each in links(old.proof, step))
    following = next((each for each in parts if each.start > link.start), None)
    is_past = following is not None and distance <= old.tokens_after(following.stop)
    is_renamed = _is_textual(old) and _is_plausible(old, new, link)
    return Progress.FURTHER if is_past or is_renamed else Progress.STEP
