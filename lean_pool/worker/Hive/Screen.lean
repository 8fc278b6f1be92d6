import Hive.Holes

/-! Runs one candidate on one saved goal. Fast, and not trusted: the gate has the last word. -/
open Lean Elab Meta

namespace Hive

structure Limits where
  /-- In thousands, as in `maxHeartbeats`. Without a number, the file's own limit holds. -/
  heartbeats : Option Nat
  milliseconds : Nat
  allowNative : Bool
  banned : Array String
  /-- Whether the proof may cite the declaration that it is in. The gate checks termination. -/
  recursion : Bool
  deriving FromJson

/-- `tag` is what Lean's structured message says it is, or a reason of the screen's own. -/
structure Failure where
  tag : String
  message : MessageData
  offset : Nat := 0

structure Success where
  /-- The candidate as it should be written: no trailing comment, and no `?` tactic. -/
  text : String
  goals : Array Goal
  /-- The goals share a metavariable, so they cannot be solved one by one. -/
  entangled : Bool
  /-- The constants from outside the candidate that its proof term cites. -/
  cited : Array Name
  proof : Expr
  env : Environment
  warnings : Array Span := #[]
  /-- What its tactics warned of as they ran, which takes no linter. -/
  said : Array String := #[]

/-- By thread, the deadline of what it is running, and the token that interrupts that. -/
abbrev Alarm := IO.Ref (Std.HashMap UInt64 (Nat × IO.CancelToken))

/-- Heartbeats count allocations, so they miss a candidate that is slow in some other way. -/
def Alarm.start : IO Alarm := do
  let alarm : Alarm ← IO.mkRef {}
  discard <| IO.asTask (prio := .dedicated) do
    repeat
      IO.sleep 50
      for (_, deadline, token) in ← alarm.get do
        if (← IO.monoMsNow) > deadline then token.set
  return alarm

def Alarm.watch (alarm : Alarm) (milliseconds : Nat) (action : IO.CancelToken → IO α) : IO α := do
  let (thread, token, now) := (← IO.getTID, ← IO.CancelToken.new, ← IO.monoMsNow)
  alarm.modify (·.insert thread (now + milliseconds, token))
  try action token finally alarm.modify (·.erase thread)

def Alarm.interruptAll (alarm : Alarm) : IO Unit := do
  for (_, _, token) in ← alarm.get do token.set

def failureOf : Exception → Failure
  | exception@(.error ref message) =>
    ⟨if exception.isRuntime then "timeout" else tagOf message, message,
      ((spanOf? ref).map (·.start)).getD 0⟩
  | exception =>
    if exception.isInterrupt then ⟨"timeout", "ran out of time", 0⟩
    else ⟨"error", "the tactic failed", 0⟩

def Goal.parse (goal : Goal) (text : String) : Except Problem Syntax :=
  let context := goal.moment.context
  parseTactics ⟨goal.moment.state.env, context.options, context.currNamespace, context.openDecls⟩ text

/-- Checks the proof that tactics have made, and saves the goals that they `left`. -/
def Goal.finish (goal : Goal) (text : String) (limits : Limits) (sketch : Bool)
    (left : List MVarId) : TermElabM (Except Failure Success) := goal.mvar.withContext do
  -- A `let rec` stays a metavariable until its declaration ends. Its value is read in its place.
  let recursive := (← get).letRecsToLift
  let proof ← instantiateMVars (recursive.foldl (mkApp · ·.val) (.mvar goal.mvar))
  let env ← getEnv
  let (cited, made) := frontier env proof.getUsedConstants (!goal.moment.state.env.contains ·)
  if !sketch && cited.contains ``sorryAx then
    let given ← (← getLCtx).foldlM (init := #[← goal.mvar.getType]) fun given decl =>
      return given ++ #[decl.type] ++ (decl.value? (allowNondep := true)).toArray
    let given ← given.mapM instantiateMVars
    -- A function's induction principle repeats the `sorry`s of its definition.
    let isOwn (name : Name) := (env.getModuleIdxFor? name).isNone
    let defined := (frontier env (given.flatMap (·.getUsedConstants)) isOwn).2.flatMap expressions
    let known := (given ++ defined).flatMap sorryPlaces
    if ((#[proof] ++ made.flatMap expressions).flatMap sorryPlaces).any (!known.contains ·) then
      return .error ⟨"sorry", "the proof uses `sorry`", 0⟩
  if let some name := cited.find? fun name => limits.banned.contains (toString (citedAs name)) then
    return .error ⟨"forbidden", m!"`{citedAs name}` is banned", 0⟩
  if !limits.recursion && (← getLCtx).any fun decl => decl.isAuxDecl && proof.containsFVar decl.fvarId then
    return .error ⟨"forbidden", "it cites the theorem that is being proved", 0⟩
  if let some x := goal.moment.sectionVariables.find? proof.containsFVar then
    return .error ⟨"section_variable",
      m!"the proof needs the section variable `{← x.getUserName}`, which would become an argument of the definition", 0⟩
  let isSettled (mvar : MVarId) : MetaM Bool := do
    return goal.mctx.decls.contains mvar || recursive.any (·.mvarId == mvar) || (← mvar.isDelayedAssigned)
  if left.isEmpty && proof.hasExprMVar && !(← (← getMVars proof).allM (isSettled ·)) then
    return .error ⟨"unsolved_goals", "the proof still has a metavariable", 0⟩
  let entangled ← left.anyM fun mvar => mvar.withContext do
    let type ← instantiateMVars (← mvar.getType)
    return type.hasExprMVar || !(← isProp type) ||
      (← (← getLCtx).anyM fun decl => return (← instantiateMVars decl.type).hasExprMVar)
  let state := { ← getThe Core.State with cache := {}, messages := {}, infoState := {} }
  let mctx ← getMCtx
  -- The tactic may have emptied the cache, as `grind` does.
  let learned := (← getThe Meta.State).cache.synthInstance
  let instances := if left.isEmpty then {} else learned.foldl (·.insert · ·) goal.instances
  let goals := left.toArray.map fun mvar => { moment := { goal.moment with state }, mctx, mvar, instances }
  return .ok { text, goals, entangled, cited, proof, env }

/--
The texts that may stand for one with a `?` tactic, the best first. That tactic may have run on
several goals, and have had another suggestion for each.
-/
private def withSuggestions (bytes : ByteArray) (suggestions : Array (Span × String)) : List String :=
  suggestions[0]?.elim [] fun (place, first) =>
    let all := ((suggestions.filter (·.1 == place)).map (·.2)).toList.eraseDups
    let written := (place.read bytes).splitOn "?"
    let plain := written.head! ++ "?".intercalate written.tail
    let each := s!"(first | {" | ".intercalate (all.map (s!"({·})"))})"
    [first, plain, each].map fun put =>
      Span.read ⟨0, place.start⟩ bytes ++ put ++ Span.read ⟨place.stop, bytes.size⟩ bytes

/-- The syntax of some tactics, unless the screen refuses to run them. -/
def Goal.admissible (goal : Goal) (limits : Limits) (text : String) (sketch := false) :
    Except Failure (Syntax × Span) := do
  let stx ← (goal.parse text).mapError fun problem => ⟨"syntax", problem.text, problem.offset⟩
  if let some reason := objectionIn? limits.allowNative stx then throw ⟨"forbidden", reason, 0⟩
  if !sketch && hasSites stx then throw ⟨"sorry", "the proof uses `sorry`", 0⟩
  let some span := spanOf? stx | throw ⟨"syntax", "there is no tactic", 0⟩
  return (stx, span)

/-- Runs an action at a goal, within the limits. `stx` is the syntax of `text`. -/
def Goal.execute (goal : Goal) (alarm : Alarm) (limits : Limits) (text : String) (stx : Syntax)
    (withInfo : Bool) (action : TermElabM (Except Failure α)) :
    IO (Except Failure α × Core.Context × Core.State) := do
  let heartbeats := limits.heartbeats.getD (goal.moment.context.maxHeartbeats / 1000)
  -- A file map of its own, or `exact?` panics while it builds its suggestion.
  let context := { (goal.moment.withOptions (maxHeartbeats.set · heartbeats)).context with
    fileMap := .ofString text, ref := stx, currRecDepth := 0
    initHeartbeats := ← IO.getNumHeartbeats, maxHeartbeats := heartbeats * 1000 }
  let state ← IO.mkRef { goal.moment.state with infoState.enabled := withInfo }
  let inCore := (withSaveInfoContext action).run' { declName? := goal.moment.declaration, errToSorry := false }
    { levelNames := goal.moment.levelNames } |>.run' {} goal.metaState
  let outcome ← alarm.watch limits.milliseconds fun token =>
    (inCore { context with cancelTk? := token } state).toBaseIO
  let state ← state.get
  if let some error := state.messages.toArray.find? (·.severity matches .error) then
    return (.error ⟨tagOf error.data, error.data, (context.fileMap.ofPosition error.pos).byteIdx⟩, context, state)
  return ((outcome.mapError failureOf).bind id, context, state)

/-- The goals that are left. -/
def Goal.apply (goal : Goal) (tactic : Tactic.TacticM Unit) : TermElabM (List MVarId) :=
  Term.withSynthesize <| goal.mvar.withContext <| Tactic.run goal.mvar (Tactic.withoutRecover tactic)

/-- Runs tactics on a goal and the others beside it. What is left is the first goal, if there is one. -/
def Goal.advance (goal : Goal) (alarm : Alarm) (limits : Limits) (text : String) :
    IO (Except Failure (Option Goal)) := do
  let (stx, _) ← match goal.admissible limits text with
    | .ok parsed => pure parsed
    | .error failure => return .error failure
  let (outcome, _) ← goal.execute alarm limits text stx false do
    let left ← goal.apply (Tactic.setGoals (goal.mvar :: goal.others) *> Tactic.evalTactic stx)
    for other in goal.others do
      if let .error failure ← { goal with mvar := other }.finish text limits false [other] then
        return .error failure
    let finished ← goal.finish text limits false (if goal.others.isEmpty then left else left ++ [goal.mvar])
    return finished.map fun success => if left.isEmpty then none else
      success.goals[0]?.map ({ · with others := left.drop 1 })
  return outcome

/-- Runs tactics on a goal. With `sketch`, they may use `sorry`. `lint` fills in `warnings`. -/
partial def Goal.run (goal : Goal) (alarm : Alarm) (limits : Limits) (text : String)
    (sketch := false) (rewrites := 4) (lint := false) : IO (Except Failure Success) := do
  let (stx, span) ← match goal.admissible limits text sketch with
    | .ok parsed => pure parsed
    | .error failure => return .error failure
  let bytes := text.toUTF8
  let suggesting := suggests stx
  let (outcome, context, state) ← goal.execute alarm limits text stx (suggesting || lint) do
    goal.finish (Span.read ⟨0, span.stop⟩ bytes) limits sketch (← goal.apply (Tactic.evalTactic stx))
  match outcome with
  | .error failure => return .error failure
  | .ok success =>
    let said ← (state.messages.toArray.filter (·.severity matches .warning)).mapM (·.data.toString)
    let success := { success with said }
    if lint then return .ok { success with warnings := ← warningsIn stx context state }
    unless suggesting do return .ok success
    let others := withSuggestions bytes (suggestionsIn state.infoState.trees.toArray context.fileMap)
    if others.isEmpty then return .ok success
    if rewrites == 0 then return .error ⟨"forbidden", "its `?` tactics keep suggesting others", 0⟩
    for other in others do
      if let .ok better ← goal.run alarm limits other sketch (rewrites - 1) then
        if better.goals.size == success.goals.size then return .ok better
    return .ok success

end Hive
