import Hive.Gate
import Hive.Prefix

/-! The gate's checks on a whole file from elsewhere, and all that Lean says of that file. -/
open Lean Elab Meta

namespace Hive

/-- Whether `name` is a definition whose `sorry`s all stand for values. -/
private def holdsOnlyValues (env : Environment) (name : Name) : IO Bool := inspectEnv env do
  let info ← getConstInfo name
  if ← isProp info.type then return false
  let found ← IO.mkRef false
  for term in expressions info do
    Meta.forEachExpr' term fun e => do
      if e.isSorry && (e.isSyntheticSorry || (← isProof e)) then found.set true
      return !e.isSorry
  return !(← found.get)

/-- Aesop runs a rule that is a program, whether or not its `tactic` builder is named. -/
private def refusePrograms (before after : Environment) : IO Unit := do
  unless (after.getModuleIdx? `Aesop.RuleTac.Tactic).isSome do return
  inspectEnv after <| withTransparency .all do
    let result (type : Expr) := forallTelescopeReducing type fun _ e => return (← whnf e).getAppFn.constName?
    let effects ← result (mkApp (mkConst ``IO) (mkConst ``Unit))
    for (name, info) in localConstants after do
      if !(localConstants before).contains name && (← result info.type) == effects then
        throwError "`{citedAs name}` is a program, which Aesop could run"

/-- A text, and how it is to be checked. -/
structure Candidate where
  text : String
  policy : Policy
  /-- Nothing runs after the first error, and no linter does. -/
  firstError : Bool
  /-- For `share`: only the steps before this offset run. -/
  cut : Option Nat
  deriving FromJson

/-- What a process has run that a candidate may start with. -/
structure Start where
  frontend : Frontend
  records : Records
  original : File
  /-- A text, and the offset up to which it has run. -/
  shared : Option (File × Nat)

private def spelling (stx : Syntax) := (leaves stx).map fun leaf => (leaf.getId, leaf.getAtomVal)

private def isExcused (original : File) (step : Step) : Bool := original.steps.any fun old =>
  !old.errors.isEmpty && !hasSites old.stx && spelling old.stx == spelling step.stx

/-- Throws at a command that may not run, whose offset is then in `reached`, after those in `done`. -/
private def Start.read (start : Start) (candidate : Candidate) (done : IO.Ref (Array Step))
    (reached : IO.Ref Nat) : IO File := do
  let (old, { text, policy, firstError, cut }) := (start.original, candidate)
  let written := old.steps.map (spelling ·.stx)
  let suspects := old.steps.flatMap fun step =>
    ((nodes step.stx).filter fun node => (objection? false node).isSome).map spelling
  let (earlier, ran) := start.shared.getD (old, if firstError then old.bytes.size else 0)
  let same := min ran (firstDifference earlier.bytes text.toUTF8)
  let recorded ← start.records.steps.get
  let course : Course := { recorded := fun span => span.stop ≤ same && recorded.contains span, cut, firstError }
  let isPastCut (stx : Syntax) := cut.any fun cut => (spanOf? stx).all (cut < ·.stop)
  start.records.seen.set {}
  if firstError && !old.steps.any (warningAsError.get ·.after.scopes.head!.opts) &&
      !(text.splitOn "linter").length > 1 then dropLinters
  start.frontend.elaborate { old.source with text } {
    keepsMessages := true
    inspect := fun stx => do
      reached.set ((spanOf? stx).elim 0 (·.start))
      -- What the original's author wrote is theirs to trust; a lone keyword is not.
      let trusted (node : Syntax) := (spelling node).size > 1 && suspects.contains (spelling node)
        && (node.isOfKind ``Parser.Command.set_option || node.isOfKind ``Parser.Term.attrInstance)
      unless written.contains (spelling stx) do
        if let some reason := objectionIn? policy.allowNative stx trusted then
          throw (.userError reason)
      return !firstError || hasSites stx
    known := fun index stx => earlier.steps[index]?.filter fun step =>
      !step.garbled && spanOf? step.stx == spanOf? stx && (spanOf? stx).any (·.stop ≤ same)
    standIn := fun stx =>
      if isPastCut stx then (course.command? stx).getD mkNullNode
      else if firstError && stx.hasMissing && !written.contains (spelling stx) then mkNullNode
      else if firstError || !recorded.isEmpty then ({ course with cut := none }.command? stx).getD stx
      else stx
    review := fun stx before after =>
      -- The only programs of a `notation3` are the printers that Mathlib writes for it.
      unless written.contains (spelling stx) || stx.isOfKind `Mathlib.Notation3.notation3 do
        refusePrograms before after
    goesOnAfter := fun step => do
      done.modify (·.push step)
      return !isPastCut step.stx && (!firstError || step.errors.isEmpty || isExcused old step) }

/-- Runs what some candidates start with. If it may not run, each of them will be told so. -/
def Start.share (start : Start) (candidate : Candidate) : IO (Option (File × Nat)) := do
  let .ok file ← (start.read candidate (← IO.mkRef #[]) (← IO.mkRef 0)).toBaseIO | return start.shared
  return some (file, candidate.cut.getD 0)

/-- The tag of a command's first error. -/
private def Step.cause (step : Step) : String :=
  if step.garbled then "syntax"
  else (step.messages.find? (·.severity matches .error)).elim "error" (tagOf ·.data)

private def about (offset : Nat) (check : GateM α) : GateM α := do
  let before := (← get).faults.size
  let result ← check
  modify fun ruling => { ruling with faults := ruling.faults.mapIdx fun i fault =>
    if i < before then fault else { fault with offset := fault.offset <|> some offset } }
  return result

private def Step.start (step : Step) : Nat := ((spanOf? step.stx).getD step.span).start

private def checkFile (old new : File) (policy : Policy) (firstError : Bool) : GateM Unit := do
  let pair ← Pair.make old new policy
  unless unsafe ptrEq old.imported.const2ModIdx new.imported.const2ModIdx do
    for module in old.env.header.moduleNames do
      unless (new.env.getModuleIdx? module).isSome do
        return ← fault s!"it no longer imports {module}" (cause := "statement")
  for step in new.steps.filter fun step => !step.errors.isEmpty && !isExcused old step do
    for error in if firstError then step.errors.extract 0 1 else step.errors do
      fault s!"line {(new.position error.offset).line}: {error.text}" (cause := step.cause)
  unless (← get).faults.isEmpty do return
  pair.checkStatements fun _ => #[]
  let (olds, news) := (← old.steps.mapM (declaredBy old ·), ← new.steps.mapM (declaredBy new ·))
  let mut unmatched := olds.flatMap fun unit => unit.examples.map (unit, ·)
  let mut axioms := #[]
  for unit in news, step in new.steps do
    let mut twins := olds.filter fun o => o.names.any fun n => isDeclared old.env n && unit.names.contains n
    for name in unit.examples do
      if let some i ← unmatched.findIdxM? fun (o, a) => sameExample o unit a name then
        twins := twins ++ (unmatched[i]?.map (·.1)).toArray
        unmatched := unmatched.eraseIdxIfInBounds i
    let was ← twins.foldlM (init := ({} : Basis)) fun b twin => return b ++ (← twin.basis pair.oldBases)
    let basis ← unit.basis pair.newBases
    let used ← about step.start (pair.checkAxioms unit basis was.axioms #[])
    axioms := axioms ++ used.filter (!axioms.contains ·)
    let line := (new.position step.start).line
    for gap in basis.gaps do
      let open_ := was.gaps.any (·.holder == gap.holder) ||
        twins.isEmpty && !unit.names.contains gap.holder
      unless open_ && (gap.imported || (← holdsOnlyValues unit.env gap.holder)) do
        about step.start <| fault s!"line {line}: `{declaredName step}` rests on a `sorry` or an error" (cause := "sorry")
        break
    for name in unit.cited do
      if policy.banned.contains (toString name) && !twins.any (·.cited.contains name) then
        about step.start <| fault s!"`{name}` is banned" (cause := "forbidden")
  unless unmatched.isEmpty do
    fault "an example is missing, or no longer means what it did" (cause := "statement")
  if (← get).faults.isEmpty then pair.checkKernel news
  modify fun r => { r with findings := #[{ patches := #[], axioms, dependencies := #[] }] }

private def messageJson (message : Message) : IO Json := do
  let severity := match message.severity with
    | .error => "error" | .warning => "warning" | .information => "info"
  return .mkObj [("severity", severity), ("pos", toJson message.pos), ("endPos", toJson message.endPos),
    ("data", ← message.data.toString)]

private def sorryJson (file : File) (hole : Hole) : IO (Array Json) := hole.goals.mapM fun goal => do
  let text ← goal.inspect do return (← ppGoal goal.mvar).pretty
  let place (offset : Nat) := toJson (file.position offset)
  return .mkObj [("pos", place hole.span.start), ("endPos", place hole.span.stop), ("goal", text)]

/-- The gate's ruling. With `detailed`, Lean's messages and the file's `sorry`s too. -/
def Start.verify (start : Start) (candidate : Candidate) (detailed : Bool) : IO Json := do
  let (done, reached, old) := (← IO.mkRef #[], ← IO.mkRef 0, start.original)
  let check : GateM (Option File) := do
    let loaded ← (start.frontend.loadImports { old.source with text := candidate.text }).toBaseIO
    if let .error error := loaded then
      fault (toString error) (cause := "statement")
      return none
    match ← (start.read candidate done reached).toBaseIO with
    | .error error =>
      about (← reached.get) (fault (toString error) (cause := "forbidden"))
      return none
    | .ok new =>
      let last := (new.steps.findRev? (!Parser.isTerminalCommand ·.stx)).elim 0 (·.start)
      about last (checkFile old new candidate.policy candidate.firstError)
      return new
  let (new, ruling) ← check.run {}
  unless detailed do return toJson ruling
  let mut messages := ((← done.get).flatMap (·.messages)).filter (!·.isSilent)
  if let (true, some first) := (candidate.firstError, messages.findIdx? (·.severity matches .error)) then
    messages := messages.extract 0 (first + 1)
  let sorries ← new.toArray.flatMapM fun file => do (← file.holes).flatMapM (sorryJson file)
  let map := FileMap.ofString candidate.text
  let places := ruling.faults.map fun fault => map.toPosition ⟨fault.offset.getD 0⟩
  return (toJson ruling).mergeObj <| .mkObj
    [("messages", toJson (← messages.mapM messageJson)), ("sorries", toJson sorries), ("places", toJson places)]

end Hive
