import Hive.Screen

/-!
Runs a proof step by step, and keeps the goals before each step, at every depth. An edited proof
then needs to run only from its first changed step to the end of that step's block.
-/
open Lean Elab Meta Tactic

namespace Hive

/-- A step of a block, or an operand of `<;>`, over all the times that it ran. -/
structure StepRun where
  runs : Nat := 0
  heartbeats : Nat := 0
  /-- At least once it succeeded, and changed the goals. -/
  acted : Bool := false
  before : Option Goal := none
  after : Option Goal := none
  /-- It is a `have` whose fact is not in the finished proof. -/
  unused : Bool := false

structure Trace where
  steps : Std.HashMap Span StepRun := {}
  /-- Each with whether it is a block that leaves goals. Its offset is then the block's start. -/
  failures : Array (Failure × Bool) := #[]
  /-- Where the innermost step that is running starts. -/
  running : Nat := 0
  success : Option Success := none

private structure Watch where
  origin : Goal
  trace : IO.Ref Trace
  /-- After a block has failed, its goals are admitted and the proof goes on. -/
  goesOn : Bool

/-- What follows one of these may fail without harm, or run on several goals. -/
private def combinators : List String :=
  ["try", "first", "repeat", "repeat'", "any_goals", "all_goals", "solve", "iterate", "fail_if_success"]

/--
Puts each step into a node of the kind `step`, and each block that starts at one of `closing` into
one of the kind `block`. The builtin tactics stay as they are: Lean runs a failed tactic again with
every other elaborator of its kind.
-/
private partial def wrapped (step block : Name) (closing : Array Nat) (stx : Syntax) : Syntax :=
  let isChain := stx.isOfKind ``Parser.Tactic.«tactic_<;>_»
  let inner := if isChain || combinators.contains stx[0].getAtomVal then #[] else closing
  let stx := if stx.isQuot then stx else stx.modifyArgs (·.map (wrapped step block inner))
  let everyOther (node : Syntax) := node.modifyArgs <| Array.mapIdx fun i child =>
    if i % 2 == 0 then mkNode step #[child] else child
  if isChain then everyOther stx
  else if stx.isOfKind ``Parser.Tactic.tacticSeq1Indented then
    let steps := stx.modifyArg 0 everyOther
    if (spanOf? stx).any (closing.contains ·.start) then stx.setArg 0 (mkNullNode #[mkNode block #[steps]])
    else steps
  else stx

private def Watch.goals (watch : Watch) : TacticM (Option Goal) := do
  let mvar :: others ← getUnsolvedGoals | return none
  let { options, openDecls, .. } ← readThe Core.Context
  let state := { ← getThe Core.State with cache := {}, messages := {}, infoState := {} }
  let moment := { watch.origin.moment with state, context.openDecls := openDecls }
  let limit := maxHeartbeats.get moment.context.options
  return some { moment := moment.withOptions fun _ => maxHeartbeats.set options limit, mctx := ← getMCtx, mvar, others }

private def Watch.update (watch : Watch) (span : Span) (change : StepRun → StepRun) : IO Unit :=
  watch.trace.modify fun trace => { trace with steps := trace.steps.insert span (change (trace.steps.getD span {})) }

private def Watch.step (watch : Watch) : Tactic := fun stx => do
  let some span := spanOf? stx | evalTactic stx[0]
  let (before, start, outer) := (← watch.goals, ← IO.getNumHeartbeats, (← watch.trace.get).running)
  watch.trace.modify ({ · with running := span.start })
  watch.update span fun run => { run with runs := run.runs + 1, before }
  try evalTactic stx[0]
  finally
    let spent := (← IO.getNumHeartbeats) - start
    watch.update span fun run => { run with heartbeats := run.heartbeats + spent }
  let after ← watch.goals
  let ids (goal : Option Goal) := goal.map fun goal => goal.mvar :: goal.others
  watch.update span fun run => { run with after, acted := run.acted || ids before != ids after }
  watch.trace.modify ({ · with running := outer })

private def Watch.block (watch : Watch) : Tactic := fun stx => do
  let (span, known) := ((spanOf? stx).get!, (← watch.trace.get).failures.size)
  let note (failure : Failure) (leavesGoals : Bool) : IO Unit :=
    watch.trace.modify fun trace => { trace with failures := trace.failures.push (failure, leavesGoals) }
  let saved ← saveState
  let outcome ← tryCatchRuntimeEx (evalTactic stx[0] *> pure none) (pure ∘ some)
  if let some exception := outcome then
    let trace ← watch.trace.get
    let failure := failureOf exception
    let isInner := trace.failures.size > known && (!watch.goesOn || exception.isMaxHeartbeat)
    -- Lean has logged the error of a tactic that it aborts.
    unless isInner || isAbortTacticException exception do
      note (if span.has failure.offset && failure.offset > 0 then failure else { failure with offset := trace.running }) false
    if !watch.goesOn || exception.isMaxHeartbeat || isAbortTacticException exception then throw exception
    saved.restore
  else
    let left ← getUnsolvedGoals
    if left.isEmpty then return
    note ⟨"unsolved_goals", ← addMessageContext m!"unsolved goals\n{goalsToMessageData left}", span.start⟩ true
    unless watch.goesOn do throwError "unsolved goals"
  (← getUnsolvedGoals).forM (admitGoal ·)

/-- Call it when the proof is finished. -/
private def Watch.markUnused (watch : Watch) (bytes : ByteArray) : MetaM Unit := do
  for (span, run) in (← watch.trace.get).steps do
    let some { mvar, .. } := run.after | continue
    unless run.runs == 1 && (span.read bytes).startsWith "have" && (← getMCtx).decls.contains mvar do continue
    let some fact := (← mvar.getDecl).lctx.lastDecl | continue
    let rest ← instantiateMVars (.mvar mvar)
    watch.update span ({ · with unused := !rest.hasExprMVar && !(collectFVars {} rest).fvarSet.contains fact.fvarId })

/-- `closing` are the starts of the blocks that must close their goals, the whole text among them. -/
def Goal.trace (goal : Goal) (alarm : Alarm) (limits : Limits) (text : String) (closing : Array Nat)
    (goesOn : Bool) : IO Trace := do
  let stx ← match goal.admissible limits text with
    | .ok (stx, _) => pure stx
    | .error failure => return { failures := #[(failure, false)] }
  let watch : Watch := { origin := goal, trace := ← IO.mkRef {}, goesOn }
  -- The goal may come from another trace, whose tactics are still in its environment.
  let now ← IO.monoNanosNow
  let (step, block) := (Name.num `Hive.step now, Name.num `Hive.block now)
  let (outcome, _) ← goal.execute alarm limits text stx false do
    modifyEnv fun env => withTactic (withTactic env step watch.step) block watch.block
    let left ← goal.apply do
      setGoals (goal.mvar :: goal.others)
      evalTactic (wrapped step block closing stx)
    if goesOn && (← watch.trace.get).failures.isEmpty then watch.markUnused text.toUTF8
    goal.finish text limits false left
  -- The saved goals hold the tactics, which hold the reference. Emptying it breaks that cycle.
  let trace ← watch.trace.swap {}
  match outcome with
  | .ok success => return { trace with success }
  | .error failure =>
    let isNoted := !trace.failures.isEmpty && (!goesOn || failure.tag == "sorry" ||
      trace.failures.any fun (other, _) => other.tag == failure.tag && (failure.tag == "timeout" || other.offset == failure.offset))
    let failure := if failure.offset == 0 then { failure with offset := trace.running } else failure
    return if isNoted then trace else { trace with failures := trace.failures.push (failure, false) }

end Hive
