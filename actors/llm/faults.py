"""Says what a failed request means, and so what to do about it. Pure."""

import contextlib
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from actors.llm.attempt import CutShortError
from messages.providers import variable
from messages.settings import Model

SPENT = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|spend(ing)?[_ ]limit"
    r"|exceeded your current quota|billing_(error|hard_limit|not_active)|usage limits"
)
TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|(prompt|input) (is )?too long|too many tokens"
    r"|maximum context|too large for model|exceeds max length|max_model_len"
    r"|max_(output_|completion_)?tokens\W.{0,40}(too large|>|at most|less than)"
)
NO_MODEL = re.compile(
    r"model_not_found|invalid[_ ]model|unknown model|not a valid model"
    r"|model\b.{0,120}(not found|does not exist)"
)


@dataclass(frozen=True)
class Fault:
    remedy: Literal["retry", "omit", "shorten", "stop", "give_up"]
    message: str
    wait_s: float | None = None
    option: str = ""


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit)
    with contextlib.suppress(KeyError, ValueError, TypeError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _words(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())


def diagnose(error: Exception, model: Model, optional: Collection[str] = ()) -> Fault:
    """`optional` are the options of the request that it could do without."""
    provider = model.provider
    status: int = getattr(error, "status_code", 0)
    body = getattr(error, "body", None) or str(error)
    said, whole = _words(body).rstrip("."), f"{body}".lower()
    if status == 401 or (status == 403 and re.search(r"key|auth", whole)):
        # The server's own words are left out: they often quote part of the key.
        return Fault(
            "stop", f"{provider} did not accept the key; check {variable(provider, 'key')[0]}."
        )
    if status == 402 or SPENT.search(whole):
        return Fault("stop", f"The quota at {provider} is spent ({said}).")
    if status == 413 or (status != 429 and TOO_LONG.search(whole)):
        return Fault("shorten", f"the prompt is too long for {model.id} ({said})")
    if status in (404, 405) and "responses" in optional and not NO_MODEL.search(whole):
        return Fault("omit", said, option="responses")
    if status in (400, 404, 422, 500, 501):
        for option in sorted(set(optional) - {"responses"}, key=lambda option: option == "tool"):
            if option in whole and re.search(r"support|invalid|unknown|permit|requir|allow", whole):
                return Fault("omit", said, option=option)
    if status == 404 or (status in (400, 403, 422) and NO_MODEL.search(whole)):
        return Fault(
            "stop",
            f"{provider} has no model {model.id} at {model.base_url}; "
            f"`proofhive models --provider {provider}` lists them.",
        )
    if 300 <= status < 500 and status not in (408, 409, 425, 429, 499):
        return Fault("give_up", f"{provider} turned the request down with {status} ({said})")
    if status >= 400:
        wait_s = retry_after(getattr(getattr(error, "response", None), "headers", {}))
        return Fault("retry", f"{provider} answered {status} ({said})", wait_s)
    if "Timeout" in type(error).__name__:
        return Fault("retry", f"{provider} at {model.base_url} stayed silent")
    if isinstance(error, CutShortError):
        return Fault("retry", f"{provider}'s reply was cut short" + (f" ({said})" if said else ""))
    return Fault("retry", f"the request to {provider} at {model.base_url} failed ({said})")
