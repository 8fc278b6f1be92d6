"""A Lake project whose dependency stands in for Mathlib: it imports Lean, and extends it."""

FILES = {
    "lakefile.toml": """
        name = "shapes"
        defaultTargets = ["Shapes", "Extra"]

        [leanOptions]
        autoImplicit = false

        [[require]]
        name = "standin"
        path = ".lake/packages/standin"

        [[lean_lib]]
        name = "Shapes"
        srcDir = "my src"

        [[lean_lib]]
        name = "Extra"
        leanOptions = { weak.standin.enabled = true }
        """,
    ".lake/packages/standin/lakefile.lean": """
        import Lake
        open Lake DSL
        package standin
        lean_lib Standin
        """,
    ".lake/packages/standin/Standin/Setup.lean": """
        import Lean
        open Lean Elab Tactic
        register_simp_attr standin_simps
        register_option standin.enabled : Bool := { defValue := false }
        initialize facts : TagAttribute ← registerTagAttribute `fact "for `by_facts`"
        elab "by_facts" : tactic => do
          unless standin.enabled.get (← getOptions) do throwError "it is not enabled"
          for name in (facts.ext.getState (← getEnv)).toList do
            try return ← evalTactic (← `(tactic| exact $(mkIdent name) _)) catch _ => pure ()
          throwError "no fact fits"
        """,
    ".lake/packages/standin/Standin.lean": """
        import Standin.Setup
        @[irreducible] def twice (n : Nat) := n + n
        @[standin_simps] theorem twice_eq (n : Nat) : twice n = n + n := by unfold twice; rfl
        theorem not_ours : 1 = 1 := sorry
        """,
    "my src/Shapes/Base.lean": """
        import Standin
        theorem twice_zero : twice 0 = 0 := by
          sorry
        """,
    "my src/Shapes.lean": """
        import Shapes.Base
        theorem both : twice 0 = 0 ∧ twice 1 = 2 := ⟨twice_zero, sorry⟩
        """,
    "Extra.lean": """
        import Standin
        @[irreducible] def Even' (n : Nat) := ∃ k, n = k + k
        @[fact] theorem even_twice (n : Nat) : Even' (n + n) := by unfold Even'; exact ⟨n, rfl⟩
        theorem by_its_own_tactic : Even' (3 + 3) := by
          sorry
        """,
}
TRIES = ("--try", "simp only [standin_simps]", "--try", "by_facts", "--no-search")


def write_project(command, folder):
    for name, text in FILES.items():
        command.write(f"{folder}/{name}", text)
    return command.folder / folder
