"""Makes an arm of each combination in a spec's lists of values, and names the arms. Pure."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from messages.events import BUDGETS
from proofhive.settings.options import SharedOptions, declarations

MAX_ARMS = 64
NAME_LENGTH = 100
LISTS = frozenset(each.name for each in declarations(SharedOptions) if each.is_list)
SETTINGS = frozenset({*SharedOptions.model_fields, "evaluate"})

Key = tuple[str, ...]
"""A setting's name, and the keys within it if it is a table."""


def _leaves(values: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in values.items():
        if isinstance(value, dict) and (*above, name)[0] == "roles":
            yield from _leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _is_axis(key: Key, value: Any) -> bool:
    """A setting that is a list itself takes a list of lists."""
    if key[0] not in SETTINGS or not isinstance(value, list | tuple):
        return False
    return key[0] not in LISTS or (bool(value) and all(isinstance(x, list | tuple) for x in value))


def _nested(leaves: Mapping[Key, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in leaves.items():
        table = values
        for name in key[:-1]:
            table = table.setdefault(name, {})
        table[key[-1]] = value
    return values


def _said(arm: Mapping[Key, Any], keys: Sequence[Key]) -> list[str]:
    def text(value: Any) -> str:
        return (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        )

    return [f"{'.'.join(key)}={text(arm[key])}" for key in keys if key in arm]


def _name(arm: Mapping[Key, Any], keys: Sequence[Key]) -> str:
    """Its own name or else its model, and its values for these keys."""
    model = [("provider",), ("model",)]
    if name := str(arm.get(("name",)) or "").strip():
        return " ".join([name, *_said(arm, keys)])
    chosen = ":".join(str(arm[key]) for key in model if arm.get(key))
    parts = [chosen, *_said(arm, [key for key in keys if key not in model])]
    return " ".join(" ".join(parts).split())[:NAME_LENGTH]


def _named(arms: Sequence[tuple[dict[Key, Any], list[Key]]]) -> list[dict[str, Any]]:
    """Unnamed arms that would be called alike are told apart by all that differs between them."""
    first, named, seen = [_name(*each) for each in arms], [], Counter[str]()
    for (arm, axes), name in zip(arms, first, strict=True):
        if not arm.get(("name",)):
            alike = [other for (other, _), each in zip(arms, first, strict=True) if each == name]
            unlike = [key for key in arm if not name or any(x.get(key) != arm[key] for x in alike)]
            name = _name(arm, [*dict.fromkeys([*axes, *unlike])]) or "default"
            seen[name] += 1
            name += f"-{seen[name]}" if seen[name] > 1 else ""
        named.append(_nested(arm) | {"name": name})
    return named


def expanded(spec: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValueError. What is not a list of tables is left for the spec's own checks."""
    given = spec.get("arms", [{}])
    if isinstance(given, dict) and all(isinstance(arm, dict) for arm in given.values()):
        given = [{"name": name} | arm for name, arm in given.items()]
    if not (isinstance(given, list | tuple) and all(isinstance(arm, Mapping) for arm in given)):
        return dict(spec)
    top = dict(_leaves({name: value for name, value in spec.items() if name != "arms"}))
    for_arms = {
        key: top.pop(key)
        for key in list(top)
        if key == ("evaluate",) or (_is_axis(key, top[key]) and key[0] not in BUDGETS)
    }
    arms: list[tuple[dict[Key, Any], list[Key]]] = []
    for arm in (for_arms | dict(_leaves(each)) for each in given):
        axes = [key for key, value in arm.items() if _is_axis(key, value)]
        for key in (key for key in axes if not arm[key]):
            raise ValueError(f"the list for {'.'.join(key)} is empty")
        if len(arms) + math.prod(len(arm[key]) for key in axes) > MAX_ARMS:
            raise ValueError(f"it has more than {MAX_ARMS} arms")
        combinations = itertools.product(*(arm[key] for key in axes))
        arms += ((arm | dict(zip(axes, values, strict=True)), axes) for values in combinations)
    return _nested(top) | {"arms": _named(arms)}
