"""A run's conversation with its model, and the candidates in the answers.

A run has one conversation, which only grows, so that a provider's cache serves all but its end.
Each round's samples branch from it, and the next round goes on from the best of them.
"""

from actors.llm import consult as model
from actors.llm.templates import BYTES_PER_TOKEN, Prompts
from actors.prover import prompts, replies, tools
from actors.prover.context import ProverContext
from messages import pool
from messages.chat import Entries, Said, continued, size_of
from messages.prover import events as e
from messages.prover.state import State


def _best_branch(state: State) -> int:
    """The one whose candidate works in part and leaves the fewest goals, or else has one at all."""
    left = {v.candidate: len(v.goals) for v in state.verdicts if v.sketch}

    def rank(number: int) -> tuple[float, bool]:
        own = state.branches[number].candidates
        return min((left[text] for text in own if text in left), default=float("inf")), not own

    return min(range(len(state.branches)), key=rank, default=0)


def for_children(state: State) -> Entries:
    """A model without tools has learnt nothing there, and knows a step best as a theorem."""
    return state.conversation(_best_branch(state)) if state.settings.calls.tools else ()


def _afresh(context: ProverContext, template: str, place: pool.Surroundings) -> Prompts:
    """With all that the run has learnt, in brief."""
    own, brief = context.state.settings.prompts, prompts.brief(context.state, context.role, place)

    def texts(tokens: int) -> tuple[str, Entries]:
        system = prompts.render("system", brief, own, tokens)
        return system, (Said(text=prompts.render(template, brief, own, tokens)),)

    return texts


async def consult(context: ProverContext, template: str) -> list[str]:
    """For Search and the Critic. Each has a conversation of its own, with its own tools."""
    place = await context.ask(pool.Read(**context.here()))
    return await model.consult(context, _afresh(context, template, place), tools.toolbox(context))


def _goes_on(context: ProverContext) -> bool:
    """Another model cannot read this one's reasoning. A user's own prompt may stand alone."""
    models, own = context.state.settings.models, context.state.settings.prompts
    stands_alone = "prove.jinja" in own and "next.jinja" not in own
    return models[context.role] == models.get("tactic") and not stands_alone


def _branch(context: ProverContext, sample: model.Sample, place: pool.Surroundings) -> e.Branch:
    name, found, alteration = context.state.task.hole.declaration, list[str](), ""
    for text in sample.texts:
        proofs = replies.candidates(text, name, place.before, place.theorems)
        for proof in (*proofs, *replies.scoped(text, proofs)):
            context.remarks.setdefault(proof, context.remarks.get(text, tools.PLAIN_REPLY))
            found.append(proof)
        alteration = alteration or replies.alteration(text, name, place.theorems)
    verbatim = [p for p in found[:1] if any(replies.is_verbatim(p, text) for text in sample.texts)]
    return e.Branch(
        entries=sample.added,
        candidates=tuple(found),
        verbatim=() if alteration else tuple(verbatim),
        alteration=alteration,
    )


async def attempts(context: ProverContext, method: e.Method, samples: int) -> list[e.Attempt]:
    """The candidates in the model's answers, each once."""
    place, state = await context.ask(pool.Read(**context.here())), context.state
    afresh = _afresh(context, "sketch" if method == "sketch" else "prove", place)
    after, goes_on = _best_branch(state), _goes_on(context)
    earlier = state.conversation(after) if goes_on else ()
    news = prompts.news(state, context.role, place, after) if earlier else ""

    def texts(tokens: int) -> tuple[str, Entries]:
        """A conversation that is full gives way to a summary, which leaves room to go on."""
        system, summary = afresh(tokens // 2 if earlier else tokens)
        longer = continued(earlier, news)
        return system, longer if earlier and size_of(
            longer
        ) <= tokens * BYTES_PER_TOKEN else summary

    done = await model.sampled(context, texts, tools.toolbox(context), samples)
    branches = [_branch(context, sample, place) for sample in done]
    if done and goes_on:
        start = max(done, key=lambda sample: bool(sample.texts)).start
        kept = tuple(b for b, sample in zip(branches, done, strict=True) if sample.start == start)
        how = {"after": after, "text": news} if len(start) > 1 else {"text": start[0].text}
        context.record(e.Conversed(**{"after": None} | how, branches=kept))
    proofs = dict.fromkeys(proof for branch in branches for proof in branch.candidates)
    return [e.Attempt(method=method, text=proof, **context.remarks[proof]) for proof in proofs]
