"""Each provider's own ways, as its docs and its users describe them."""

import asyncio
import json
import threading

import pytest

from actors.llm import gateway
from actors.llm.faults import diagnose
from actors.llm.network import route_to, users_network
from actors.llm.prices import cost
from messages.chat import Network, Usage
from messages.providers import ADDRESSES
from messages.settings import Calls, Model
from tests.actors.llm.test_gateway import chat, converse, opened, outcomes
from tests.scripted import Fail, Held, Raw, Say, call

SEARCH = {"name": "search_lemmas", "arguments": '{"query": "comm"}'}
CALL = {"index": 0, "id": "c1", "function": SEARCH}


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(gateway, "FIRST_WAIT_S", 0.001)


def stream(*deltas, finish="stop", after=(), **usage):
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    counted = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 1} | usage}
    return Raw(200, [*chunks, *(after or [counted])])


def error(status, message, headers=None, **fields):
    body = {"error": {"type": "invalid_request_error", "message": message, **fields}}
    return Raw(status, body, headers or {})


def sent_back(server, provider, *deltas):
    server.script = [stream(*deltas), "done"]
    assert converse(chat(server, provider)).text == "done"
    return server.requests[1].body["messages"][2]


def test_openrouters_reasoning_goes_back_whole_with_its_signature(server):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [block | {"text": "Let "}, block | {"text": "me"}, block | {"signature": "signed"}]
    deltas = [{"reasoning": "x", "reasoning_details": [piece]} for piece in pieces]
    message = sent_back(server, "openrouter", *deltas, {"tool_calls": [CALL]})
    assert message["reasoning_details"] == [block | {"text": "Let me", "signature": "signed"}]


def test_geminis_thought_signature_goes_back_with_its_call(server):
    extra = {"extra_content": {"google": {"thought_signature": "signed"}}}
    message = sent_back(server, "local", {"tool_calls": [CALL | extra]})
    assert message["tool_calls"][0]["extra_content"] == extra["extra_content"]


def test_mistrals_thinking_and_vllms_reasoning_go_back(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}
    called = {"tool_calls": [CALL]}
    assert sent_back(server, "mistral", {"content": [thinking]}, called)["content"] == [thinking]
    server.requests = []
    assert sent_back(server, "local", {"reasoning": "Hmm"}, called)["reasoning"] == "Hmm"


def test_parallel_calls_with_neither_id_nor_index_stay_apart(server):
    message = sent_back(server, "local", {"tool_calls": [{"function": SEARCH}] * 2})
    assert [each["function"] for each in message["tool_calls"]] == [SEARCH] * 2


def test_no_blank_text_goes_back_to_anthropic(server):
    server.script = [Say("\n\n", calls=[("search_lemmas", {"query": "x"})]), "done"]
    assert converse(chat(server, "anthropic")).text == "done"


GEMINI = {"code": 429, "message": "You exceeded your current quota", "status": "RESOURCE_EXHAUSTED"}
IN_FLIGHT = {"metadata": {"limit_source": "openrouter_in_flight_budget"}}
LIMIT = {"code": "rate_limit_exceeded", "message": "Rate limit reached. Please try again in 300ms."}


@pytest.mark.parametrize(
    ("provider", "limit"),
    [
        ("openrouter", error(402, "Insufficient credits", {"Retry-After": "0.3"}, **IN_FLIGHT)),
        ("local", Raw(429, [{"error": GEMINI | {"details": [{"retryDelay": "0.3s"}]}}])),
        ("openai", Raw(200, [{"type": "response.created"}, {"type": "error", **LIMIT}])),
        ("zai", stream({"role": "assistant"}, finish=None, after=[{"error": LIMIT}])),
    ],
)
def test_a_passing_limit_is_waited_out_and_costs_nothing(server, provider, limit):
    server.script = [limit, "ok"]
    (reply,) = outcomes(chat(server, provider))
    assert (reply.text, reply.usage.input_tokens) == ("ok", 100)
    assert server.requests[1].at - server.requests[0].at >= 0.3


NO_WORKSPACE = "anthropic-workspace-id is required when authenticating with this API key"
DAILY = [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}, {"retryDelay": "9s"}]


@pytest.mark.parametrize(
    ("provider", "fault", "words"),
    [
        *(
            ("zai", error(429, "已达到上限", code=code), "is spent")
            for code in ("1304", "1308", "1309", "1310", "1313")
        ),
        ("zai", error(429, "套餐暂未开放", code="1311"), "may not use"),
        ("zai", error(400, "模型不存在", code="1211"), "has no model"),
        ("mistral", Raw(403, {"type": "labs_not_enabled", "message": "Labs"}), "may not use"),
        ("anthropic", error(400, NO_WORKSPACE), "Set ANTHROPIC_WORKSPACE_ID"),
        ("local", Raw(429, [{"error": GEMINI | {"details": DAILY}}]), "is spent"),
        ("openrouter", error(403, "Key limit exceeded (total limit)"), "is spent"),
        ("openrouter", error(403, "Workspace monthly budget exceeded"), "is spent"),
        ("openrouter", Raw(200, [{"error": {"code": 402, "message": "No funds"}}]), "is spent"),
        ("openrouter", error(404, "No endpoints found matching your data policy"), "data policy"),
        ("local", error(429, "Slow down", {"Retry-After": "3600"}), "a wait of 60 min"),
    ],
)
def test_what_no_short_wait_mends_stops_the_job_and_is_named(server, provider, fault, words):
    server.script = [fault]
    (refusal,) = outcomes(chat(server, provider))
    assert (refusal.cause, len(server.requests)) == ("fatal", 1) and words in refusal.message


def test_a_faults_real_cause_is_shown(server):
    raw = json.dumps({"error": {"message": "the real cause"}})
    server.script = [error(400, "Provider returned error", metadata={"raw": raw})]
    assert "the real cause" in outcomes(chat(server, "openrouter"))[0].message
    try:
        raise RuntimeError("Connection error.") from OSError("certificate verify failed")
    except RuntimeError as wrapped:
        fault = diagnose(wrapped, chat(server, "local").model)
    assert fault.remedy == "stop" and "certificate verify failed" in fault.message


def test_a_reply_that_reached_its_limit_is_kept_though_an_error_follows(server):
    late = {"error": {"code": 400, "message": "Token limit reached"}}
    server.script = [stream({"content": "by"}, finish="length", after=[late])]
    assert (outcomes(chat(server, "openrouter"))[0].text, len(server.requests)) == ("by", 1)


@pytest.mark.parametrize(
    "message",
    [
        "Invalid 'messages[2].tool_calls[0].id': string too long",
        "Function call is missing a thought_signature, which is required for tools to work",
        "Failed to call a function: invalid tool arguments",
    ],
)
def test_a_stray_400_turns_nothing_off(server, message):
    async def twice():
        gate, request = await opened("local"), chat(server, "local")
        return [(await gate.chat(request))[0] for _ in range(2)]

    server.script = [error(400, message), "ok"]
    refusal, reply = asyncio.run(twice())
    assert (refusal.cause, reply.text) == ("outage", "ok") and "tools" in server.requests[1].body


def no_none(request):
    refused = request.body.get("reasoning", {}).get("effort") == "none"
    return error(400, "Unsupported value: 'none'", param="reasoning.effort") if refused else "ok"


async def test_a_refusal_holds_for_one_value_in_one_job_and_is_reported(server):
    server.script, gate = [no_none], await opened("openai")
    await gate.register("other", {"openai": "k"}, Usage())
    none, high = (chat(server, "openai", reasoning=effort) for effort in ("none", "high"))
    for request in (none, none, high, none.model_copy(update={"job": "other"})):
        reply = (await gate.chat(request))[0]
    efforts = [request.body.get("reasoning", {}).get("effort") for request in server.requests]
    assert efforts == ["none", None, None, "high", "none", None]
    assert [each.option for each in reply.dropped] == ["--reasoning none"]
    assert "does not take --reasoning none" in (await gate.remarks("j"))[0]


async def test_a_sweep_drops_no_option_and_a_team_that_needs_tools_stops_without_them(server):
    server.script, gate = [no_none], await opened("local")
    await gate.register("sweep", {"openai": "k"}, Usage(), Calls())
    request = chat(server, "openai", reasoning="none").model_copy(update={"job": "sweep"})
    assert (await gate.chat(request))[0].cause == "fatal"
    server.script = [error(400, '"auto" tool choice requires --enable-auto-tool-choice')]
    refusal, _ = await gate.chat(chat(server, "local").model_copy(update={"needs_tools": True}))
    assert refusal.cause == "fatal" and "--enable-auto-tool-choice" in refusal.message


@pytest.mark.parametrize(
    ("effort", "taken", "sent"),
    [
        ("high", "adaptive", {"type": "adaptive"}),
        ("high", "enabled", {"type": "enabled", "budget_tokens": 11200}),
        ("none", "between_tools", {"type": "between_tools"}),
        ("none", "adaptive", None),
    ],
)
def test_claude_is_sent_the_form_of_thinking_that_it_takes(server, effort, taken, sent):
    def picky(request):
        kind = request.body.get("thinking", {"type": taken})["type"]
        return "ok" if kind == taken else Fail(400, f"thinking.type.{kind} is not supported")

    server.script = [picky]
    (reply,) = outcomes(chat(server, "anthropic", reasoning=effort))
    assert (server.requests[-1].body.get("thinking"), bool(reply.dropped)) == (sent, not sent)


def test_glm_has_a_switch_and_ollama_its_own_words(server):
    server.script = ["ok"]
    outcomes(chat(server, "zai", reasoning="none"))
    assert server.requests[0].body["thinking"] == {"type": "disabled"}
    for words in ('"m" does not support thinking', "invalid reasoning value: 'xhigh'"):
        server.script, server.requests = [Fail(400, words), "ok"], []
        assert outcomes(chat(server, "local", reasoning="xhigh"))[0].dropped


def test_zai_is_reached_at_its_general_address_and_names_a_long_prompt_by_a_code(server):
    assert ADDRESSES["zai"] == "https://api.z.ai/api/paas/v4"
    server.script = [error(400, "Prompt 超长", code="1261")]
    assert outcomes(chat(server, "zai"))[0].cause == "too_long"


@pytest.mark.parametrize("code", ["invalid_prompt", "bio_policy"])
def test_a_prompt_that_a_policy_refuses_inside_a_stream_is_not_sent_again(server, code):
    server.script = [Raw(200, [{"type": "error", "code": code, "message": "No."}])]
    assert (outcomes(chat(server, "openai"))[0].cause, len(server.requests)) == ("outage", 1)


async def test_the_same_refusal_in_several_runs_stops_the_job_unless_a_reply_came_between(server):
    no, gate = error(403, "Not in your region"), await opened("local")
    server.script = [no, no, no, "ok", no, no, no]
    requests = (chat(server, "local").model_copy(update={"run": run}) for run in "aabcdef")
    causes = [getattr((await gate.chat(request))[0], "cause", "reply") for request in requests]
    assert causes == [*["outage"] * 3, "reply", "outage", "outage", "fatal"]


def test_anthropic_is_told_the_workspace_from_the_users_dotenv(hive, server):
    def step(request):
        is_named = request.headers.get("anthropic-workspace-id") == "wrkspc_01"
        return "```lean\nrfl\n```" if is_named else error(400, NO_WORKSPACE)

    server.script = [step]
    hive.write("A.lean", "example : 1 = 1 := sorry")
    hive.write(".env", "ANTHROPIC_WORKSPACE_ID=wrkspc_01")
    model = ("--provider", "anthropic", "--base-url", server.url, "--model", "m", "--no-search")
    assert hive.prove("A.lean", *model, ANTHROPIC_API_KEY="k")[0]["status"] == "solved"


def test_an_empty_reply_ends_a_turn_after_tools_and_a_refusal_is_not_bought_again(server):
    for script, requests in (([Say(" ")], 2), ([Say(finish="refused")], 1)):
        server.script, server.requests = script, []
        assert (converse(chat(server, "anthropic")).cause, len(server.requests)) == (
            "outage",
            requests,
        )
    server.script, server.requests = [call("search_lemmas", query="x"), Say()], []
    assert (converse(chat(server, "anthropic")).text, len(server.requests)) == ("", 2)


async def test_a_reply_limit_that_does_not_fit_is_lowered_once_and_the_prompt_kept(server):
    said = "maximum context length is 16384 tokens (500 in the messages, 16000 in the completion)"
    server.script = [lambda r: Fail(400, said) if r.body["max_tokens"] > 9000 else "ok"]
    gate = await opened("local")
    assert [(await gate.chat(chat(server, "local")))[0].text for _ in range(2)] == ["ok"] * 2
    assert [request.body["max_tokens"] for request in server.requests] == [16000, 8000, 8000]


def test_slots_that_crowd_each_other_get_fewer_calls_at_once(server):
    crowded = Fail(500, "Context size has been exceeded.")
    server.script = [crowded, crowded, Say("ok", seconds=0.1)]
    assert {each.text for each in outcomes(chat(server, "local", concurrency=2), 2)} == {"ok"}
    server.script, server.requests = [crowded], []
    assert outcomes(chat(server, "local", concurrency=2))[0].cause == "too_long"


async def test_a_call_was_crowded_though_the_other_began_and_ended_during_it(server):
    crowded, may_answer = Fail(500, "Context size has been exceeded."), threading.Event()
    server.script = [Held(crowded, until=may_answer), "second", "first"]
    gate, request = await opened("local"), chat(server, "local", concurrency=2)
    first = asyncio.create_task(gate.chat(request))
    while not server.requests:
        await asyncio.sleep(0.01)
    assert (await gate.chat(request))[0].text == "second"
    may_answer.set()
    assert (await first)[0].text == "first"


async def test_a_server_that_reads_only_part_of_the_prompt_has_an_overlong_context(server):
    server.script, gate = [stream({"content": "ok"}, prompt_tokens=2048)], await opened("local")
    for length, cause, remarks in ((6000, None, 0), (30_000, "too_long", 1)):
        request = chat(server, "local").model_copy(update={"system": "x" * length})
        assert getattr((await gate.chat(request))[0], "cause", None) == cause
        assert len(await gate.remarks("j")) == remarks


def test_costs_count_cache_writes_variants_proxies_and_the_providers_own_figure(server):
    def price(provider, name, written=0):
        model = Model(provider=provider, id=name, base_url=server.url)
        return cost(model, Calls(), 10_000, 1, 0, written)

    assert price("openrouter", "openai/gpt-4o:nitro") == price("openrouter", "openai/gpt-4o") > 0
    assert price("openai", "gemini-2.5-flash") > 0
    details = {"prompt_tokens": 10_000, "prompt_tokens_details": {"cache_write_tokens": 10_000}}
    server.script = [
        lambda r: Fail(404) if "responses" in r.path else stream({"content": "x"}, **details)
    ]
    (reply,) = outcomes(chat(server, "openai", "gpt-6-sol"))
    assert reply.usage.cost == price("openai", "gpt-6-sol", 10_000) > price("openai", "gpt-6-sol")
    server.script = [stream({"content": "ok"}, cost=0.125)]
    assert outcomes(chat(server, "openrouter"))[0].usage.cost == 0.125


def test_the_users_proxy_is_used_but_never_for_this_machine(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "own.pem")
    assert users_network().ca_file == "own.pem"
    network = Network(proxies={"http": "proxy.test:1", "no": ".inside.test"})
    hosts = ("api.test", "a.inside.test", "127.0.0.1:80", "localhost")
    proxies = [route_to(f"http://{host}/v1", network).proxy for host in hosts]
    assert proxies == ["http://proxy.test:1", None, None, None]


async def test_a_request_goes_through_the_proxy_that_its_job_brought(server):
    server.script, gate = ["ok"], gateway.Gateway()
    network = Network(proxies={"http": server.url.removesuffix("/v1")})
    await gate.register("j", {"local": ""}, Usage(), network=network)
    model = Model(provider="local", id="m", base_url="http://model.invalid/v1")
    assert (await gate.chat(chat(server, "local").model_copy(update={"model": model})))[
        0
    ].text == "ok"
    assert server.requests[0].path == "http://model.invalid/v1/chat/completions"
