import Lean.Replay
import Lean.Util.FoldConsts

/-!
Sends constants through the kernel again, for both the worker and the summary program. Like the
latter, it is written for every Lean since 4.9.
-/
open Lean

namespace Hive

/-- A constant's type, and its value or its rules. -/
def expressions : ConstantInfo → Array Expr
  | .defnInfo info => #[info.type, info.value]
  | .thmInfo info => #[info.type, info.value]
  | .opaqueInfo info => #[info.type, info.value]
  | info => #[info.type]

/-- The constants that a constant cannot be declared without. -/
def references (info : ConstantInfo) : Array Name :=
  (expressions info).foldl (fun found e => found ++ e.getUsedConstants) #[] ++ match info with
    | .inductInfo info => (info.ctors ++ info.all).toArray
    | .recInfo info => info.all.toArray
    | _ => #[]

private def replayAtOnce (env : Environment) (infos : Array ConstantInfo) : IO Environment :=
  -- The type of map that `replay` takes changed in 4.12, together with this one's.
  let constants : ConstMap := infos.foldl (fun known info => known.insert info.name info) {}
  by
    first
    | exact Environment.ofKernelEnv <$> Lean.Kernel.Environment.replay constants.map₁ env.toKernelEnv
    | exact Lean.Environment.replay constants.map₁ env

/-- The constants among `infos` that `roots` cannot be declared without. -/
private def needed (infos : Array ConstantInfo) (roots : List Name) : NameSet := Id.run do
  let known := infos.foldl (fun known info => known.insert info.name info) ({} : NameMap ConstantInfo)
  let mut (todo, found) := (roots, ({} : NameSet))
  repeat
    let name :: rest := todo | break
    todo := rest
    let some info := known.find? name | continue
    unless found.contains name do
      (todo, found) := ((references info).toList ++ todo, found.insert name)
  return found

/--
Has the kernel add constants to an environment, and throws if it refuses one. Before 4.37, Lean's
own `replay` overlooks what the other types of a `mutual` block are indexed by, so that goes first.
-/
partial def replay (env : Environment) (infos : Array ConstantInfo) : IO Environment := do
  let mutuals := infos.toList.filter fun info => info matches .inductInfo _ && info.all.length > 1
  let indices := mutuals.foldl (fun found info => info.type.getUsedConstants.toList ++ found) []
  if indices.isEmpty then return ← replayAtOnce env infos
  let first := needed infos indices
  let (early, late) := infos.partition (first.contains ·.name)
  if early.isEmpty || late.isEmpty then replayAtOnce env infos
  else replayAtOnce (← replay env early) late

end Hive
