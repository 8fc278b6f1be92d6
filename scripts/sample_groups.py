"""Makes groups like a model's samples of one statement, from proofs that are right. Pure."""

import random
import re
from typing import NamedTuple

WRONG = ("linarith", "rfl", "omega", "norm_num", "simp_all", "exact mul_pos_lemma", "ring_nf")
STEP = re.compile(
    r"(?m)^( +)(?:have|intro|exact|apply|rw|simp|norm_num|n?linarith|omega|ring)\b.*\n"
)
RIGHT, REPEATED, SIZE, SLOW_SHARE = 5, 2, 16, 0.02


class Sample(NamedTuple):
    kind: str
    code: str


def _changed(proof: str, kind: str, chance: random.Random, *, at_first_step: bool) -> Sample:
    """A step is put in before any one, at any depth. A wrong one may replace it, or may work."""
    steps = list(STEP.finditer(proof, proof.index(":= by")))
    step = steps[0] if at_first_step else chance.choice(steps)
    name = f"step{chance.randrange(10**6)}"
    new = {
        "right": f"have {name} : True := trivial",
        "wrong": f"have {name} : ∀ u v : ℝ, u * v ≤ u + v := by intro u v; {chance.choice(WRONG)}",
        "slow": f"have {name} : True := by sleep 600000",
    }[kind]
    is_leaf = kind == "wrong" and ":=" not in step[0] and chance.random() < 0.5
    rest = proof[step.end() if is_leaf else step.start() :]
    new = f"{chance.choice(WRONG)}; fail" if is_leaf else new
    return Sample(kind, f"{proof[: step.start()]}{step[1]}{new}\n{rest}")


def group(proof: str, chance: random.Random, *, at_first_step: bool = False) -> list[Sample]:
    """Five are right, nine are wrong, and two repeat others."""
    kinds = ["right"] * RIGHT + ["wrong"] * (SIZE - RIGHT - REPEATED)
    samples = [_changed(proof, kind, chance, at_first_step=at_first_step) for kind in kinds]
    samples += [Sample("repeated", each.code) for each in chance.sample(samples, REPEATED)]
    chance.shuffle(samples)
    return samples


def with_slow_ones(samples: list[Sample], chance: random.Random) -> list[Sample]:
    right = [number for number, each in enumerate(samples) if each.kind == "right"]
    slow = chance.sample(right, round(SLOW_SHARE * len(samples)))
    return [
        _changed(each.code, "slow", chance, at_first_step=False) if number in slow else each
        for number, each in enumerate(samples)
    ]
