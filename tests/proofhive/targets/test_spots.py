from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.text.patcher import lines_of, patch, replacement
from messages.base import ProofhiveError
from messages.lean import Hole
from messages.targets import Choice
from proofhive.targets.spots import Spot, choice_of, spot_of

TEXT = """namespace A
theorem t : 1 = 1 := by
  sorry
theorem u : 1 = 1 := rfl
end A
theorem B.t : 2 = 2 := sorry
"""


@pytest.mark.parametrize(
    ("argument", "spot"),
    [
        ("F.lean:3", ("F.lean", 3)),
        ("F.lean:3:0:", ("F.lean", 3, 0)),
        ("a:b/F.lean", ("a:b/F.lean",)),
        ("a:F.lean", ("a:F.lean",)),
        ("F.lean:List.map₂'", ("F.lean", None, None, "List.map₂'")),
        ("F.lean:«a b»", ("F.lean", None, None, "«a b»")),
    ],
)
def test_what_an_argument_points_at(argument, spot):
    assert spot_of(argument) == Spot(Path(spot[0]), *spot[1:])


def test_a_module_is_found_from_anywhere_in_its_project(tmp_path, monkeypatch):
    (tmp_path / "src/P").mkdir(parents=True)
    for name in ("lakefile.toml", "src/P/Q.lean"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path / "src")
    assert spot_of("P.Q:t", finds_module=True) == Spot(Path("P/Q.lean"), name="t")
    with pytest.raises(ProofhiveError, match="no file for such a module"):
        spot_of("P.R:t", finds_module=True)


@pytest.mark.parametrize(
    ("name", "words"), [("t", "any of A.t, B.t"), ("u", "has no `sorry`"), ("v", "declares no v")]
)
def test_a_name_must_be_one_declaration_with_a_hole(name, words):
    assert choice_of([Spot(Path(), name="A.t")], TEXT, needs_hole=True) == Choice(spans=((2, 3),))
    with pytest.raises(ProofhiveError, match=words):
        choice_of([Spot(Path(), name=name)], TEXT, needs_hole=True)


@given(
    st.sampled_from(["theorem t : 𝓝 := ", "  · ", "  exact ⟨a, ", "theorem t : p := by "]),
    st.sampled_from(["", "\n", "⟩\n", " -- why\n\n  -- more\n    simp\n", "\n  rfl"]),
    st.sampled_from(["rfl", "intro h\nsimp [h]", "simp [" + "a_long_name, " * 12 + "b]"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["term", "tactic"]),
)
def test_a_replacement_gives_what_writing_gives(before, after, proof, newline, kind):
    head, tail = f"-- top\n{before}".replace("\n", newline), after.replace("\n", newline)
    hole = Hole(line=2, column=len(before), kind=kind, bare=True, alone=True)
    put = replacement(lines_of(f"{head}sorry{tail}"), hole, proof)
    kept = head.rstrip(" ") if put[0] in "\r\n" else head
    assert kept + put + tail == patch(f"{head}sorry{tail}", [(hole, proof)]).text
