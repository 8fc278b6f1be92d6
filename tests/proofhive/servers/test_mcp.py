"""The SDK's client against the real process."""

import asyncio
import json
import os

import psutil
import pytest
from mcp import Client
from mcp.client.stdio import StdioServerParameters

from tests.command import PROGRAM, wait_for
from tests.proofhive.cli.test_sharing import ENDLESS

TEXT = """\
theorem pair (n : Nat) : n = n ∧ 0 + n = n := ⟨sorry, sorry⟩
theorem wrong (n : Nat) : n < 2 := sorry
theorem broken (a b : Nat) : a * b = b * a := by
  exact Nat.mul_commute a b
"""


def agent(command):
    variables = os.environ | {"PROOFHIVE_HOME": str(command.home)}
    return Client(
        StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=command.folder, env=variables)
    )


async def used(client, tool, **arguments):
    answer = await client.call_tool(tool, {"file_path": "A.lean"} | arguments)
    assert not answer.is_error, answer.content
    return answer.structured_content


async def test_each_tool_answers_with_columns_from_1_and_writes_only_when_asked(hive):
    path = hive.write("A.lean", TEXT)
    async with agent(hive) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        reading = {"holes", "check", "search", "declaration", "verify"}
        assert set(tools) == {"prove", "repair", "shorten", *reading}
        assert all(tool.output_schema and tool.description for tool in tools.values())
        listed = await used(client, "holes")
        assert [(h["line"], h["column"]) for h in listed["holes"]] == [(1, 48), (1, 55), (2, 36)]
        assert [error["line"] for error in listed["errors"]] == [4]
        (proved,) = (await used(client, "prove", line=1, column=48))["results"]
        assert (proved["column"], proved["end_column"], proved["replacement"]) == (48, 53, "by rfl")
        (false,) = (await used(client, "prove", theorem_name="wrong"))["results"]
        assert (false["status"], false["reason"]) == ("disproved", "false for n = 2")
        snippets = ["omega", "exact gone", "cases n"]
        good, bad, open_ = (await used(client, "check", line=1, column=55, snippets=snippets))[
            "results"
        ]
        assert (
            good["depends_on"] == ["pair"] and "gone" in bad["message"] and len(open_["goals"]) == 2
        )
        lemmas = await used(client, "search", query="_ ++ [] = _", num_results=1)
        assert [lemma["name"] for lemma in lemmas["results"]] == ["List.append_nil"]
        assert "`wrong` rests on a `sorry`" in (await used(client, "verify"))["reason"]
        assert not (await used(client, "repair"))["written"] and path.read_text() == TEXT
        assert (await used(client, "repair", line=4, write=True))["written"]
        assert path.read_text() == TEXT.replace("mul_commute", "mul_comm")
        refusal = await client.call_tool("prove", {"file_path": "A.lean", "line": 3})
        assert refusal.is_error and "A.lean:3" in refusal.content[0].text
        long = hive.write("B.lean", "theorem t (n : Nat) : n = n := by\n  skip\n  skip\n  rfl\n")
        (short,) = (await used(client, "shorten", file_path="B.lean", write=True))["results"]
        assert (short["tokens_before"], short["tokens_after"]) == (3, 1)
        assert short["heartbeats_after"] > 0 and long.read_text().endswith(":= by\n  rfl\n")
        assert "column" in tools["repair"].input_schema["properties"]
        for name, cause in ("a\0.lean", "NUL"), ("a" * 5000, "longer"), ("Gone.lean", "Gone.lean"):
            refusal = await client.call_tool("verify", {"file_path": name})
            assert refusal.is_error and cause in refusal.content[0].text


async def test_an_agent_sees_definitions_and_every_error_and_need_only_sketch(hive):
    hive.write("A.lean", "def twice (n : Nat) := n + n\ntheorem t (n) : twice n = 2 * n := sorry\n")
    async with agent(hive) as client:
        assert "n + n" in (await used(client, "holes"))["definitions"][0]
        assert "n + n" in (await used(client, "declaration", name="twice"))["text"]
        near = await used(client, "declaration", name="Nat.mul_com")
        assert "Nat.mul_comm" in [lemma["name"] for lemma in near["nearest"]]
        cases = "cases n with\n| zero => {}\n| succ k => {}"
        snippets = [cases.format("rfl", "sorry"), cases.format("exact one", "exact other")]
        sketch, wrong = (await used(client, "check", snippets=snippets))["results"]
        assert sketch["status"] == "solved" and "sorry" not in sketch["proof"]
        assert len(wrong["errors"]) == 2


async def test_two_agents_bring_up_one_team_and_a_call_reports_can_be_cancelled_and_times_out(cold):
    cold.write("A.lean", ENDLESS)
    cold.write("B.lean", "example : 1 = 1 := sorry")
    mark, reports = cold.folder / "pid", []

    async def heard(progress, total, message):
        reports.append(progress)

    async with agent(cold) as first, agent(cold) as second:
        call = first.call_tool("prove", {"file_path": "A.lean"}, progress_callback=heard)
        endless = asyncio.create_task(call)
        assert (await used(second, "prove", file_path="B.lean"))["results"][0]["status"] == "solved"
        lean = psutil.Process(
            int(await asyncio.to_thread(wait_for, lambda: mark.exists() and mark.read_text()))
        )
        host = psutil.Process(json.loads((cold.home / "host.json").read_text())["pid"])
        assert host in lean.parents() and len(reports) > 1 and reports == sorted(set(reports))
        endless.cancel()
        with pytest.raises(asyncio.CancelledError):
            await endless
        await asyncio.to_thread(wait_for, lambda: not lean.is_running())
        for tool in ("prove", "holes", "repair"):
            answer = await used(first, tool, timeout_s=2)
            assert answer["timed_out"] and "found." not in answer.get("summary", "")
