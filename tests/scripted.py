"""A loopback server that speaks each provider's wire protocol, and says what a test tells it."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.refusals import objection

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments, as a dict or as raw text."""
    finish: str = "complete"
    thinking: str = ""
    cut: bool = False
    seconds: float = 0

    def tool_calls(self):
        for number, (name, given) in enumerate(self.calls):
            yield f"call_{number}", name, given if isinstance(given, str) else json.dumps(given)


@dataclass
class Fail:
    status: int
    message: str = "it failed"
    headers: dict = field(default_factory=dict)
    in_stream: bool = False


@dataclass
class Raw:
    """A status with its body, or with 200 the events of a stream, just as given."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Held:
    """A step that is played only once the test lets it."""

    step: object
    until: threading.Event


class Silence:
    pass


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False).replace("\\n", "\n")

    @property
    def latest(self):
        """The last message of a chat completion."""
        return self.body["messages"][-1]["content"]


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def completions(say):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "1", "object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant", "reasoning_content": say.thinking})
    yield from (chunk({"content": half}) for half in halves(say.text))
    for index, (call, name, arguments) in enumerate(say.tool_calls()):
        yield chunk({"tool_calls": [{"index": index, "id": call, "function": {"name": name}}]})
        for half in halves(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
    if not say.cut:
        yield chunk(
            {}, {"truncated": "length", "refused": "content_filter"}.get(say.finish, "stop")
        )
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        yield {"id": "1", "object": "chat.completion.chunk", "choices": [], "usage": usage}


def responses(say):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    if say.finish == "refused":
        part = {"type": "refusal", "refusal": "No."}
    output = [
        {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "status": "completed",
            "content": [part],
        }
    ]
    if say.thinking:
        output.insert(
            0, {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": say.thinking}
        )
    for call, name, arguments in say.tool_calls():
        output.append(
            {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}
        )
    status = "incomplete" if say.finish == "truncated" else "completed"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    yield {"type": "response.created", "response": {"id": "1", "output": []}}
    yield {"type": "response.output_text.delta", "delta": say.text}
    if not say.cut:
        response = {"id": "1", "status": status, "output": output, "usage": usage}
        yield {"type": f"response.{status}", "response": response}


def messages(say):
    usage = {"input_tokens": INPUT_TOKENS - 30, "cache_read_input_tokens": 30, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": "1", "role": "assistant", "usage": usage}}
    blocks = [({"type": "text", "text": ""}, "text_delta", "text", say.text)]
    if say.thinking:
        thinking = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.insert(0, (thinking, "thinking_delta", "thinking", say.thinking))
    for call, name, arguments in say.tool_calls():
        block = {"type": "tool_use", "id": call, "name": name, "input": {}}
        blocks.append((block, "input_json_delta", "partial_json", arguments))
    for index, (block, kind, name, text) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        deltas = [{"type": kind, name: half} for half in halves(text)]
        deltas += [{"type": "signature_delta", "signature": "signed"}] * (name == "thinking")
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    if not say.cut:
        stop = {"truncated": "max_tokens", "refused": "refusal"}.get(say.finish, "end_turn")
        usage = {"output_tokens": OUTPUT_TOKENS}
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
        yield {"type": "message_stop"}


PROTOCOLS = {
    "/v1/chat/completions": completions,
    "/v1/responses": responses,
    "/v1/messages": messages,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, kind, text, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(text.encode())

    def stream(self, events):
        named = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
        lines = (f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(named, events, strict=True))
        self.send(200, "text/event-stream", "".join(lines))

    def do_GET(self):
        self.server.requests.append(Request(self.path, dict(self.headers), {}, time.monotonic()))
        listed = {"data": [{"id": "small"}, {"id": "large"}], "has_more": False}
        self.send(200, "application/json", json.dumps(listed))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        match step := self.server.take(Request(self.path, headers, body, time.monotonic())):
            case Silence():
                self.server.closing.wait()
            case Fail():
                error = {"type": "error", "error": {"type": "error", "message": step.message}}
                if step.in_stream:
                    self.stream([error])
                else:
                    self.send(step.status, "application/json", json.dumps(error), step.headers)
            case Raw(status=200):
                self.stream(step.body)
            case Raw():
                self.send(step.status, "application/json", json.dumps(step.body), step.headers)
            case Say():
                self.stream(list(PROTOCOLS[urlsplit(self.path).path](step)))


class Scripted(ThreadingHTTPServer):
    """Plays `script` in order, and repeats its last step. A step may be a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.most_at_once = self._at_once = 0
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def take(self, request):
        with self._lock:
            step = self.script[min(len(self.requests), len(self.script) - 1)]
            self.requests.append(request)
            if why := objection(request.path, request.body):
                return Raw(400, {"error": {"type": "invalid_request_error", "message": why}})
            step = step(request) if callable(step) else step
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        if isinstance(step, Held):
            step.until.wait(60)
            step = step.step
        time.sleep(getattr(step, "seconds", 0))
        with self._lock:
            self._at_once -= 1
        return Say(step) if isinstance(step, str) else step

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def call(name, /, **arguments):
    return Say(calls=((name, arguments),))


def cast(**parts):
    """A step that plays each role's own list in order, and repeats its last."""
    left = {role: list(steps) for role, steps in parts.items()}

    def step(request):
        steps = next(
            steps for role, steps in left.items() if f"You are the {role} " in request.text
        )
        taken = steps.pop(0) if len(steps) > 1 else steps[0]
        return taken(request) if callable(taken) else taken

    return step


def local(server, model="small"):
    return "--provider", "local", "--base-url", server.url, "--model", model
