"""`repair` after the changes that a library goes through."""

import subprocess
import textwrap

from tests.proofhive.cli.test_repair import repair

# Each is a text that Lean rejects, and what is replaced in it by what.
MENDED = {
    "a renamed definition": (
        """
        inductive Rope | leaf | pair (l r : Rope)
        def Rope.depth : Rope → Nat
          | leaf => 0
          | pair l r => max l.depth r.depth + 1
        theorem Rope.left_lt (l r : Rope) : l.depth < (pair l r).depth := by
          have h : l.tallness ≤ max l.tallness r.tallness := Nat.le_max_left _ _
          simp only [tallness]
          omega
        """,
        ("tallness", "depth"),
    ),
    "swapped arguments, twice": (
        """
        opaque tag : Bool → Nat → Nat
        axiom untag (n : Nat) (b : Bool) : tag b n / 2 = n
        theorem tag_inj (a b : Nat) (h : tag true a = tag true b) : a = b := by
          have ha := untag true a
          have hb := untag true b
          rw [← ha, h, hb]
        """,
        ("untag true a\n  have hb := untag true b", "untag a true\n  have hb := untag b true"),
    ),
    "a renamed variable, with comments in the branches": (
        """
        theorem length_map_id (xs : List Nat) : (xs.map id).length = xs.length := by
          induction zs with
          | nil =>
            -- nothing to map
            rfl
          | cons x rest ih =>
            -- one more on each side
            simp
        """,
        ("zs", "xs"),
    ),
    "a new constructor among bullets": (
        """
        inductive Light | red | green | amber
        theorem Light.same (l : Light) : l = l := by
          cases l
          · rfl
          · rfl
        """,
        ("  · rfl\n  · rfl", "  · rfl\n  · rfl\n  · rfl"),
    ),
    "a renamed constructor": (
        """
        theorem renamed_case (n : Nat) : 0 + n = n := by
          induction n with
          | z => rfl
          | succ k ih => omega
        """,
        ("| z ", "| zero "),
    ),
    "a name whose successor is spelt as the theorem is": (
        """
        namespace Own
        theorem mul_comm (a b : Nat) : a * b = b * a := by
          exact Natural.mul_comm a b
        theorem twice : ∀ n : Nat, 0 + n = n
          | 0 => rfl
          | n + 1 => by rw [← Nat.add_associates, twice n]
        end Own
        """,
        (
            "Natural.mul_comm a b\ntheorem twice : ∀ n : Nat, 0 + n = n\n  | 0 => rfl\n"
            "  | n + 1 => by rw [← Nat.add_associates",
            "Nat.mul_comm a b\ntheorem twice : ∀ n : Nat, 0 + n = n\n  | 0 => rfl\n"
            "  | n + 1 => by rw [← Nat.add_assoc",
        ),
    ),
    "an old cases": (
        """
        theorem old_cases (p q r : Prop) (h : p ∧ r ∨ q) : q ∨ p := by
          cases' h with both hq
          · cases' both with hp hr
            exact .inr hp
          · exact .inl hq
        """,
        (
            "cases' h with both hq\n  · cases' both with hp hr",
            "rcases h with both | hq\n  · rcases both with ⟨hp, hr⟩",
        ),
    ),
    "an old induction": (
        """
        theorem old_induction (l : List Nat) (n : Nat) : l.foldl (fun a _ => a) n = n := by
          induction' l with x rest ih generalizing n
          · rfl
          · rw [List.foldl_cons]
            -- the hypothesis is general enough
            exact ih n
        """,
        (
            "induction' l with x rest ih generalizing n\n  · rfl\n  · rw",
            "induction l generalizing n with\n  | nil => rfl\n  | cons x rest ih =>\n    rw",
        ),
    ),
    "a simp that does more": (
        """
        opaque f : Nat → Nat
        opaque g : Nat → Nat
        opaque good : Nat → Prop
        @[simp] axiom f_eq (n : Nat) : f n = g (g n)
        axiom good_f (n : Nat) : good (f n) = True
        theorem does_more (n : Nat) : good (f (n + 0)) ∧ n * 1 = n := by
          simp
          rw [good_f]
          trivial
        """,
        ("  simp\n", "  simp [-f_eq]\n"),
    ),
    "a simp that does less": (
        """
        opaque wrap : Nat → Nat
        opaque fine : Nat → Prop
        axiom wrap_id (n : Nat) : wrap n = n
        theorem does_less (n : Nat) (h : ∀ m, m = n → fine m) : fine (wrap (0 + n)) := by
          simp only [Nat.zero_add]
          refine h n ?_
          rfl
        """,
        ("[Nat.zero_add]", "[Nat.zero_add, wrap_id]"),
    ),
    "a dropped step between comments": (
        """
        theorem between (a b : Nat) (h : a ≤ b) : a < b + 1 ∧ a ≤ b := by
          constructor
          · omega
          -- the second half
          · have k := h
            -- this used to tidy it
            dsimp only at k
            -- and that is all
            exact k
        """,
        ("    dsimp only at k\n", ""),
    ),
}
BEFORE = """\
def weigh (n : Nat) : Nat := 2 * n + 1
opaque heavy : Nat → Prop
axiom weigh_heavy (n : Nat) : heavy (weigh n)
inductive Path : Nat → Prop
  | start : Path 0
  | next {n} : Path n → n < 5 → Path (n + 1)
"""
USES = """\
theorem one : heavy (weigh 3) := weigh_heavy 3
theorem two : Path 2 := .next (.next .start (by decide)) (by decide)
theorem stated : weigh 0 = 1 := rfl
"""


def test_each_change_gets_the_smallest_mend(hive):
    texts = [(textwrap.dedent(text), change) for text, change in MENDED.values()]
    path = hive.write("Changed.lean", "".join(text for text, _ in texts))
    status, _ = repair(hive, "Changed.lean", "--write")
    assert path.read_text() == "".join(text.replace(*change) for text, change in texts).lstrip("\n")
    assert status == 0 and hive.complaints("Changed.lean") == []


def commit(folder):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "A change"]):
        names = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *names, *arguments], cwd=folder, check=True)


def test_git_tells_what_became_of_a_name_and_a_statement_gets_a_hint(hive):
    path = hive.write("A.lean", "set_option autoImplicit false\n" + BEFORE + USES)
    commit(hive.folder)
    changed = BEFORE.replace("weigh_heavy", "it_is_so").replace("weigh", "mass")
    changed = changed.replace("Path n → n < 5", "n < 5 → Path n")
    uses = USES.replace("heavy (weigh 3)", "heavy (mass 3)")
    path.write_text("set_option autoImplicit false\n" + changed + uses)
    commit(hive.folder)
    _, (one, two, stated) = repair(hive, "A.lean", "--write", "--no-search")
    assert (one["replacement"], one["tactics_tried"]) == ("it_is_so 3", 2)
    assert two["replacement"] == ".next (by decide) (.next (by decide) .start)"
    assert stated["reason"].endswith("; write `mass` for `weigh`")
    assert path.read_text().endswith("theorem stated : weigh 0 = 1 := rfl\n")
