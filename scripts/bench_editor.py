"""From a code action to its edit, against a warm `prove` of the same easy hole."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

PROOFHIVE = str(Path(sys.executable).with_name("proofhive"))
HOLE = "theorem t (a : Nat) : a + {0} = {0} + a := sorry\n"
ROUNDS = 11


async def action_s(client: LanguageClient, path: Path) -> float:
    text, uri = path.read_text(), path.as_uri()
    item = lsp.TextDocumentItem(uri, "lean4", 1, text)
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
    at, began = lsp.Position(0, text.index("sorry")), time.monotonic()
    document, context = lsp.TextDocumentIdentifier(uri), lsp.CodeActionContext([])
    asked = lsp.CodeActionParams(document, lsp.Range(at, at), context)
    assert await client.text_document_code_action_async(asked)
    order = lsp.ExecuteCommandParams("proofhive.prove", [uri, 1, at.character, 1])
    await client.workspace_execute_command_async(order)
    return time.monotonic() - began


def command_s(path: Path) -> float:
    began = time.monotonic()
    subprocess.run([PROOFHIVE, "prove", path], check=True, capture_output=True)
    return time.monotonic() - began


async def compare(folder: Path) -> None:
    client, edits, pairs = LanguageClient("bench", "1"), [], []

    @client.feature(lsp.WORKSPACE_APPLY_EDIT)
    def take(edit: lsp.ApplyWorkspaceEditParams) -> lsp.ApplyWorkspaceEditResult:
        edits.append(edit)
        return lsp.ApplyWorkspaceEditResult(applied=True)

    await client.start_io(PROOFHIVE, "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    for number in range(1, 2 * ROUNDS, 2):
        one, other = (folder / f"F{n}.lean" for n in (number, number + 1))
        one.write_text(HOLE.format(number))
        other.write_text(HOLE.format(number + 1))
        pairs.append((await action_s(client, one), command_s(other)))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    assert len(edits) == ROUNDS
    action, command = map(statistics.median, zip(*pairs, strict=True))
    print(f"the action {action:.2f} s, the command {command:.2f} s: {action / command:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.environ["PROOFHIVE_HOME"] = f"{name}/home"
        try:
            asyncio.run(compare(Path(name)))
        finally:
            subprocess.run([PROOFHIVE, "down"], capture_output=True)
