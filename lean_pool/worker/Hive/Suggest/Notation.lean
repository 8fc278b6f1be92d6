import Hive.Suggest.Suggestion

/-! Spells out the notation that the project's own instances give, such as `x ∈ tree`. -/
open Lean Meta

namespace Hive

def withoutNotation (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let target ← instantiateMVars (← mvar.getType)
  let plain ← Meta.transform target (post := fun e => do
    let some info ← e.getAppFn.constName?.elim (pure none) getProjectionFnInfo? | return .done e
    let some name := e.getAppArgs[info.numParams]?.bind (·.getAppFn.constName?) | return .done e
    unless info.fromClass && !e.isAppOf ``Decidable.decide && (← isOwn name) && !(← getEnv).isProjectionFn name do
      return .done e
    return .done ((← unfoldProjInst? e).getD e))
  if plain == target then return #[]
  let text (e : Expr) := withOptions (·.setBool `pp.structureInstanceTypes true) (source e)
  let spelt ← text plain
  -- What changed may be only an instance, which the text does not show.
  if spelt == (← text target) then return #[]
  return #[{ tactic := s!"change{spelt}" }]

end Hive
