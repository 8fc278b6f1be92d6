import Hive.Premises

/-! Finds the theorems whose statements are like a goal, above the hole and in the imports. -/
open Lean Meta

namespace Hive

structure Precedent where
  name : String
  /-- Its first line is indented as it is in the file. Empty for an imported theorem. -/
  proof : String := ""
  /-- A term has none. -/
  steps : Array String := #[]
  /-- Its variables and hypotheses, each with the head of its type. -/
  variables : Array (String × String)
  /-- Where an imported theorem's text is. Lines count from 0. -/
  module : String := ""
  lines : Option (Nat × Nat) := none
  deriving ToJson

private def variablesOf : Expr → List (String × String)
  | .forallE name type body _ =>
    (if name.hasMacroScopes then [] else [(toString name, headOf type)]) ++ variablesOf body
  | _ => []

/-- At most a third of them are imported: the names in such a proof often mean nothing here. -/
def Library.precedents (library : Library) (file : File) (mvar : MVarId) (declaration : Name)
    (count : Nat) : MetaM (Array Precedent) := do
  let goal ← goalSymbols library.index mvar
  let total := goal.fold (fun sum _ weight => sum + weight) 0
  let read (span : Span) := "".pushn ' ' (file.position span.start).column ++ span.read file.bytes
  let byName (entry : Entry) := 0.5 * overlap (ownWords declaration) (ownWords entry.name)
  let start (entry : Entry) : Precedent :=
    { name := toString (citedAs entry.name)
      variables := ((file.env.find? entry.name).elim [] (variablesOf ·.type)).toArray }
  let above := library.neighbours.filterMap fun near => near.proof.map fun proof =>
    (similarity library.index goal total near.entry + 0.3 / (library.step - near.step).toFloat + byName near.entry,
      near.entry, proof)
  let above := (best above count).map fun (score, entry, proof, steps) =>
    (score, { start entry with proof := read proof, steps := steps.map read })
  let similar := best ((library.index.near goal total).filter (·.2.lines.isSome)) 300
  let imported := (best (similar.map fun (score, entry) => (score + byName entry - 0.1, entry)) (count / 3)).map
    fun (score, entry) =>
      let module := moduleOf? file.env entry.name
      (score, { start entry with lines := entry.lines, module := toString (module.getD .anonymous) })
  return (best (above ++ imported) count).map (·.2)

end Hive
