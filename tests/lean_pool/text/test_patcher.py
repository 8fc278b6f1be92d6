import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lean_pool.text.patcher import as_lean_reads, byte_offset, patch
from messages.lean import Hole

fragments = st.sampled_from(
    ["sorry", " ", "  ", "\n", "\n", "by ", "⟨", "⟩", ", ", "𝔸", "\u2028", ":= "]
)
proofs = st.sampled_from(["rfl", "simp [α₁]", "intro h\nexact h", "cases n\n· rfl\n· omega"])


@st.composite
def files(draw):
    text = "".join(draw(st.lists(fragments, max_size=25))) + "\n"
    holes = [
        Hole(
            line=number,
            column=found.start(),
            kind=draw(st.sampled_from(["term", "tactic", "conv"])),
            bare=draw(st.booleans()),
            alone=draw(st.booleans()),
            crowded=draw(st.booleans()),
        )
        for number, line in enumerate(text.split("\n"), 1)
        for found in re.finditer("sorry", line)
    ]
    return text, [(hole, draw(proofs)) for hole in holes if draw(st.booleans())]


@given(files())
def test_only_the_holes_change(file):
    text, chosen = file
    patched = patch(text, chosen)
    old, new = text.encode(), patched.text.encode()
    for edit, (hole, proof) in reversed(list(zip(patched.edits, chosen, strict=True))):
        assert old[slice(*edit.old)].strip() == b"sorry"
        assert edit.old[1] == byte_offset(text, hole) + len("sorry")
        assert "".join(proof.split()) in "".join(new[slice(*edit.new)].decode().split())
        new = new[: edit.new[0]] + old[slice(*edit.old)] + new[edit.new[1] :]
    assert new == old


@given(files())
def test_a_proofs_lines_stay_aligned(file):
    text, chosen = file
    patched = patch(text, chosen, reflow=False)
    lines = patched.text.split("\n")
    for edit, (_, proof) in zip(patched.edits, chosen, strict=True):
        for offset, line in enumerate(proof.split("\n")):
            assert lines[edit.line - 1 + offset][edit.column :].startswith(line)


@given(files())
def test_crlf_is_kept_and_changes_nothing_else(file):
    text, chosen = file
    windows = patch(text.replace("\n", "\r\n"), chosen)
    assert windows.text.count("\n") == windows.text.count("\r\n")
    assert as_lean_reads(windows.text) == patch(text, chosen).text
    assert windows.edits == patch(text, chosen).edits


@pytest.mark.parametrize(
    ("text", "fields", "proof", "expected"),
    [
        ("example : p := sorry", {"kind": "term"}, "simp", "example : p := by simp"),
        ("example : p := by sorry", {}, "intro h\nsimp", "example : p := by\n  intro h\n  simp"),
        ("  f sorry x", {"kind": "term", "bare": False}, "simp", "  f (by simp) x"),
        ("  sorry", {"crowded": True, "alone": False}, "cases n <;> rfl", "  · cases n <;> rfl"),
    ],
)
def test_a_proof_is_framed_for_its_place(text, fields, proof, expected):
    hole = Hole(line=1, column=text.index("sorry"), **fields)
    assert patch(text, [(hole, proof)]).text == expected


def test_a_hole_that_is_not_there_is_an_error():
    with pytest.raises(ValueError, match="there is no `sorry` at 1:0"):
        patch("rfl", [(Hole(line=1, column=0), "simp")])


def test_a_stub_from_a_crlf_file_is_found_in_the_text_that_lean_reads():
    stub = Hole(line=2, column=2, word="sorry\r\n     ")
    assert patch("t := by\n  sorry\n     \n", [(stub, "rfl")]).text == "t := by\n  rfl\n"
