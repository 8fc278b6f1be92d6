"""Runs `proofhive serve` on a free port of loopback, and posts to it."""

import contextlib
import json
import re
import urllib.error
import urllib.request
from dataclasses import dataclass


@dataclass
class Server:
    url: str
    pid: int

    def send(self, path, body=None, headers=(), timeout=200):
        """The status, and the reply. Bytes are sent as they are."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, dict(headers))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            reply = opener.open(request, timeout=timeout)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            is_json = reply.headers["content-type"] == "application/json"
            return reply.status, json.load(reply) if is_json else reply.read().decode()

    def check(self, *codes, statement=None, **fields):
        status, reply = self.send("/api/check", body(*codes, statement=statement, **fields))
        assert status == 200, reply
        return reply["results"]


def body(*codes, statement=None, **fields):
    snippets = [{"id": str(n), "code": c, "statement": statement} for n, c in enumerate(codes)]
    return {"snippets": snippets, **fields}


def errors(result):
    messages = result["response"].get("messages", ())
    return [(m["pos"]["line"], m["data"]) for m in messages if m["severity"] == "error"]


def is_valid(result):
    return "error" not in result and not errors(result) and "sorries" not in result["response"]


@contextlib.contextmanager
def serving(command, *flags, **variables):
    with command.start("serve", "--port", "0", *flags, **variables) as process:
        try:
            said = ""
            while not (found := re.search(r"http://\S+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            yield Server(found[0], process.pid)
        finally:
            process.terminate()
        assert process.communicate(timeout=60)[1] == ""
