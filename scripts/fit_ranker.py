"""Fits the weights that rank lemmas to which ones the authors of some corpora cite, or tries them.

The corpora have their proofs. Some of those are blanked, and the others stay, as in a user's file.
"""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from bench_authors import blanked
from corpus import files_of, holes_of, screen_for
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from lean_pool.backend.questions import Evidence
from lean_pool.project.sources import Projects, read_text
from lean_pool.search import fitted
from lean_pool.search.sources import ranker
from lean_pool.search.sources.lemmas import COUNT
from lean_pool.text.commands import commands, tactic_proof
from lean_pool.text.lexer import last_part, name_parts, words
from messages import pool
from messages.lean import Source

# In each pass over a file, one proof in so many is blanked.
SPACING, PASSES = 4, 3
# How strongly each weight is drawn towards its present value. The search also needs lemmas that
# no author cites, and closes fewer holes with weights that follow citations alone.
PENALTY = 100.0

Goal = list[tuple[Evidence, bool]]
"""Each candidate, and whether the author cited it."""


def _goals(source: Source, proofs: list[str]) -> dict[str, Goal]:
    """`simp` finds its own lemmas, so that a proof does not cite one says nothing against it."""
    found = {}
    for number, place in holes_of(source).items():
        cited = name_parts(words(proofs[number]))
        with screen_for(source, pool.Describe(job="", place=place, count=COUNT)) as screen:
            root = screen.roots()[0]
            evidence = screen.evidence(root, COUNT)
            lemmas = screen.lemmas(root, [each.name for each in evidence], detailed=False)
        pairs = zip(evidence, lemmas, strict=True)
        others = (each for each, lemma in pairs if not (lemma.is_simp or lemma.lacks))
        found[screen.hole.declaration] = [(each, last_part(each.name) in cited) for each in others]
    return found


def goals_in(path: Path) -> list[Goal]:
    text, projects, rng = read_text(path), Projects("native"), random.Random(0)
    count = sum(bool(tactic_proof(text, command)) for command in commands(text)) // SPACING
    found: dict[str, Goal] = {}
    for _ in range(PASSES):
        changed, proofs = blanked(text, count, rng)
        if proofs:
            found |= _goals(projects.source(path, changed), proofs)
    return list(found.values())


def fit(goals: list[Goal]) -> dict[str, float]:
    """A logistic regression. The first feature is its intercept."""
    rows = [(ranker.features(lemma), is_cited) for goal in goals for lemma, is_cited in goal]
    x = np.array([[*features.values()] for features, _ in rows], dtype=float)
    y = np.array([is_cited for _, is_cited in rows], dtype=float)
    present = np.array([ranker.WEIGHTS[name] for name in rows[0][0]])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, drawn = x @ weights, PENALTY * np.append(0, (weights - present)[1:])
        fitting = y @ log_expit(odds) + (1 - y) @ log_expit(-odds)
        return drawn @ (weights - present) / 2 - fitting, drawn + x.T @ (expit(odds) - y)

    found = minimize(loss, present, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 2) for name, weight in zip(rows[0][0], found, strict=True)}


def recall(goals: list[Goal], weights: ranker.Weights) -> str:
    ordered = (sorted(goal, key=lambda pair: -ranker.score(pair[0], weights)) for goal in goals)
    ranks = [rank for goal in ordered for rank, (_, is_cited) in enumerate(goal) if is_cited]
    shares = (f"{sum(r < n for r in ranks) / len(ranks):.0%} in the first {n}" for n in (4, 16))
    return f"of {len(ranks)} cited candidates at {len(goals)} goals, {' and '.join(shares)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "try"))
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    parser.add_argument("--about", help="for `fit`: what the corpora are, to keep with the weights")
    args = parser.parse_args()
    files = [path for corpus in args.corpora for path in files_of(corpus)]
    with ProcessPoolExecutor() as processes:
        goals = [goal for found in processes.map(goals_in, files) for goal in found]
    print(f"with the present weights: {recall(goals, ranker.WEIGHTS)}")
    if args.action == "fit":
        weights = fit(goals)
        print(f"with the new ones: {recall(goals, weights)}")
        fitted.save("ranker", args.about or ", ".join(path.name for path in args.corpora), weights)


if __name__ == "__main__":
    main()
