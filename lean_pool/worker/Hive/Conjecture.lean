import Hive.Counterexample

/-!
Guesses the helper fact that a proof about an accumulator needs: how the function's result
depends on the accumulator. A guess that small values refute is dropped.
-/
open Lean Meta

namespace Hive

private def isSeed (e : Expr) : Bool :=
  e.nat?.any (· ≤ 1) || e.int?.any (· == 0) || e.isAppOf ``List.nil

/-- The ways to put `acc` together with `e`. -/
private def combinations (e acc : Expr) : MetaM (Array Expr) := do
  let mut found := #[]
  for op in [``HAdd.hAdd, ``HMul.hMul, ``HAppend.hAppend] do
    try
      found := found.push (← mkAppM op #[acc, e])
      if op == ``HAppend.hAppend then
        found := found.push (← mkAppM op #[e, acc])
        found := found.push (← mkAppM op #[← mkAppM ``List.reverse #[acc], e])
    catch _ => pure ()
  return found

private def guesses (target call : Expr) (position : Nat) (acc : Expr) : MetaM (Array Expr) := do
  let general := mkAppN call.getAppFn (call.getAppArgs.set! position acc)
  let mut found := #[]
  if let some (_, left, right) := target.eq? then
    for (near, far) in [(left, right), (right, left)] do
      if (near.find? (· == call)).isSome && (far.find? (· == call)).isNone then
        let put (value : Expr) := near.replace fun e => if e == call then value else none
        for shift in if near == call then #[acc] else #[acc, put acc] do
          for whole in ← combinations far shift do
            try found := found.push (← mkEq (put general) whole) catch _ => pure ()
  for whole in ← combinations call acc do
    try found := found.push (← mkEq general whole) catch _ => pure ()
  return found

def conjectures (mvar : MVarId) : MetaM (Array String) := withNames fun _ => do
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let mut found := #[]
  for call in (subterms target).toList.eraseDups do
    let some name := call.getAppFn.constName? | continue
    unless !call.hasLooseBVars && (← isRecursiveDefinition name) do continue
    let arguments := call.getAppArgs
    let major := (Elab.Structural.eqnInfoExt.find? (← getEnv) name).bind (arguments[·.recArgPos]?)
    let some major := (major <|> arguments.findRev? (·.isFVar)).filter (·.isFVar) | continue
    for h : position in [:arguments.size] do
      unless isSeed arguments[position] do continue
      let accName := (← getLCtx).getUnusedName `acc
      found := found ++ (← withLocalDeclD accName (← inferType arguments[position]) fun acc => do
        (← guesses target call position acc).filterMapM fun guess => do
          unless ← isTypeCorrect guess do return none
          let statement ← mkForallFVars #[major, acc] guess
          let context := (← (collectFVars {} statement).addDependencies).fvarIds
          let closed ← mkForallFVars ((← sortFVarIds context).map .fvar) statement
          if (← falsify closed 60).isSome then return none
          return some (← oneLine statement))
  return found.take 4

end Hive
