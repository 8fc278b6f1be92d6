"""Says what a failed request means, and so what to do about it. Pure."""

import contextlib
import json
import re
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from actors.llm.attempt import CutShortError
from messages.providers import DIALECTS, WORKSPACE_VARIABLE, variable
from messages.settings import Model

SPENT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|spend(ing)?[_ ]limit"
    r"|exceeded your current quota|billing_(error|hard_limit|not_active)|usage limits"
    r"|key limit exceeded|budget (limit )?(of .{0,30})?(has been )?(exceeded|reached)"
)
# Limits that pass, though they come in the words or with the status of a spent quota.
PASSING = re.compile(r"in_flight_budget|retrydelay")
LASTING = re.compile(r"perday")
WAIT = re.compile(r"(?:try again in|retry in|retrydelay\W+) ?(?:(\d+)m(?!s))?([\d.]+)(m?s)\b")
TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|(prompt|input) (is )?too long|too many tokens"
    r"|maximum context|too large for model|exceeds max length|max_model_len"
    r"|max_(output_|completion_)?tokens\W.{0,40}(too large|>|at most|less than)"
)
COUNTS_REPLY = re.compile(
    r"in the (completion|output)|output tokens|max_(output_|completion_)?tokens"
)
CROWDED = re.compile(r"context size has been exceeded")
NO_MODEL = re.compile(
    r"model_not_found|invalid[_ ]model|unknown model|not a valid model"
    r"|model\b.{0,120}(not found|does not exist)"
)
NOT_TAKEN = re.compile(
    r"support|unknown (param|field|arg)|unrecogni[sz]ed"
    r"|not (be )?(permitted|allowed|enabled|available)"
    r"|extra (inputs|fields)|invalid (\w+ )?(value|param|enum)|requires --|should be|must be one of"
    r"|does not match any of the expected"
)
# How servers name a parameter that they refuse, if not just by its name. Tools come last, since a
# refusal of another option may say that it does not go with them.
NAMES = {
    "reasoning": r"reasoning|thinking|effort",
    "tools": r"\btools\b(?!\W{0,2}\d)|tool[ _](use|choice|calling)\b|function calling",
}
# The status that goes with an error which came inside a stream.
STATUSES = {"rate_limit_exceeded": 429, "rate_limit_error": 429, "invalid_request_error": 400}
# These are about one prompt, and it would be refused again.
POLICY_CODES = ("invalid_prompt", "bio_policy")

Remedy = Literal["retry", "omit", "shorten", "shorten_reply", "fewer_at_once", "stop", "give_up"]


@dataclass(frozen=True)
class Fault:
    remedy: Remedy
    message: str
    wait_s: float | None = None
    parameter: str = ""
    is_free: bool = False
    """The request was turned down, so it costs nothing even if its stream had begun."""
    may_last: bool = False
    """The server turned it down for a reason that may hold for every request."""


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    with contextlib.suppress(KeyError, ValueError, TypeError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _layers(body: Any) -> Iterator[Any]:
    """An error from the outside in. OpenRouter wraps its provider's, as text."""
    yield body
    if isinstance(body, list) and body:
        yield from _layers(body[0])
    elif isinstance(body, dict):
        metadata = body.get("metadata")
        raw = metadata.get("raw") if isinstance(metadata, dict) else None
        with contextlib.suppress(TypeError, ValueError):
            raw = json.loads(raw or "")
        if inner := raw or body.get("error") or body.get("message"):
            yield from _layers(inner)


def _root_cause(error: BaseException) -> str:
    """The SDKs call a closed port, a proxy's refusal and a bad certificate all the same."""
    inner = error.__cause__ or error.__context__
    return (inner and _root_cause(inner)) or str(error)


@dataclass(frozen=True)
class Answer:
    """What a server said against a request."""

    status: int
    said: str
    whole: str
    """The error's body, in lower case."""
    codes: frozenset[str]
    parameter: str
    wait_s: float | None


def _answer(error: Exception) -> Answer:
    body = getattr(error, "body", None) or _root_cause(error)
    layers, whole = list(_layers(body)), f"{body}".lower()
    objects = [layer for layer in layers if isinstance(layer, dict)]
    codes = [str(each[name]) for each in objects for name in ("code", "type") if each.get(name)]
    status: int = getattr(error, "status_code", 0)
    if status < 300:
        own = (int(c) if re.fullmatch(r"[45]\d\d", c) else STATUSES.get(c, 0) for c in codes)
        status = next(filter(None, own), 0)
    wait_s = retry_after(getattr(getattr(error, "response", None), "headers", {}))
    if wait_s is None and (found := WAIT.search(whole)):
        wait_s = 60 * int(found[1] or 0) + float(found[2]) / (1000 if found[3] == "ms" else 1)
    parameter = " ".join(str(each.get("param") or "") for each in objects)
    said = " ".join(str(layers[-1]).split()).rstrip(".")
    return Answer(status, said, whole, frozenset(codes), parameter, wait_s)


def _is_spent(answer: Answer, model: Model) -> bool:
    if PASSING.search(answer.whole):
        return bool(LASTING.search(answer.whole))
    has_code = not answer.codes.isdisjoint(DIALECTS[model.provider].spent_codes)
    return has_code or answer.status == 402 or bool(SPENT.search(answer.whole))


def _refused(answer: Answer, optional: Collection[str]) -> str | None:
    """Only the message and `param` count: the type of any 400 may be `invalid_request_error`."""
    if answer.status in (404, 405) and "responses" in optional:
        return None if NO_MODEL.search(answer.whole) else "responses"
    if answer.status not in (400, 404, 422, 500, 501) or not NOT_TAKEN.search(answer.said.lower()):
        return None
    for text in (answer.parameter, answer.said.lower()):
        for name in sorted(set(optional) - {"responses"}, key=lambda name: (name == "tools", name)):
            if re.search(NAMES.get(name, name), text):
                return name
    return None


def _too_long(answer: Answer, model: Model) -> Remedy | None:
    if answer.codes.intersection(DIALECTS[model.provider].too_long_codes):
        return "shorten"
    if CROWDED.search(answer.whole):
        return "fewer_at_once"
    if answer.status == 413 or (answer.status != 429 and TOO_LONG.search(answer.whole)):
        return "shorten_reply" if COUNTS_REPLY.search(answer.said.lower()) else "shorten"
    return None


def diagnose(error: Exception, model: Model, optional: Collection[str] = ()) -> Fault:
    """`optional` are the parameters of the request that it could do without."""
    provider, answer = model.provider, _answer(error)
    status, said, where = answer.status, answer.said, f"{model.provider} at {model.base_url}"
    if status != 401 and _is_spent(answer, model):
        return Fault("stop", f"The quota at {provider} is spent ({said}).")
    if answer.codes.intersection(DIALECTS[provider].denied_codes):
        return Fault("stop", f"Your account at {provider} may not use {model.id} ({said}).")
    if "anthropic-workspace-id" in answer.whole:
        return Fault("stop", f"Set {WORKSPACE_VARIABLE} to the workspace for this key ({said}).")
    if answer.codes.intersection(POLICY_CODES):
        return Fault("give_up", f"{provider}'s policy refused the prompt ({said})", is_free=True)
    if status == 401 or (status == 403 and re.search(r"key|auth", answer.whole)):
        # The server's own words are left out: they often quote part of the key.
        name = variable(provider, "key")
        return Fault("stop", f"{provider} did not accept the key; check {name}.")
    if remedy := _too_long(answer, model):
        return Fault(remedy, f"the prompt is too long for {model.id} ({said})", is_free=True)
    if parameter := _refused(answer, optional):
        return Fault("omit", said, parameter=parameter, is_free=True)
    says_no_model = status in (400, 403, 404, 422) and NO_MODEL.search(answer.whole)
    if says_no_model or answer.codes.intersection(DIALECTS[provider].no_model_codes):
        listed = f"`proofhive models --provider {provider}` lists them"
        return Fault("stop", f"{provider} has no model {model.id} at {model.base_url}; {listed}.")
    if status == 404:
        hint = "" if re.search(r"/v\d", model.base_url) else "; does the address lack `/v1`?"
        return Fault("stop", f"{where} answered 404 ({said[:200]}){hint or '.'}")
    if 300 <= status < 500 and status not in (402, 408, 409, 425, 429, 499):
        why = f"{provider} turned the request down with {status} ({said})"
        return Fault("give_up", why, may_last=True)
    if status >= 400:
        return Fault(
            "retry", f"{provider} answered {status} ({said})", answer.wait_s, is_free=status < 500
        )
    if "Timeout" in type(error).__name__:
        return Fault("retry", f"{where} stayed silent")
    if isinstance(error, CutShortError):
        return Fault("retry", f"{provider}'s reply was cut short" + (f" ({said})" if said else ""))
    # Waiting mends neither a bad certificate, nor a SOCKS proxy that needs a package.
    is_setup = isinstance(error, ImportError) or "certificate" in answer.whole
    return Fault("stop" if is_setup else "retry", f"the request to {where} failed ({said})")
