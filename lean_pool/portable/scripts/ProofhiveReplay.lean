import Lean.Replay
import Lean.Util.Path

/-!
Given an `.olean`, this sends that file's declarations through the kernel again. It is
for releases before 4.28, which ship no `leanchecker`.
-/
open Lean

def main (arguments : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  let (data, _) ← readModuleData arguments.head!
  let imported ← importModules data.imports {} 0
  -- The type of map that `replay` takes changed in 4.12, together with this one's.
  let constants : ConstMap := data.constants.foldl (fun known info => known.insert info.name info) {}
  discard (imported.replay constants.map₁)
  IO.println "replayed"
