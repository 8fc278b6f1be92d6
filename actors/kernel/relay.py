"""Runs inside the sandbox, beside the kernel, and imports nothing of proofhive's.

It reads one JSON line with the cells, and writes JSON lines: `ready`; for each cell, its `output`s
and `done`; a `file` for each that the code made; and `end`. It leaves when its input closes.
"""

import base64
import contextlib
import json
import os
import queue
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

OUTPUTS = {
    "stream": ("name", "text"),
    "display_data": ("data", "metadata"),
    "execute_result": ("data", "metadata"),
    "error": ("ename", "evalue", "traceback"),
}
PIECE = 3 * 2**16


def send(kind: str, **fields: Any) -> None:
    print(json.dumps({"kind": kind, **fields}, default=str), flush=True)


def leave_with_input() -> None:
    while os.read(0, 1):
        pass
    os.killpg(0, signal.SIGKILL)


def start(order: dict[str, Any]) -> tuple[Any, "subprocess.Popen[bytes]"]:
    """Sockets are files: kernels that start together would race for TCP ports."""
    from jupyter_client.blocking.client import BlockingKernelClient

    def limit() -> None:
        for name, most in order["rlimits"].items():
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(getattr(resource, name), (most, most))

    private = tempfile.mkdtemp()
    client = BlockingKernelClient(
        transport="ipc", ip=f"{private}/k", connection_file=f"{private}/c"
    )
    client.write_connection_file()
    quiet = ["--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor"]
    with Path(private, "log").open("wb") as log:
        kernel = subprocess.Popen(
            [order["python"], "-m", "ipykernel_launcher", "-f", client.connection_file, *quiet],
            env=os.environ | {"PYTHONUSERBASE": order["user_base"], "PYTHONSAFEPATH": ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            preexec_fn=limit,
        )
    client.start_channels(hb=False, stdin=False, control=False)
    while kernel.poll() is None:
        client.kernel_info()
        with contextlib.suppress(queue.Empty):
            client.get_iopub_msg(timeout=0.1)
            return client, kernel
    sys.exit(Path(private, "log").read_text(errors="replace")[-500:] or "the kernel ended")


def run(client: Any, kernel: "subprocess.Popen[bytes]", code: str) -> str:
    request, status, idle = client.execute(code, allow_stdin=False, stop_on_error=False), "", False
    while not (idle and status):
        try:
            message = (client.get_shell_msg if idle else client.get_iopub_msg)(timeout=0.1)
        except queue.Empty:
            if kernel.poll() is not None:
                return "died"
            continue
        kind, content = message["msg_type"], message["content"]
        if message["parent_header"].get("msg_id") != request:
            continue
        if kind in OUTPUTS:
            send("output", output={"output_type": kind, **{k: content[k] for k in OUTPUTS[kind]}})
        elif kind == "clear_output":
            send("clear")
        elif kind == "execute_reply":
            status = "ok" if content["status"] == "ok" else "error"
        idle |= kind == "status" and content["execution_state"] == "idle"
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
    client, kernel = start(order)
    threading.Thread(target=leave_with_input, daemon=True).start()
    send("ready")
    for code in order["cells"]:
        status = run(client, kernel, code)
        send("done", status=status)
        if status == "died" or (status == "error" and not order["keep_going"]):
            break
    for path, stamp in files().items() if order["keep"] else ():
        if before.get(path) != stamp:
            with path.open("rb") as file:
                for _ in range(path.stat().st_size // PIECE + 1):
                    send("file", name=str(path), data=base64.b64encode(file.read(PIECE)).decode())
    send("end")
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
