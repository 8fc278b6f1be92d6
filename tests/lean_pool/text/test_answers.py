from hypothesis import given
from hypothesis import strategies as st

from lean_pool.text.answers import as_file, is_one_theorem
from lean_pool.text.excerpts import excerpt

ABOVE = "import A\nopen B\ndef f := 1\n"
PROBLEM = f"{ABOVE}theorem t : f = 1 := by\n  sorry\n"


def test_the_problems_header_holds_and_is_there_once():
    proof = "theorem t : f = 1 := rfl"
    for code in (proof, f"import C\n{proof}", f"{ABOVE}{proof}"):
        assert as_file(PROBLEM, code).split() == f"{ABOVE}{proof}".split()
    assert as_file(PROBLEM, "  by rfl") == PROBLEM.replace("sorry", "rfl")


def test_what_follows_the_theorem_stays():
    below = "theorem u : f = 1 := t\n"
    assert as_file(PROBLEM + below, "theorem t : f = 1 := rfl").endswith(f"rfl\n{below}")
    assert is_one_theorem(PROBLEM) and not is_one_theorem(PROBLEM + below)


PIECES = ["import Z\n", "theorem t", " := ", "by", "\n", "  ", "/-", "-/", "def f", "(", '"', "end"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_code_gives_a_file_with_the_problems_imports(code):
    assert as_file(PROBLEM, code).startswith("import A\nopen B\n")


def test_an_excerpt_has_what_is_in_force_and_what_bears_on_the_goal():
    unrelated = "".join(f"theorem other{n} : {n} = {n} := rfl\n" for n in range(99))
    above = "import A\nopen Finset\nsection\nopen Gone\nend\nnamespace N\nvariable (x : Nat)\n"
    above += f"def f := 1\ntheorem f_pos : 0 < f := by decide\n{unrelated}\n-- Why.\n"
    found = excerpt(above, "theorem t : f = 1 := sorry", ["def f := 1"])
    assert (found.header, found.comment) == ("import A\nopen Finset", "-- Why.\n")
    shown = [
        "namespace N",
        "variable (x : Nat)",
        "def f := 1",
        "theorem f_pos : 0 < f := by decide",
    ]
    assert found.above.split("\n\n") == shown
