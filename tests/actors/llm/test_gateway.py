"""Every fault, through the real SDKs, in each of the three wire protocols."""

import asyncio
from itertools import pairwise

import pytest

from actors.llm import gateway
from actors.llm.conversation import NO_CALLS_LEFT, Conversation, Toolbox
from actors.llm.faults import retry_after
from actors.prover.tools import SearchLemmas
from messages.chat import Chat, Refusal, Said, Usage
from messages.settings import Calls, Model, Price
from tests.scripted import INPUT_TOKENS, OUTPUT_TOKENS, Fail, Say, Silence

KEY = "sk-a-key-for-the-tests"
every_protocol = pytest.mark.parametrize("provider", ["openai", "anthropic", "zai"])


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_WAIT_S", 0.001)


def chat(server, provider, model="scripted", **calls):
    return Chat(
        job="j",
        model=Model(provider=provider, id=model, base_url=server.url),
        calls=Calls(**{"retries": 2} | calls),
        system="Be brief.",
        conversation=(Said(text="Prove it."),),
        tools=(SearchLemmas.tool(),),
        seconds=60,
    )


async def opened(provider):
    gate = gateway.Gateway()
    await gate.register("j", {provider: KEY}, Usage())
    return gate


def outcomes(request, count=1):
    async def ask():
        gate = await opened(request.model.provider)
        return await asyncio.gather(*(gate.chat(request) for _ in range(count)))

    return [outcome for outcome, _ in asyncio.run(ask())]


def converse(request):
    async def search(call):
        return f"found {call.query}"

    async def talk():
        gate = await opened(request.model.provider)
        return await Conversation(gate, Toolbox([SearchLemmas], search), lambda *_: None).run(
            request
        )

    return asyncio.run(talk())


@pytest.mark.parametrize(
    ("provider", "path", "limit"),
    [
        ("openai", "/v1/responses", "max_output_tokens"),
        ("anthropic", "/v1/messages", "max_tokens"),
        *(
            (name, "/v1/chat/completions", "max_tokens")
            for name in ("openrouter", "mistral", "zai", "local")
        ),
    ],
)
def test_each_provider_is_spoken_to_in_its_own_protocol(server, provider, path, limit):
    server.script = ["by simp"]
    (reply,) = outcomes(chat(server, provider, reply_tokens=500))
    assert reply.text == "by simp"
    assert reply.usage == Usage(input_tokens=INPUT_TOKENS, output_tokens=OUTPUT_TOKENS, cost=None)
    (request,) = server.requests
    assert (request.path, request.body[limit]) == (path, 500)
    assert {KEY, f"Bearer {KEY}"} & set(request.headers.values())
    assert "temperature" not in request.body


PASSING = {
    "rate limit": Fail(429),
    "server error": Fail(500),
    "overload": Fail(529, "Overloaded"),
    "overload in the stream": Fail(200, "Overloaded", in_stream=True),
    "cut stream": Say("by si", cut=True),
    "silence": Silence(),
}


@every_protocol
@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_fault_is_retried_within_bounds(server, provider, fault):
    request = chat(server, provider, silence_s=0.3 if isinstance(fault, Silence) else 30)
    server.script = [fault]
    assert outcomes(request)[0].cause == "outage"
    assert len(server.requests) == 3
    server.script, server.requests = [fault, "by simp"], []
    assert (
        outcomes(chat(server, provider, silence_s=1 if isinstance(fault, Silence) else 30))[0].text
        == "by simp"
    )


@every_protocol
def test_retry_after_is_waited_for(server, provider):
    server.script = [Fail(429, headers={"Retry-After": "0.4"}), "by simp"]
    assert outcomes(chat(server, provider))[0].text == "by simp"
    assert server.requests[1].at - server.requests[0].at >= 0.4


def test_retry_after_may_be_a_date_or_nonsense():
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"retry-after": "soon"}) is None


FATAL = [
    (Fail(401, f"Incorrect API key: {KEY}"), "did not accept the key; check"),
    (Fail(404, "The model `scripted` does not exist"), "has no model scripted at"),
    (Fail(400, "scripted is not a valid model ID"), "has no model scripted at"),
    (Fail(429, "You exceeded your current quota"), "is spent"),
    (Fail(400, "Your credit balance is too low"), "is spent"),
    (Fail(402, f"No credits on {KEY}"), "is spent"),
]


@every_protocol
@pytest.mark.parametrize(("fault", "words"), FATAL)
def test_a_fatal_fault_is_met_once_and_stops_the_jobs_other_calls(server, provider, fault, words):
    server.script = [fault]
    refusals = outcomes(chat(server, provider, concurrency=1), 3)
    assert {refusal.cause for refusal in refusals} == {"fatal"}
    assert words in refusals[0].message and KEY not in refusals[0].message
    assert len(server.requests) == 1


@every_protocol
def test_an_overlong_context_is_told_apart(server, provider):
    server.script = [Fail(400, "prompt is too long: 9000 tokens > 8192 maximum")]
    assert outcomes(chat(server, provider))[0].cause == "too_long"


def test_options_that_a_model_refuses_are_left_out(server):
    def picky(request):
        for name in ("temperature", "max_tokens", "tools"):
            if name in request.body:
                return Fail(400, f"Unsupported parameter: '{name}'")
        return "by simp"

    server.script = [picky]
    assert outcomes(chat(server, "local", temperature=0.5))[0].text == "by simp"
    assert "max_completion_tokens" in server.requests[-1].body


def test_a_proxy_without_the_responses_api_gets_chat_completions(server):
    server.script = [lambda request: Fail(404) if "responses" in request.path else "by simp"]
    assert outcomes(chat(server, "openai"))[0].text == "by simp"
    assert "max_completion_tokens" in server.requests[-1].body


@every_protocol
def test_a_redirect_does_not_carry_the_key_away(server, provider):
    server.script = [Fail(307, headers={"Location": f"{server.url}/elsewhere"})]
    assert outcomes(chat(server, provider))[0].cause == "outage"
    assert len(server.requests) == 1


@every_protocol
def test_reasoning_goes_back_with_the_tools_answers(server, provider):
    server.script = [Say(calls=[("search_lemmas", {"query": "comm"})], thinking="Hmm… "), "done"]
    assert converse(chat(server, provider)).text == "done"
    again = server.requests[1]
    assert "found comm" in again.text and '"Hmm… "' in again.text
    if provider == "anthropic":
        thinking = {"type": "thinking", "thinking": "Hmm… ", "signature": "signed"}
        assert again.body["messages"][1]["content"][0] == thinking
        assert again.body["system"][0]["cache_control"] == {"type": "ephemeral"}


@every_protocol
def test_bad_json_and_unknown_tools_are_fed_back(server, provider):
    server.script = [Say(calls=[("search_lemmas", '{"query": '), ("submit_proof", {})]), "done"]
    assert converse(chat(server, provider)).text == "done"
    assert "The arguments are not valid: Invalid JSON" in server.requests[1].text
    assert "There is no tool submit_proof. You have: search_lemmas." in server.requests[1].text


@every_protocol
def test_a_truncated_reply_is_fed_back_within_bounds(server, provider):
    server.script = [Say("Let me think", finish="truncated"), "done"]
    assert converse(chat(server, provider)).text == "done"
    assert "reached the length limit" in server.requests[1].text
    server.script, server.requests = [Say(finish="truncated")], []
    assert "--reply-tokens" in converse(chat(server, provider)).message
    assert len(server.requests) == 3


def test_a_turn_has_ten_calls(server):
    server.script = [Say(calls=[("search_lemmas", {"query": "more"})] * 3)]
    converse(chat(server, "local"))
    assert server.requests[-1].text.count("found more") == 10
    assert NO_CALLS_LEFT in server.requests[-1].text


def test_concurrency_and_rate_are_limited(server):
    server.script = [Say("ok", seconds=0.2)]
    outcomes(chat(server, "local", concurrency=2), 6)
    assert server.most_at_once <= 2
    server.requests = []
    outcomes(chat(server, "local", requests_per_minute=120), 3)
    assert all(b.at - a.at > 0.1 for a, b in pairwise(server.requests))


@pytest.mark.parametrize(
    ("limit", "cause"), [({"max_tokens": 1500}, "max_tokens"), ({"max_cost": 0.0015}, "max_cost")]
)
def test_a_budget_holds_across_parallel_calls(server, limit, cause):
    server.script = [Say("ok", seconds=0.02)]
    prices = {"scripted": Price(input=1, output=1)}
    done = outcomes(chat(server, "local", reply_tokens=300, prices=prices, **limit), 30)
    spent = sum((outcome.usage for outcome in done), Usage())
    assert 1000 < spent.tokens <= 1500
    assert spent.cost == pytest.approx(spent.tokens / 1e6)
    assert {outcome.cause for outcome in done if isinstance(outcome, Refusal)} == {cause}
    assert server.requests[-1].body["max_tokens"] < 300


def test_prices_come_from_the_library_and_an_unknown_one_cannot_be_budgeted(server):
    server.script = ["ok"]
    assert outcomes(chat(server, "openai", "gpt-4o"))[0].usage.cost == pytest.approx(0.00045)
    (refusal,) = outcomes(chat(server, "openai", max_cost=1))
    assert (refusal.cause, len(server.requests)) == ("fatal", 1)
