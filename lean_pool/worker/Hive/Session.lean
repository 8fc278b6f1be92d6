import Hive.Arithmetic
import Hive.Declarations
import Hive.Pattern
import Hive.Precedents
import Hive.Salvage
import Hive.Suggest.Backward
import Hive.Suggest.Instances
import Hive.Suggest.Invariant
import Hive.Suggest.Lemmas
import Hive.Suggest.Notation
import Hive.Suggest.Rewrites
import Hive.Suggest.Witness
import Hive.Testing.Counterexample
import Hive.Trace
import Hive.Warm
import Hive.Words

/-! What the resident worker holds, and its answer to each request. -/
open Lean Meta

namespace Hive

structure Held where
  file : File
  holes : Array Hole
  neighbours : Thunk (Array Neighbour)
  imported : Imported
  paths : Paths
  bases : Bases
  synthesised : Synthesised

/-- A saved goal, and the hole that it comes from. -/
structure Saved where
  held : Held
  step : Nat
  goal : Goal

/-- A hole, and the tactics that have run there. -/
abbrev Path := String × List String

structure Session where
  frontend : Frontend
  alarm : Alarm
  files : IO.Ref (Std.HashMap String Held)
  states : IO.Ref (Array Saved)
  index : IO.Ref (Option Index)
  imported : Imported
  /-- The goals after some tactics at a hole: those that were reached lately, and those before. -/
  paths : IO.Ref (Std.HashMap Path (Option Goal) × Std.HashMap Path (Option Goal))

def Session.new (alarm : Alarm) : IO Session :=
  return ⟨← Frontend.new, alarm, ← IO.mkRef {}, ← IO.mkRef #[], ← IO.mkRef none,
    ⟨← IO.mkRef {}, ← IO.mkRef {}⟩, ← IO.mkRef ({}, {})⟩

def field [FromJson α] (request : Json) (name : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α name)

def Session.held (session : Session) (key : String) : IO Held := do
  (← session.files.get)[key]?.getDM (throw (.userError s!"the file {key} is not open"))

/-- `state` is a saved goal's number, or a file's key, a hole's number and its goal's number. -/
private def Session.saved (session : Session) (request : Json) : IO Saved := do
  if let .ok (number : Nat) := request.getObjValAs? Nat "state" then
    return ← (← session.states.get)[number]?.getDM (throw (.userError "there is no such state"))
  let (key, hole, goal) : String × Nat × Nat ← field request "state"
  let held ← session.held key
  let some saved := held.holes[hole]?.bind fun hole => hole.goals[goal]?.map (⟨held, hole.step, ·⟩)
    | throw (.userError "there is no such goal")
  return saved

private def Session.save (session : Session) (saved : Saved) : IO Nat :=
  session.states.modifyGet fun states => (states.size, states.push saved)

/-- Loads the index of a file's imports, making what the folder `cache` does not have yet. -/
def Session.loadIndex (session : Session) (request : Json) : IO Json := do
  let held ← session.held (← field request "key")
  session.index.set (← Index.load held.file.imported (← field (α := String) request "cache"))
  return .null

private def Saved.library (saved : Saved) (index : Index) : Library :=
  let { neighbours, imported, paths, bases, synthesised, .. } := saved.held
  { index, neighbours := neighbours.get.takeWhile (·.step < saved.step), step := saved.step
    imported, paths, bases, synthesised }

private def Goal.text (goal : Goal) : IO String := goal.inspect do
  return (← ppGoal goal.mvar).pretty 100

private def holeJson (file : File) (hole : Hole) : IO Json := do
  let position := file.position hole.span.start
  let command := (file.steps[hole.step]?.bind (spanOf? ·.stx)).getD hole.span
  return json% {
    line : $(position.line), column : $(position.column), word : $(hole.span.read file.bytes),
    kind : $(hole.kind), bare : $(hole.bare), alone : $(hole.alone), crowded : $(hole.crowded),
    declaration : $(hole.declaration), first_line : $((file.position command.start).line),
    last_line : $((file.position command.stop).line), goals : $(← hole.goals.mapM (·.text)),
    obstacle : $(hole.obstacle.map (·.1)), detail : $((hole.obstacle.map (·.2)).getD "") }

/--
With `base`, an open version of the file, the commands before the first difference are not run
again. With `last` too, it is a sketch written into that version, and ends at that offset's command.
-/
def Session.open (session : Session) (request : Json) : IO Json := do
  let source : Source ← field request "source"
  let base ← (← field (α := Option String) request "base").mapM session.held
  let last : Option Nat ← field request "last"
  let file ← session.frontend.elaborate source {
    reuse := base.elim #[] fun { file, .. } =>
      if last.isSome then file.stepsSharedWith source.text else file.stepsStillValid source.text
    last, keepsMessages := last.isSome || request.getObjValD "messages" == true
    inspect := fun stx => pure (hasSites stx) }
  let holes ← file.holes
  let held := { file, holes, neighbours := .mk fun _ => file.neighbours, imported := session.imported
                paths := ← IO.mkRef {}, bases := ← IO.mkRef {}, synthesised := ← IO.mkRef {} }
  session.files.modify (·.insert (← field request "key") held)
  let placed (position : Position) (text : String) :=
    json% { line : $(position.line), column : $(position.column), text : $text }
  let errors := file.steps.flatMap (·.errors) |>.map fun error => placed (file.position error.offset) error.text
  let notes ← (file.steps.flatMap (·.messages)).filterMapM fun message => do
    unless message.severity matches .information do return none
    return some (placed message.pos (← message.data.toString))
  let admissions := (file.steps.flatMap (·.admissions)).map fun offset =>
    ((file.position offset).line, (file.position offset).column)
  return json% { holes : $(← holes.mapM (holeJson file)), errors : $errors, notes : $notes,
    admissions : $admissions }

/-- The compiled files of everything imported from outside the toolchain. -/
def Session.imports (session : Session) (request : Json) : IO Json := do
  let modules := (← session.held (← field request "key")).file.imported.header.moduleNames
  let own := modules.filter fun module => ![`Init, `Std, `Lean, `Lake].contains module.getRoot
  return json% { files : $(← own.mapM fun module => toString <$> findOLean module) }

/-- What a proof cites that rests on a `sorry`, and that its goal does not mention. -/
private def Saved.restsOn (saved : Saved) (success : Success) : IO (Array String) :=
  inspectEnv saved.goal.moment.state.env do
    let given ← saved.goal.inspect do
      (← getLCtx).foldlM (init := #[← instantiateMVars (← saved.goal.mvar.getType)])
        fun types decl => return types.push (← instantiateMVars decl.type)
    let rests ← (success.cited.filter (· != ``sorryAx)).filterM fun name => do
      return (← restsOnGap saved.held.bases name) && !given.any (·.getUsedConstants.contains name)
    return rests.map (toString ∘ citedAs)

private def Session.outcome (session : Session) (saved : Saved) (text : String) (keep detailed : Bool) :
    Except Failure Success → IO (List (String × Json))
  | .error failure => do
    let place := (FileMap.ofString text).toPosition ⟨failure.offset⟩
    let message ← if detailed then failure.message.toString else pure ""
    return [("tag", failure.tag), ("message", message), ("line", place.line), ("column", place.column)]
  | .ok success => do
    let goals ← success.goals.mapM fun goal => do
      let shown ← if detailed then goal.text else pure ""
      let mut fields := [("text", toJson shown)]
      if keep then
        let number ← session.save { saved with goal }
        let (key, size) ← goal.inspect do
          return (← goalKey goal.mvar, (subterms (← instantiateMVars (← goal.mvar.getType))).size)
        fields := fields ++ [("state", toJson number), ("key", toJson key.toNat), ("size", toJson size)]
      return Json.mkObj fields
    return [("text", success.text), ("goals", toJson goals), ("entangled", success.entangled),
      ("warnings", toJson success.said),
      ("cited", toJson (if goals.isEmpty then success.cited.map (toString ∘ citedAs) else #[])),
      ("rests_on", toJson (← saved.restsOn success))]

/-- Sends one line for each candidate, so that the caller knows which one hung. -/
def Session.run (session : Session) (request : Json) (send : Json → IO Unit) : IO Json := do
  let saved ← session.saved request
  let limits : Limits ← field request "limits"
  let (keep, detailed, first) : Bool × Bool × Bool :=
    (← field request "keep", ← field request "detailed", ← field request "first")
  let deadline := (← IO.monoMsNow) + (← field request "milliseconds")
  for text in (← field request "tactics" : Array String) do
    if (← IO.monoMsNow) > deadline then break
    let start ← IO.getNumHeartbeats
    let result ← saved.goal.run session.alarm limits text
    let fields ← session.outcome saved text keep detailed result
    send (.mkObj (("heartbeats", toJson (((← IO.getNumHeartbeats) - start) / 1000)) :: fields))
    let clean := fields.lookup "rests_on" == some (.arr #[])
    if first && clean && result.toOption.any (·.goals.isEmpty) then break
  return .mkObj []

private def mostPaths := 2000

private def Session.remember (session : Session) (path : Path) (goal : Option Goal) : IO Unit :=
  session.paths.modify fun (latest, older) =>
    if latest.size < mostPaths then (latest.insert path goal, older) else ({(path, goal)}, latest)

/-- The goals after some tactics, the last one first. A path that is forgotten runs again. -/
private def Session.after (session : Session) (root : Goal) (hole : String) (limits : Limits) :
    List String → IO (Option Goal)
  | [] => pure root
  | path@(last :: before) => do
    let (latest, older) ← session.paths.get
    if let some goal := latest[(hole, path)]? <|> older[(hole, path)]? then return goal
    let some goal ← session.after root hole limits before | return none
    match ← goal.advance session.alarm limits last with
    | .error failure => throw (.userError s!"`{last}` no longer works: {← failure.message.toString}")
    | .ok next =>
      session.remember (hole, path) next
      return next

/-- Runs each tactic on all the goals after `path`, and sends one line for each. -/
def Session.advance (session : Session) (request : Json) (send : Json → IO Unit) : IO Json := do
  let (limits, hole) := (← field request "limits", (request.getObjValD "state").compress)
  let path := (← field (α := List String) request "path").reverse
  let some goal ← session.after (← session.saved request).goal hole limits path
    | throw (.userError "there are no goals")
  for text in (← field request "tactics" : Array String) do
    match ← goal.advance session.alarm limits text with
    | .error failure => send (json% { tag : $(failure.tag), message : $(← failure.message.toString) })
    | .ok next =>
      session.remember (hole, text :: path) next
      let goals := next.elim [] fun goal => (goal.mvar :: goal.others).map ({ goal with mvar := · })
      send (json% { goals : $(← goals.mapM (·.text)) })
  return .mkObj []

/-- Goals are saved only for the steps that ran once. Messages are worded only if it `goesOn`. -/
private def Session.trace (session : Session) (saved : Saved) (request : Json) : IO Json := do
  let (goesOn, start) := (← field request "goesOn", ← IO.getNumHeartbeats)
  let trace ← saved.goal.trace session.alarm (← field request "limits") (← field request "text")
    (← field request "closing") goesOn
  let steps ← trace.steps.toArray.mapM fun (span, run) => do
    let save (goal : Option Goal) := (goal.filter fun _ => run.runs == 1).mapM fun goal => do
      return (← session.save { saved with goal }, goal.others.length + 1)
    return json% {
      start : $(span.start), stop : $(span.stop), heartbeats : $(run.heartbeats / 1000), acted : $(run.acted),
      unused : $(run.unused), before : $(← save run.before), after : $(← save run.after) }
  let failures ← trace.failures.mapM fun (failure, leavesGoals) => do
    let message ← if goesOn || failure.tag == "syntax" then failure.message.toString else pure ""
    return json% { tag : $(failure.tag), message : $message, offset : $(failure.offset), leavesGoals : $leavesGoals }
  return json% {
    steps : $steps, failures : $failures, restsOn : $((← trace.success.mapM saved.restsOn).getD #[]),
    heartbeats : $(((← IO.getNumHeartbeats) - start) / 1000) }

/-- The holders of the `sorry`s behind these names, and behind all that still works of a proof. -/
private def Session.holesBehind (session : Session) (saved : Saved) (request : Json) : IO (Array String) := do
  let (goal, limits) := (saved.goal, ← field request "limits")
  let working ← (← goal.salvage session.alarm limits (← field request "text")).mapM
    (goal.run session.alarm limits · (sketch := true))
  let cited := ((working.bind (·.toOption)).map (·.cited)).getD #[]
  let words : Array String ← field request "names"
  let named ← goal.inspect <| words.flatMapM fun word =>
    return ((← resolveGlobalName word.toName).map (·.1)).toArray
  let memo ← IO.mkRef (← saved.held.bases.get)
  inspectEnv goal.moment.state.env <| (cited ++ named).flatMapM fun name => do
    unless (← getEnv).contains name do return #[]
    return (← basisOf memo name).gaps.map (toString <| citedAs ·.holder)

/-- With the heartbeats that it took. It finds nothing if it needs more than the request gives it. -/
private def Session.counted [ToJson α] (session : Session) (goal : Goal) (request : Json)
    (action : MetaM (Array α)) : IO Json := do
  let (start, most) := (← IO.getNumHeartbeats, 1000 * (← field request "heartbeats"))
  let found ← session.alarm.watch (← field request "milliseconds") fun token =>
    goal.inspect <| withTheReader Core.Context
      ({ · with cancelTk? := token, initHeartbeats := start, maxHeartbeats := most }) <|
      tryCatchRuntimeEx action fun error => if error.isRuntime then pure #[] else throw error
  return json% { found : $found, heartbeats : $(((← IO.getNumHeartbeats) - start) / 1000) }

/-- Answers a question about one goal. -/
def Session.ask (session : Session) (op : String) (request : Json) : IO Json := do
  let saved ← session.saved request
  let (goal, file) := (saved.goal, saved.held.file)
  let declaration := goal.moment.declaration
  match op with
  | "key" => toJson <$> UInt64.toNat <$> goal.inspect (goalKey goal.mvar)
  | "warm" =>
    let goal ← session.alarm.watch (← field request "milliseconds") (goal.warmed (← field request "tactics"))
    toJson <$> session.save { saved with goal }
  | "parses" => return toJson ((← field request "tactics" : Array String).filter (goal.parse · |>.isOk))
  | "definitions" => toJson <$> goal.inspect (definitionTexts file goal.mvar)
  | "declaration" => toJson <$> goal.inspect (declarationNamed (← field (α := String) request "name").toName)
  | "existing" =>
    return toJson ((← field request "names" : Array String).filter (goal.moment.state.env.contains ·.toName))
  | "relatives" => toJson <$> goal.inspect (relatives (← field (α := String) request "name").toName)
  | "arithmetic" => toJson <$> goal.inspect (arithmetic goal.mvar)
  | "instances" =>
    session.counted goal request (instances (← field request "lemmas") (← field request "tactics") goal.mvar)
  | "plainfacts" => toJson <$> goal.inspect (describe (saved.library {}) goal.mvar)
  | "isfalse" => toJson <$> goal.inspect (isFalse goal.mvar)
  | "salvage" =>
    toJson <$> goal.salvage session.alarm (← field request "limits") (← field request "text")
  | "trace" => session.trace saved request
  | "measure" =>
    let some step := file.steps[saved.step]? | throw (.userError "there is no such command")
    toJson <$> file.measure step (← field request "text") (← field request "lint")
  | "holesbehind" => toJson <$> session.holesBehind saved request
  | "warnings" =>
    let outcome ← goal.run session.alarm (← field request "limits") (← field request "text") (lint := true)
    return toJson (outcome.toOption.elim #[] (·.warnings))
  | "counterexample" =>
    let .ok negation ← goal.negation.toBaseIO | return .null
    let limits ← field request "limits"
    toJson <$> (← negation.inspect (counterexamples negation.mvar)).findM? fun found =>
      return (← negation.run session.alarm limits found.proof).toOption.any (·.goals.isEmpty)
  | _ =>
    let library := saved.library (← (← session.index.get).getDM (throw (.userError "the index is not loaded")))
    match op with
    | "facts" => toJson <$> goal.inspect (describe library goal.mvar)
    | "suggest" =>
      let method ← match ← field request "method" with
        | "invariants" => invariants <$> field request "hidden"
        | "compose" => compose <$> field request "lemmas"
        | "rewrites" => rewrites <$> field request "lemmas"
        | "lemmas" => pure lemmas
        | "witnesses" => pure witnesses
        | "notation" => pure withoutNotation
        | _ => pure (chain library)
      session.counted goal request (method goal.mvar)
    | "find" =>
      toJson <$> goal.inspect (library.find (← field request "query") (← field request "spelt") (← field request "count"))
    | "matching" =>
      toJson <$> goal.inspect (library.matching (← field request "query") (← field request "count"))
    | "precedents" =>
      toJson <$> goal.inspect (library.precedents file goal.mvar declaration (← field request "count"))
    | "evidence" => toJson <$> goal.inspect (library.evidence goal.mvar declaration (← field request "count"))
    | "lemmas" =>
      toJson <$> goal.inspect (library.described goal.mvar (← field request "names") (← field request "detailed"))
    | _ => throw (.userError s!"unknown request: {op}")

end Hive
