"""Whatever is wrong with a file, `repair --write` loses nothing of it but broken steps."""

import random
import re

from tests.command import objects
from tests.proofhive.cli.test_lake import lake

OWN = 'macro "fact " n:ident " : " t:term " := " v:term : command => `(theorem $n : $t := $v)\n'
HEAD = "theorem u (a : Nat) : 0 + a = a := by"
KEPT = '\n\ntheorem kept : 2 + 2 = 4 := rfl\ndef name := "x"\n'
# Each text is left as it is, for this reason.
IN_DOUBT = {
    f'{HEAD}\n  exact Nat.zero_ad a\n  trace "done{KEPT}': "a quote on line 3 is not closed",
    f"{HEAD}\n  rw [Nat.add_comm] /- done{KEPT}": "a comment on line 2 is not closed",
    f"{OWN}{HEAD}\n  exact (Nat.zero_add a\nfact b : 1 = 1 := rfl": "the `(` on line 3 is not",
    f"{HEAD} exact gone\n  theorm b : 1 = 1 := rfl\n": "whether `theorm` on line 2 is part of",
    f"{HEAD}\n  gone\n  defn b : Nat := 1\n": "whether `defn` on line 3 is part of",
    f"{HEAD}\n  simp\n\nlemma b : 1 = 1 := rfl\n": "Lean knows no command `lemma` on line 4",
}
AFTER_ONE_LINE = (
    f"{OWN}{HEAD} exact Nat.zero_ad a\n  fact b : 1 = 1 := rfl\n  #check b\n  open Nat\n"
)
CITING = """\
opaque P : Nat → Prop
theorem general (n : Nat) : P n := gone n
theorem special : P 0 := by
  apply other_gone
theorem cited_before : P 1 := by
  exact general
"""


def test_a_proof_is_replaced_only_where_its_end_is_clear_and_by_one_that_owes_no_more(hive):
    paths = [hive.write(f"D{number}.lean", text) for number, text in enumerate(IN_DOUBT)]
    citing = hive.write("F.lean", CITING)
    run = hive("repair", ".", "--write", "--json", "--timeout", "6")
    *doubts, _, special, cited = sorted(
        objects(run.stdout), key=lambda result: (result["file"], result["line"])
    )
    assert run.returncode == 1 and [path.read_text() for path in paths] == list(IN_DOUBT)
    for result, reason in zip(doubts, IN_DOUBT.values(), strict=True):
        assert result["status"] == "refused" and reason in result["reason"]
    assert special["status"] == "no_progress" and special["reason"].startswith("rests_on_open")
    assert (cited["status"], cited["depends_on"]) == ("sorry_decreased", ["general"])
    assert citing.read_text().startswith(CITING[: CITING.index("  exact general")])


def test_the_commands_after_a_proof_of_one_line_stay(hive):
    path = hive.write("E.lean", AFTER_ONE_LINE)
    assert hive("repair", "E.lean", "--write").returncode == 0
    assert path.read_text() == AFTER_ONE_LINE.replace("zero_ad ", "zero_add ")


HEALTHY = [
    '/-- Its "size". -/\ndef size (xs : List Nat) : Nat := xs.length -- at the end\n',
    "theorem one (a : Nat) : 0 + a = a := by\n  -- first\n  rw [Nat.add_comm]\n  \n  rfl\n",
    "theorem two (p q : Prop) (h : p ∧ q) : q ∧ p := by\n  obtain ⟨hp, hq⟩ := h /- both -/\n"
    "  -- step\n  constructor\n  · exact hq\n  -- step\n  · exact (id hp)\n",
    "theorem three (a : Nat) : a * 1 = a := by exact (Nat.mul_one a)\n  #check Nat\n",
    "example (a : Nat) : a = a := Eq.refl a\n  fact four : 2 + 2 = 4 := rfl\n",
    'fact five : "a" = "a" := rfl\n',
]
STEPS = re.compile(r"(?:rw|obtain|exact|Eq\.refl|constructor|  rfl)[^\n/]*")
FAULTS = ['"', "(", ")", "[", "⟨", "/-", "«", "'", " gone", "x", " \n", "\n ", ", ", ""]


def damaged(rng):
    """A file with one or two faults in its steps, and the parts of it that are no steps."""
    text = OWN + "".join(rng.sample(HEALTHY, len(HEALTHY)))
    steps = list(STEPS.finditer(text))
    others = [line.strip() for line in STEPS.sub("\n", text).split("\n") if line.strip(" ·")]
    for step in sorted(rng.sample(steps, rng.randint(1, 2)), key=lambda step: -step.start()):
        at, fault = rng.randrange(step.start() + 2, step.end()), rng.choice(FAULTS)
        text = text[:at] + fault + text[at + (not fault) :]
    return text, others


def test_nothing_is_lost_from_files_that_are_damaged_at_random(hive):
    rng = random.Random(24)
    files = {f"R{number}.lean": damaged(rng) for number in range(12)}
    for name, (text, _) in files.items():
        hive.write(name, text)
    run = hive("repair", ".", "--write", "--leave-sorry", "--json", "--timeout", "2")
    statuses = {result["status"] for result in objects(run.stdout)}
    assert run.returncode == 1 and {"solved", "refused"} <= statuses, run.stderr
    for name, (text, others) in files.items():
        now = (hive.folder / name).read_text()
        assert [part for part in others if now.count(part) < others.count(part)] == [], text


def test_a_module_that_uses_a_mended_import_is_solved_and_prove_reads_past_one(hive):
    hive.write("lakefile.toml", 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n')
    base = "module\npublic def two := 2\npublic theorem base : two = 2 := by rw [twoo]"
    hive.write("P/Base.lean", base)
    top = "module\nimport P.Base\ntheorem top : two = 2 := basee\n"
    hive.write("P.lean", top + "theorem added : 1 = 1 := sorry")
    assert [result["status"] for result in hive.prove("P.lean", "--write")] == ["solved"]
    results = objects(hive("repair", ".", "--write", "--json").stdout)
    assert [result["status"] for result in results] == ["solved", "solved"]
    assert "base" in results[1]["proof"] and "sorry" not in lake(hive, hive.folder, "build")


def test_a_proof_in_a_definition_must_not_break_a_module_that_computes_with_it(hive):
    hive.write("lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"\n')
    base = hive.write("P/Base.lean", "def n : Fin 2 := ⟨1, sorry⟩\n")
    test = "/-- info: 'n' depends on axioms: [sorryAx] -/\n#guard_msgs in\n#print axioms n\n"
    hive.write("P.lean", f"import P.Base\n{test}")
    (result,) = hive.prove("P/Base.lean", "--write")
    assert "P would no longer build" in result["reason"] and "sorry" in base.read_text()
