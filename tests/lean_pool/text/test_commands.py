from hypothesis import given
from hypothesis import strategies as st

from lean_pool.project.sources import check_text
from lean_pool.text.commands import commands, without_proofs
from lean_pool.text.header import imports_of
from lean_pool.text.lexer import is_closed, tokens

FILE = """/- a licence -/
module
public import A.B
namespace N.M
section
/-- Not a sorry. -/
@[simp] private theorem one (stop : Nat) : f "sorry" 'x' = stop := by
  open Nat in
  simp [x.end]
end
open List in
set_option pp.all true in
instance (priority := low) : C where
  a := sorry
mutual
  def _root_.even : Nat → Bool
    | 0 => let b := true; b
  def odd := s!"{"sorry"}"
end
macro "later" : tactic => `(tactic| sorry)
end N.M
example : |x| = match x with | 0 => 0 | _ => 1 := by admit
"""


def test_commands_are_found_with_their_names_and_holes():
    found = [(c.keyword, [d.name for d in c.declarations], len(c.holes)) for c in commands(FILE)]
    assert [each for each in found if each[1] or each[2]] == [
        ("theorem", ["N.M.one"], 0),
        ("instance", [None], 1),
        ("mutual", ["even", "N.M.odd"], 0),
        ("example", [None], 1),
    ]
    assert imports_of(FILE) == ["Init", "A.B"]


def test_a_statement_ends_where_its_value_begins():
    statements = [
        " ".join(t.text for t in d.statement) for c in commands(FILE) for d in c.declarations
    ]
    assert statements[1:3] == [": C", ": Nat → Bool"]
    assert statements[-1].endswith("| _ => 1")


def test_proofs_are_skipped_without_moving_anything():
    skipped = without_proofs(FILE, commands(FILE))
    assert "simp [x.end]" not in skipped and "= stop := sorry " in skipped
    assert skipped.index("open List") == FILE.index("open List")


def test_holes_in_comments_do_not_count_towards_the_limit():
    text = "-- admit\n" * 20_001 + "example : 1 = 1 := sorry\n"
    assert check_text("A.lean", text) == text


pieces = ["theorem t", " := by", "\n", "  ", "sorry", "(", ")", "@[", "]", "/-", "-/", "--", '"',
          "end", "mutual", " in", "open", "|", "=>", "'", "`(", "/--", "instance",
          "#exit"]  # fmt: skip


@given(st.lists(st.sampled_from(pieces)).map("".join))
def test_any_text_is_split_into_commands_that_hold_all_of_its_tokens(text):
    found = commands(text)
    assert [token for command in found for token in command.tokens] == list(tokens(text))
    assert len(without_proofs(text, found)) == len(text)
    assert not is_closed(text) or is_closed(f"({text}\n)")
