import pytest

from actors.prover import prompts
from messages.base import ProofhiveError
from messages.lean import Lemma
from messages.pool import Surroundings
from messages.prover.state import State
from tests.strategies import opening


def brief(above=""):
    lemmas = tuple(Lemma(name=f"lemma{n}", type="a = b" * 9) for n in range(40))
    state = State(run="r", task=opening(), started_at=0, updated_at=0, lemmas=lemmas)
    before = "theorem t : p := by "
    place = Surroundings(
        header="",
        definitions=(),
        above=above,
        declaration=f"{before}sorry",
        before=before,
        theorems=(),
    )
    return prompts.brief(state, "tactic", place)


@pytest.mark.parametrize("name", [path.stem for path in prompts.TEMPLATES.folder.glob("*.jinja")])
def test_every_template_uses_only_the_documented_variables(name):
    prompts.TEMPLATES.check(
        {f"{name}.jinja": (prompts.TEMPLATES.folder / f"{name}.jinja").read_text()}, ""
    )
    assert "{{" not in prompts.render(name, brief(), {}, 6000)


def test_a_prompt_shrinks_to_its_budget_and_keeps_the_goal_and_the_best_lemmas():
    text = prompts.render("prove", brief("-- a line\n\n" * 500), {}, 300)
    assert len(text.encode()) <= 900
    assert "⊢ p" in text and "lemma0" in text and "lemma39" not in text


def test_source_text_is_never_read_as_a_template():
    assert "{{ 6 * 7 }}" in prompts.render("prove", brief("{{ 6 * 7 }}"), {}, 6000)


def test_a_missing_variable_fails_loudly():
    with pytest.raises(
        ProofhiveError, match=r"mine/prove\.jinja uses goal, which is not a template variable"
    ):
        prompts.TEMPLATES.check({"prove.jinja": "{{ goal }}"}, "mine")


def test_a_template_cannot_reach_python():
    with pytest.raises(ProofhiveError, match="unsafe"):
        prompts.render("prove", brief(), {"prove.jinja": "{{ role.__class__.__mro__ }}"}, 6000)


def test_a_goal_is_written_as_a_theorem():
    goal = "case succ\nα : Type\ninst✝ : BEq α\nh :\n  a = b\n⊢ b = a"
    expected = "theorem goal (α : Type) [BEq α] (h : a = b) :\n    b = a := by\n  sorry"
    assert prompts.as_theorem(goal) == expected
