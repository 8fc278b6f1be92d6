"""The language server, in a real headless Neovim."""

import http.client
import json
import os
import subprocess
from pathlib import Path

from tests.command import PROGRAM
from tests.programs import program
from tests.proofhive.cli.test_sharing import ENDLESS

TEXT = """\
theorem wide (𝓝 𝓜 : Nat) : 𝓝 = 𝓝 ∧ 0 + 𝓜 = 𝓜 := ⟨sorry, sorry⟩
theorem healthy : 1 = 1 := rfl
theorem broken (a b : Nat) : a * b = b * a := by
  exact Nat.mul_commute a b
theorem wrong (n : Nat) : n < 2 := sorry
-- Lean is held here
theorem later : 2 = 2 := sorry
"""
LONG = "theorem long (n : Nat) : n = n := by\n  have h : True := trivial -- unused\n  rfl\n"
SAVED = """\
theorem easy : 1 = 1 := sorry
opaque p : Prop
theorem hard (a b : Nat) : a + b = b + a ∧ p := sorry
"""


def test_a_session_in_neovim(hive):
    hive.write("A.lean", TEXT)
    hive.write("Endless.lean", ENDLESS)
    hive.write("Saved.lean", SAVED)
    hive.write("Long.lean", LONG)
    hive.write("proofhive.toml", "timeout = 20")
    private = dict.fromkeys(("XDG_STATE_HOME", "XDG_DATA_HOME"), str(hive.folder / "nvim"))
    run = subprocess.run(
        [
            program("nvim"),
            "--clean",
            "-n",
            "--headless",
            "-l",
            Path(__file__).with_name("editing.lua"),
        ],
        cwd=hive.folder,
        env=os.environ | private | {"PROOFHIVE_HOME": str(hive.home), "PROGRAM": PROGRAM},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    story = json.loads((hive.folder / "story.json").read_text())
    assert story["encoding"] == "utf-16" and story["proved"].endswith(":= ⟨sorry, by simp⟩")
    assert [action["title"] for action in story["on_a_healthy_proof"]] == ["Repair", "Shorten"]
    assert story["repaired"] == "  exact Nat.mul_comm a b"
    assert story["shortened"] == ["theorem long (n : Nat) : n = n := by", "  rfl"]
    assert story["false_goal"] == [[6, "This is false.\nfalse for n = 2"]]
    assert story["moved"] == "theorem later : 2 = 2 := by rfl"
    ready, missed = (message for _, message in sorted(story["waiting"]))
    assert ready == "A proof is ready.\nrfl" and "⊢ p" in missed and story["has_edit"]
    assert (hive.folder / "A.lean").read_text() == TEXT


def test_it_offers_without_lean_explains_an_untitled_buffer_and_exits_with_0(cold):
    uri, start = "untitled:Untitled-1", {"line": 1, "character": 0}
    document = {"uri": uri, "languageId": "lean4", "version": 1, "text": "def a := 1\ndef b := 2"}
    asked = {"range": {"start": start, "end": start}, "context": {"diagnostics": []}}
    calls = [
        ("initialize", {"capabilities": {}}),
        ("textDocument/didOpen", {"textDocument": document}),
        ("textDocument/codeAction", {"textDocument": {"uri": uri}, **asked}),
        ("workspace/executeCommand", {"command": "proofhive.repair", "arguments": [uri, 2, 0, 1]}),
        ("shutdown", None),
        ("exit", None),
    ]
    streams, heard = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, []
    variables = os.environ | {"PROOFHIVE_HOME": str(cold.home)}
    with subprocess.Popen([PROGRAM, "lsp"], env=variables, **streams) as server:
        for number, (method, params) in enumerate(calls):
            call = {"jsonrpc": "2.0", "method": method, "params": params}
            call |= {} if method.endswith(("didOpen", "exit")) else {"id": number}
            body = json.dumps(call).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()
            while "id" in call and not any(each.get("id") == number for each in heard):
                length = int(http.client.parse_headers(server.stdout)["Content-Length"])
                heard.append(json.loads(server.stdout.read(length)))
    assert server.returncode == 0 and not (cold.home / "host.json").exists()
    assert heard[1]["result"][0]["title"] == "Repair" and "save it as a .lean file" in str(heard)
