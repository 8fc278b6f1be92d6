"""Opens a right proof as a hole, and has it shortened there."""

from collections.abc import Callable

from lean_pool.backend.screen import Screen
from lean_pool.shortening.holes import all_holes
from lean_pool.shortening.limits import FEWEST_TOKENS, OWN_S, Limits
from lean_pool.shortening.shortener import Shortener
from lean_pool.text.lexer import count_tokens
from lean_pool.text.patcher import byte_offset
from lean_pool.text.written import with_stubs
from messages import pool
from messages.lean import Place, Source


def shortened(
    screen: Screen, request: pool.Shorten, screen_on: Callable[[Source, pool.Request], Screen]
) -> pool.Shortened:
    """`screen` has the file as it is. Only this proof gets a stub, so all that it cites is real."""
    if count_tokens(request.long.text) <= FEWEST_TOKENS:
        return pool.Shortened(reason="it is as short as can be")
    source = screen.file.source
    holes = all_holes(source.text)
    hole = next(each for each in holes if each.long == request.long)
    stubbed = source.model_copy(update={"text": with_stubs(source.text, [request.long])})
    with screen.overtime(OWN_S):
        found = screen.version_survey(stubbed, byte_offset(source.text, hole)).holes
    here = (
        n for n, each in enumerate(found) if (each.line, each.column) == (hole.line, hole.column)
    )
    if (
        (number := next(here, None)) is None
        or found[number].obstacle
        or len(found[number].goals) != 1
    ):
        return pool.Shortened(reason="it is not the proof of one proposition")
    place = Place(source=stubbed.digest(), hole=number)
    inner = screen_on(stubbed, request.model_copy(update={"place": place}))
    try:
        limits = Limits(
            inner, source.text, hole, sum(h.first_line == hole.first_line for h in holes)
        )
        return Shortener(inner, request, limits, lambda each: screen_on(stubbed, each)).run()
    finally:
        inner.release()
        screen.charge(inner)
