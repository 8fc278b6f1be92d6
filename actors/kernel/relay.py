"""Runs inside the sandbox, where nbclient drives the kernel. It imports nothing of proofhive's.

It reads one JSON line with the cells, and writes JSON lines: `ready`; for each cell, its `output`s
as they come and then `done` with those that it ends with; `revised` for a cell that a later one
updated; `widgets`; a `file` for each that the code made; and `end`. It leaves with its input.
"""

import base64
import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, TextIO

# With JupyterLab installed, jsonschema takes seconds to load this optional checker of addresses.
sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
# ruff: noqa: E402

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

PIECE = 3 * 2**16
WATCH = """
exec({source!r}, _watcher := {{"__name__": "watcher"}})
_watcher["Watcher"](get_ipython(), {notes!r}, {top!r}).start()
del _watcher
"""


def send(kind: str, **fields: Any) -> None:
    print(json.dumps({"kind": kind, **fields}, default=str), flush=True)


class Client(NotebookClient):
    reply: dict[str, Any]

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        """Outputs are sent at once too, so that they count towards the limit and outlive a stop."""
        if output := super().process_message(msg, cell, cell_index):
            send("output", output=output)
        return output

    def on_reply(self, execute_reply: dict[str, Any], **_: Any) -> None:
        self.reply = execute_reply["content"]

    @property
    def kernel(self) -> "subprocess.Popen[bytes]":
        process: subprocess.Popen[bytes] = self.km.provisioner.process  # type: ignore[union-attr]
        return process

    def leave(self) -> None:
        for group in (self.kernel.pid, 0):
            with contextlib.suppress(OSError):
                os.killpg(group, signal.SIGKILL)


def start(order: dict[str, Any], private: Path) -> Client:
    """Sockets are files: kernels that start together would race for TCP ports."""

    def limit() -> None:
        for name, most in order["rlimits"].items():
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(getattr(resource, name), (most, most))

    places = {"notes": str(private / "notes"), "top": str(Path.cwd())}
    (private / "notes").touch()
    (private / "watch.py").write_text(
        order["watcher"] and WATCH.format(source=order["watcher"], **places)
    )
    flags = ["--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor"]
    flags += [f"--IPKernelApp.exec_files={private / 'watch.py'}"]
    argv = [order["python"], "-m", "ipykernel_launcher", "-f", "{connection_file}", *flags]
    spec = KernelSpec(argv=argv, language="python")
    manager = type("Manager", (AsyncKernelManager,), {"kernel_spec": spec})(
        transport="ipc", ip=f"{private}/k", connection_file=f"{private}/c"
    )
    api: Any = nbformat.v4
    cells = [
        api.new_code_cell(source, metadata={"tags": order["tags"].get(str(number), [])})
        for number, source in enumerate(order["cells"])
    ]
    client = Client(
        api.new_notebook(cells=cells), manager, record_timing=False, startup_timeout=120
    )
    client.on_cell_executed = client.on_reply
    variables = os.environ | {"PYTHONUSERBASE": order["user_base"], "PYTHONSAFEPATH": ""}
    with (private / "log").open("wb") as log:
        streams = {"stdout": subprocess.DEVNULL, "stderr": log}
        client.start_new_kernel(cwd=order["cwd"], env=variables, preexec_fn=limit, **streams)
    try:
        client.start_new_kernel_client()
    except RuntimeError:
        sys.exit((private / "log").read_text(errors="replace")[-500:] or "the kernel ended")
    return client


def run(client: Client, number: int, notes: TextIO) -> str:
    cell, status, client.reply = client.nb.cells[number], "ok", {}
    try:
        client.execute_cell(cell, number)
    except CellExecutionError:
        status = "error"
        if not any(output.output_type == "error" for output in cell.outputs):  # An unknown magic.
            said = {name: client.reply.get(name, "") for name in ("ename", "evalue")}
            cell.outputs.append({"output_type": "error", "traceback": [], **said})
    except DeadKernelError:
        send("died", was_killed=client.kernel.poll() == -signal.SIGKILL)
        client.leave()
    status = "skipped" if cell.source.strip() and not client.reply else status
    send(
        "done", status=status, outputs=cell.outputs, notes=list(map(json.loads, notes.readlines()))
    )
    return status


def files() -> dict[Path, int]:
    found = (Path(parent, name) for parent, _, names in os.walk(".") for name in names)
    return {p: p.stat().st_mtime_ns for p in found if p.is_file() and not p.is_symlink()}


def main() -> None:
    order = json.loads(sys.stdin.readline())
    for name, original in order["copies"].items():
        (Path(name).parent if original else Path(name)).mkdir(parents=True, exist_ok=True)
        if original:
            shutil.copyfile(original, name)
    before = files() if order["keep"] else {}
    Path(order["cwd"]).mkdir(parents=True, exist_ok=True)
    private, sent = Path(tempfile.mkdtemp()), list[str]()
    client = start(order, private)

    def leave_with_input() -> None:
        while os.read(0, 1):
            pass
        client.leave()

    threading.Thread(target=leave_with_input, daemon=True).start()
    send("ready")
    notes = (private / "notes").open(encoding="utf-8")
    for number, cell in enumerate(client.nb.cells):
        status = run(client, number, notes)
        sent.append(repr(cell.outputs))
        if status == "error" and not order["keep_going"]:
            break
    for number, (cell, first) in enumerate(zip(client.nb.cells, sent, strict=False)):
        if repr(cell.outputs) != first:
            send("revised", cell=number, outputs=cell.outputs)
    client.set_widgets_metadata()
    send("widgets", state=client.nb.metadata.get("widgets", {}))
    for path, stamp in files().items() if order["keep"] else ():
        if before.get(path) != stamp:
            with path.open("rb") as file:
                for _ in range(path.stat().st_size // PIECE + 1):
                    send("file", name=str(path), data=base64.b64encode(file.read(PIECE)).decode())
    send("end")
    client.leave()


if __name__ == "__main__":
    main()
