import Lean
import Kernel.Replay

/-!
What differs between Lean's releases. Each `by first | exact … | exact …` takes the first
spelling that this one accepts, newest first. The other files use only what Lean has had since 4.9.
-/
open Lean

namespace Summary

/-- All of a compiled file. That of a `module` comes in three parts, and the last has everything. -/
def readModule (file : System.FilePath) : IO ModuleData := by
  first
  | exact do
      let parts := #[file, file.withExtension "olean.server", file.withExtension "olean.private"]
      let present ← parts.filterM (·.pathExists)
      let some (data, _) := (← readModuleDataParts present).back? | throw (IO.userError "no such file")
      return data
  | exact Prod.fst <$> readModuleData file

/-- As `{ env with constants }` for the kernel's environment, whose constructor is private. -/
elab "with_constants% " env:term:max constants:term:max : term => do
  let name := `Lean.Kernel.Environment
  let (env, known) := (← Elab.Term.elabTerm env none, ← getEnv)
  let fields ← (getStructureFields known name).toList.mapM fun field =>
    if field == `constants then Elab.Term.elabTerm constants none
    else pure (.proj name (((getStructureFields known name).toList.takeWhile (· != field)).length) env)
  return mkAppN (mkConst (getStructureCtor known name).name) fields.toArray

/--
An environment in which `MetaM` finds these constants too. Since 4.17 it does not find those that
the kernel has added, as it has in `replayed`. The kernel must never be given the result.
-/
def withVisible (env replayed : Environment) (infos : Array ConstantInfo) : Environment := by
  first
  | exact Environment.ofKernelEnv (with_constants% env.toKernelEnv
      ({ map₁ := infos.foldl (fun known info => known.insert info.name info) env.constants.map₁ } : ConstMap))
  | exact replayed

/-- Where a `sorry` that a person wrote stands, in releases that record that. -/
def sorryPosition? (e : Expr) : Option Position := by
  first
  | exact ((Meta.isLabeledSorry? e).bind (·.module?)).map (·.range.pos)
  | exact none

/-- The places of a module's declarations, read without loading any of its code. -/
unsafe def rangesIn (data : ModuleData) : NameMap DeclarationRanges := Id.run do
  let mut found : NameMap DeclarationRanges := {}
  for (extension, entries) in data.entries do
    if extension == ``Lean.declRangeExt then
      for entry in entries do
        let (name, ranges) : Name × DeclarationRanges := unsafeCast entry
        found := found.insert name ranges
  return found

end Summary
