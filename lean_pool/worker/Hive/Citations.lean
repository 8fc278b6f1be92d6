import Lean

/-!
What the authors of a module wrote in each of its proofs. Lean keeps that for the editor, in an
`.ilean` file beside the compiled one. Unlike a proof term, it leaves out what tactics found by
themselves, and a `module` does not hide it.
-/
open Lean

namespace Hive

structure Citations where
  /-- By declaration, the constants that its text names. -/
  names : Std.HashMap Name (Array Name) := {}
  /-- By declaration, its first and last line, counting from 0. -/
  lines : Std.HashMap Name (Nat × Nat) := {}

private def fieldsOf (json : Json) (name : String) : Array (String × Json) :=
  match json.getObjValD name with
  | .obj fields => fields.foldl (fun found key value => found.push (key, value)) #[]
  | _ => #[]

/-- A key of `references` is JSON itself. A usage is a range, and then the declaration around it. -/
private def Citations.of (ilean : Json) (isWanted : Name → Bool) : Citations := Id.run do
  let mut names : Std.HashMap Name (Array Name) := {}
  for (key, value) in fieldsOf ilean "references" do
    let .ok (text : String) := Json.parse key >>= (·.getObjVal? "c") >>= (·.getObjValAs? String "n") | continue
    let cited := text.toName
    unless isWanted cited do continue
    let usages := ((value.getObjValD "usages").getArr?.toOption).getD #[]
    for parent in (usages.filterMap fun usage => (usage.getArrVal? 4 >>= (·.getStr?)).toOption).toList.eraseDups do
      names := names.alter parent.toName fun known => (known.getD #[]).push cited
  let lines := (fieldsOf ilean "decls").filterMap fun (name, range) => do
    let numbers : Array Nat ← (fromJson? range).toOption
    return (name.toName, ← numbers[0]?, ← numbers[2]?)
  return { names, lines := .ofList lines.toList }

/-- A module that was built without that file teaches nothing. -/
def Citations.read (module : Name) (isWanted : Name → Bool) : IO Citations := do
  let paths := (← searchPathRef.get).map (modToFilePath · module "ilean")
  let some path ← paths.findM? (·.pathExists) | return {}
  return (Json.parse (← IO.FS.readFile path)).toOption.elim {} (Citations.of · isWanted)

end Hive
