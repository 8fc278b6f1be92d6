"""Drives a real, headless Chromium over a pipe, with no network but perhaps loopback."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import tempfile
from base64 import b64decode

from actors.system.bubblewrap import bubblewrap
from tests.command import wait_for

NAMES = ("chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")
FLAGS = (
    "--headless", "--remote-debugging-pipe", "--no-sandbox", "--disable-gpu", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)  # fmt: skip


class Page:
    def __init__(self, process):
        self._process, self._number, self._session = process, 0, None
        self._pieces = iter(functools.partial(process.stdout.read1, 2**20), b"")
        self._rest, self.events = b"", []
        target = self.ask("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.ask("Target.attachToTarget", targetId=target, flatten=True)[
            "sessionId"
        ]
        for domain in ("Network", "Runtime", "Log"):
            self.ask(f"{domain}.enable")
        size = {"width": 1100, "height": 1150, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)

    def ask(self, method, **params):
        self._number += 1
        session = {"sessionId": self._session} if self._session else {}
        said = {"id": self._number, "method": method, "params": params, **session}
        self._process.stdin.write(json.dumps(said).encode() + b"\0")
        self._process.stdin.flush()
        while True:
            while b"\0" not in self._rest:
                self._rest += next(self._pieces)
            text, _, self._rest = self._rest.partition(b"\0")
            message = json.loads(text)
            if message.get("id") == self._number:
                return message["result"]
            self.events.append(message)

    def __call__(self, script):
        answer = self.ask("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, path, scheme="light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.ask("Emulation.setEmulatedMedia", features=features)
        self.visit(path.as_uri(), "document.querySelector('#grid tr')")

    def visit(self, url, until):
        self("window.stale = true")
        self.ask("Page.navigate", url=url)
        self.wait(f"!window.stale && {until}")

    def wait(self, condition):
        wait_for(lambda: self(f"!!({condition})"), 120)

    def story(self, selector):
        self("detail.close()")
        self.wait("!location.hash")
        self(f"document.querySelector({selector!r}).click()")
        wait_for(lambda: self("document.querySelector('#detail').open"), 60)
        return self("document.querySelector('#detail').textContent")

    def press(self, key, code):
        """As a user does, so that the page may use the clipboard."""
        named = {"key": key, "windowsVirtualKeyCode": code, "text": "\r" if key == "Enter" else ""}
        for kind in ("keyDown", "keyUp"):
            self.ask("Input.dispatchKeyEvent", type=kind, **named)

    def screenshot(self):
        return b64decode(self.ask("Page.captureScreenshot")["data"])

    def trouble(self):
        """Errors, and requests for anything but the page."""
        errors = ("Runtime.exceptionThrown", "Log.entryAdded")
        asked = [e["params"] for e in self.events if e["method"] == "Network.requestWillBeSent"]
        others = [each for each in asked if each["type"] != "Document"]
        others = [each for each in others if not each["request"]["url"].startswith("data:")]
        return [event for event in self.events if event["method"] in errors] + others


@contextlib.contextmanager
def browser(*, loopback=False):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    assert program, "The report's tests need Chromium; install it, as .ci/run does."
    offline = (
        bubblewrap(),
        "--dev-bind",
        "/",
        "/",
        *(() if loopback else ("--unshare-net",)),
        "--unshare-pid",
        "--proc",
        "/proc",
    )
    piped = ("--die-with-parent", "sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh")
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        subprocess.Popen(
            [*offline, *piped, program, *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"HOME": profile},
        ) as process,
    ):
        try:
            yield Page(process)
        finally:
            process.kill()
