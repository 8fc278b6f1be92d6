import Hive.Screen

/-!
With Mathlib, a `simp` that fails has spent most of its time looking for instances that do not exist,
and so has the next. One cache that all trials fill would make a trial's heartbeats depend on which ran
before it. So a search's first goal gets a cache of its own, and each goal inherits its parent's.
-/
open Lean Elab Meta

namespace Hive

/-- A tactic looks for most of its instances early. -/
private def probeHeartbeats := 800000

/-- What a tactic finds out about instances, whether it works or not. -/
private def Goal.learnedBy (goal : Goal) (token : IO.CancelToken) (stx : Syntax) : IO SynthInstanceCache := goal.inspect do
  let probe := (Tactic.run goal.mvar (Tactic.withoutRecover (Tactic.evalTactic stx))).run'
  let limited (context : Core.Context) := { context with maxHeartbeats := probeHeartbeats, cancelTk? := token }
  tryCatchRuntimeEx (withTheReader Core.Context limited (discard probe)) fun _ => pure ()
  -- A trial will give the names of the probe's own variables to others.
  let context ← getLCtx
  let isLasting (e : Expr) := !e.hasMVar && !e.hasAnyFVar fun x => x.name.isNum && !context.contains x
  return (← get).cache.synthInstance.foldl (init := goal.instances) fun kept key found =>
    let terms := key.localInsts.map (·.fvar) ++ #[key.type] ++ found.toArray.map (·.expr)
    if terms.all isLasting then kept.insert key found else kept

def Goal.warmed (goal : Goal) (probes : Array String) (token : IO.CancelToken) : IO Goal :=
  probes.foldlM (init := goal) fun goal text => do
    let .ok stx := goal.parse text | return goal
    return { goal with instances := ← goal.learnedBy token stx }

end Hive
