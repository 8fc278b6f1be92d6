from hypothesis import given
from hypothesis import strategies as st

from lean_pool.search.tactics import Grind, OnAll, Raw, Simp, Written, read, steps

lemmas = st.lists(st.sampled_from(["a", "← b", "= c.d", "h'"]), unique=True).map(tuple)
options = st.sampled_from([(), ("+zetaDelta",), ("(splits := 20)", "+contextual")])
grinds = st.builds(Grind, st.booleans(), options, lemmas=lemmas)
simps = st.builds(
    Simp, st.booleans(), st.booleans(), st.just(False), options, st.sampled_from(["", "h ⊢"]),
    lemmas=lemmas,
)  # fmt: skip


@given(
    st.text(" \n[],;<>←ab")
    | st.lists(st.sampled_from(["simp", " [a", ", b]", " <;> "])).map("".join)
)
def test_any_text_is_printed_as_it_was_read(text):
    assert read(text).text == text


@given(grinds | simps)
def test_a_tactic_with_lemmas_is_read_back_with_its_type(tactic):
    assert read(tactic.text) == tactic
    assert read(steps(Raw("intro", "h"), tactic).text).last == tactic


@given(grinds)
def test_each_lemma_is_found_where_it_is_printed(grind):
    text = OnAll(Raw("induction", "n"), grind).text
    for lemma in grind.lemmas:
        at = text.index(lemma, text.index("["))
        assert grind.lemma_at(len(text) - at) == lemma
    assert grind.lemma_at(len(text)) is None


def test_a_tactic_is_used_as_a_step_and_not_as_a_name():
    assert OnAll(Raw("cases", "x"), Grind()).uses({"grind"})
    assert not Simp(lemmas=("group",)).uses({"group"})
    assert Written("intro h; ring").uses({"ring"}) and not Written("cases ring").uses({"ring"})
