import Hive.Holes

/-!
Spares a whole proof two kinds of work: the steps that it starts with, if this process has run just
those before, and all that follows its first error. Neither bears on soundness, since the gate checks
the finished declarations.

A process that has run a text's first steps is used only for texts that start with the same bytes.
Such a text is elaborated from its top, and each of those steps puts back the state that it left.
-/
open Lean Elab Tactic

namespace Hive

/-- What a step left. -/
structure Recorded where
  core : Core.State
  inMeta : Meta.State
  term : Term.State
  goals : Tactic.State
  failure : Option Exception
  heartbeats : Nat

structure Records where
  steps : IO.Ref (Std.HashMap Span Recorded)
  /-- In this elaboration. A macro that fails may run its steps again, and they then really run. -/
  seen : IO.Ref (Std.HashSet Span)

def Records.new : IO Records := return ⟨← IO.mkRef {}, ← IO.mkRef {}⟩

/-- How a text's steps are to run. -/
structure Course where
  recorded : Span → Bool
  /-- Only the steps before this offset run, and they are recorded. -/
  cut : Option Nat
  firstError : Bool

private def stepKind := `Hive.wholeStep

/-- The marks are `replay`, `record` or `stop`; `strict`; and `outer`. -/
private def marked (step : Syntax) (marks : List String) : Syntax :=
  .node .none stepKind (#[step] ++ marks.toArray.map (Syntax.atom .none))

private def mapSteps (block : Syntax) (change : Syntax → Syntax) : Syntax :=
  block.modifyArg 0 (·.modifyArgs <| Array.mapIdx fun i child => if i % 2 == 0 then change child else child)

private def isBlock (stx : Syntax) := stx.isOfKind ``Parser.Tactic.tacticSeq1Indented

/-- Changes the block that `stx` ends in, if the kinds on the way there, innermost first, `fit`. -/
private partial def mapTail (fits : List Name → Bool) (change : Syntax → Syntax) (stx : Syntax)
    (above : List Name := []) : Option Syntax := do
  if isBlock stx then return ← if fits above then some (change stx) else none
  let index ← (List.range stx.getNumArgs).reverse.find? (stx[·].getPos?.isSome)
  guard !(stx.isQuot || stx.isOfKind choiceKind)
  stx.setArg index <$> mapTail fits change stx[index] (stx.getKind :: above)

/-- Such a block runs once, after all else that its step does with the text before it. -/
private def runsOnce (above : List Name) : Bool :=
  !above.contains ``Parser.Tactic.«tactic_<;>_» && match above with
    | [_, kind] => [``Lean.cdot, ``Parser.Tactic.case, ``Parser.Tactic.«tacticNext_=>_»].contains kind
    | _ :: kind :: _ => kind == ``Parser.Term.byTactic
    | _ => false

private partial def Course.strict (course : Course) (stx : Syntax) : Syntax :=
  if !course.firstError || stx.isQuot then stx else
    let inner := stx.modifyArgs (·.map course.strict)
    if isBlock stx then mapSteps inner (marked · ["strict"]) else inner

/-- All that has run before this block must be as it was when the steps were recorded. -/
private partial def Course.block (course : Course) (isOuter : Bool) (block : Syntax) : Syntax := Id.run do
  let usual := (if course.firstError then ["strict"] else []) ++ (if isOuter then ["outer"] else [])
  let mut (steps, isShared, mayRecord) := (block[0].getArgs, true, true)
  for i in [0:steps.size:2] do
    let step := steps[i]!
    let span := (spanOf? step).getD ⟨0, 0⟩
    if isShared && course.recorded span then
      steps := steps.set! i (marked step ("replay" :: usual))
      continue
    -- A `sorry` must really run, since its goal is noted as it does.
    mayRecord := mayRecord && !hasSites step && course.cut.any (span.stop ≤ ·)
    let within := if isShared || course.cut.isSome then mapTail runsOnce (course.block false) step else none
    steps := steps.set! i <|
      if mayRecord then marked (if isShared then within.getD (course.strict step) else course.strict step) ("record" :: usual)
      else if course.cut.isNone then marked (within.getD (course.strict step)) usual
      else match within with
        | some inner => mkNullNode #[marked inner usual, marked step ["stop"]]
        | none => marked step ["stop"]
    isShared := false
  return block.setArg 0 (block[0].setArgs steps)

/-- A declaration whose whole proof is a tactic block, with its steps marked. -/
def Course.command? (course : Course) (stx : Syntax) : Option Syntax := do
  guard !stx.hasMissing
  let isProof (above : List Name) :=
    (above.drop 1).take 2 == [``Parser.Term.byTactic, ``Parser.Command.declValSimple]
  mapTail isProof (course.block true) stx

private def Recorded.now (failure : Option Exception) (heartbeats : Nat) : TacticM Recorded :=
  return ⟨← getThe _, ← getThe _, ← getThe _, ← get, failure, heartbeats⟩

private def Recorded.restore (recorded : Recorded) : TacticM Unit := do
  modifyThe Core.State fun now =>
    if recorded.core.infoState.enabled == now.infoState.enabled then recorded.core
    else { recorded.core with infoState := now.infoState }
  modifyThe Meta.State fun _ => recorded.inMeta
  modifyThe Term.State fun _ => recorded.term
  set recorded.goals
  chargeHeartbeats recorded.heartbeats

/-- No tactic catches this. -/
private def stop : TacticM α := throw (.internal interruptExceptionId)

private def Records.outcome (records : Records) (step : Syntax) (has : String → Bool) :
    TacticM (Option Exception) := do
  let span := (spanOf? step).getD ⟨0, 0⟩
  let isFirst ← pure (has "replay" || has "record") <&&> records.seen.modifyGet fun seen =>
    (!seen.contains span, seen.insert span)
  if let (true, some recorded) := (isFirst && has "replay", (← records.steps.get)[span]?) then
    recorded.restore
    return recorded.failure
  let start ← IO.getNumHeartbeats
  let failure ← tryCatchRuntimeEx (evalTactic step *> pure none) fun error =>
    if error.isInterrupt then throw error else pure (some error)
  if isFirst && has "record" then
    let recorded ← Recorded.now failure ((← IO.getNumHeartbeats) - start)
    records.steps.modify (·.insert span recorded)
  return failure

/-- An error that is logged stays, whatever follows. So does one that an outermost step throws. -/
private def Records.step (records : Records) : Tactic := fun stx => do
  let has (mark : String) := (stx.getArgs.extract 1).any (·.getAtomVal == mark)
  let stopIfWrong : TacticM Unit := do
    if has "strict" && (← getThe Core.State).messages.hasErrors then stop
  if has "stop" then stop
  if has "outer" then stopIfWrong
  else if has "strict" && (← getThe Core.State).messages.hasErrors then throwAbortTactic
  let failure ← records.outcome stx[0] has
  if has "outer" && has "strict" then
    failure.forM logException
    stopIfWrong
  failure.forM throw

def Records.install (records : Records) (env : Environment) : Environment :=
  withTactic env stepKind records.step

end Hive
