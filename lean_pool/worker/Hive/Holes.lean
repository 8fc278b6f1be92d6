import Hive.Trust

/-! Finds a file's holes in its syntax, and their goals in its info trees. -/
open Lean Elab Meta

namespace Hive

/-- One goal, with all that is needed to run tactics on it again and again. -/
structure Goal where
  moment : Moment
  mctx : MetavarContext
  mvar : MVarId
  /-- The answers of instance search that its tactics start with. See `Goal.warmed`. -/
  instances : SynthInstanceCache := {}
  /-- Before a step of a proof, the other goals that are open there. Only `Goal.trace` sees them. -/
  others : List MVarId := []

def Goal.metaState (goal : Goal) : Meta.State := { mctx := goal.mctx, cache.synthInstance := goal.instances }

def Goal.inspect (goal : Goal) (action : MetaM α) : IO α :=
  Prod.fst <$> ((goal.mvar.withContext action).run' {} goal.metaState).toIO
    { goal.moment.context with maxHeartbeats := 200000000, currRecDepth := 0 } goal.moment.state

/-- Where a `sorry` stands in the syntax. -/
structure Site where
  span : Span
  /-- `term`, `tactic`, `conv` or `other`. -/
  kind : String
  /-- A `by` block needs no brackets here, or a tactic block may take several steps. -/
  bare : Bool := false
  /-- It is the only tactic of its block. -/
  alone : Bool := false

private def holeWords : List String := ["sorry", "admit", "stop"]

private def takesBareBy : List Name := [
  ``Parser.Command.declValSimple, ``Parser.Term.anonymousCtor, ``Parser.Term.paren,
  ``Parser.Term.matchAlt, ``Parser.Term.letIdDecl, ``Parser.Term.letPatDecl,
  ``Parser.Term.structInstFieldDef, ``Parser.Term.fromTerm, ``Parser.Term.typeAscription,
  ``calcStep, ``calcFirstStep, ``Parser.Tactic.exact, ``Parser.Term.basicFun]

private def onlyDefinesSyntax (stx : Syntax) : Bool :=
  stx.isQuot || stx.isOfKind ``Parser.Command.notation || stx.isOfKind ``Parser.Command.mixfix

/-- `parent` is the nearest enclosing node with a kind of its own. -/
partial def sites (stx : Syntax) (parent : Syntax := .missing) (found : Array Site := #[]) :
    Array Site := Id.run do
  if onlyDefinesSyntax stx then return found
  if stx.isOfKind choiceKind then return sites stx[0] parent found
  let mut found := found
  if holeWords.contains stx[0].getAtomVal then
    if let some span := spanOf? stx[0] then
      let inBlock := parent.isOfKind ``Parser.Tactic.tacticSeq1Indented
      found := found.push <|
        if stx.isOfKind ``Parser.Term.sorry then
          { span, kind := "term", bare := takesBareBy.contains parent.getKind }
        else if stx.isOfKind ``Parser.Tactic.tacticSorry || stx.isOfKind ``Parser.Tactic.tacticAdmit
        then { span, kind := "tactic", bare := inBlock, alone := inBlock && parent[0].getNumArgs == 1 }
        else if (`Lean.Parser.Tactic.Conv).isPrefixOf parent.getKind then { span, kind := "conv" }
        else { span, kind := "other" }
  let parent := if stx.isOfKind nullKind then parent else stx
  return stx.getArgs.foldl (fun found child => sites child parent found) found

def hasSites (stx : Syntax) : Bool := !(sites stx).isEmpty

structure Hole extends Site where
  step : Nat
  declaration : String
  goals : Array Goal
  /-- Other goals are open beside its own. -/
  crowded : Bool
  /-- Why it is not a target: a kind, and a message. -/
  obstacle : Option (String × String)

/-- Equal for goals that the same tactics would close. -/
def goalKey (mvar : MVarId) : MetaM UInt64 := mvar.withContext do
  let mut key : UInt64 := 7
  let mut seen := #[]
  for decl in ← getLCtx do
    if decl.isImplementationDetail then continue
    key := mixHash key (hash ((← instantiateMVars decl.type).abstract seen))
    key := mixHash key (if decl.userName.hasMacroScopes then 0 else hash decl.userName)
    if let some value := decl.value? then key := mixHash key (hash (value.abstract seen))
    seen := seen.push decl.toExpr
  return mixHash key (hash ((← instantiateMVars (← mvar.getType)).cleanupAnnotations.abstract seen))

private structure Sighting where
  context : ContextInfo
  info : Info

private def sightings (step : Step) : Std.HashMap Nat (Array Sighting) :=
  step.trees.foldl (init := {}) fun found tree => tree.foldInfo (init := found)
    fun context info found =>
      match info, info.stx[0].getHeadInfo with
      | .ofTacticInfo _, .original _ start .. | .ofTermInfo _, .original _ start .. =>
        if !holeWords.contains info.stx[0].getAtomVal then found
        else found.insert start.byteIdx ((found.getD start.byteIdx #[]).push ⟨context, info⟩)
      | _, _ => found

private def Sighting.goal? (seen : Sighting) (moment : Moment) : IO (Option (Goal × Bool)) := do
  let state := { moment.state with
    ngen := { namePrefix := `_hive }, nextMacroScope := moment.state.nextMacroScope + 100000 }
  let moment := { moment with state }.withOptions (Elab.async.set · false)
  match seen.info with
  | .ofTacticInfo info =>
    return info.goalsBefore.head?.map fun mvar =>
      ({ moment, mctx := info.mctxBefore, mvar : Goal }, info.goalsBefore.length > 1)
  | .ofTermInfo info =>
    seen.context.runMetaM info.lctx <| withLocalInstances (info.lctx.foldr (· :: ·) []) do
    let type ← instantiateMVars (← info.expectedType?.getDM (inferType info.expr))
    let type := type.consumeTypeAnnotations
    let mvar := (← mkFreshExprSyntheticOpaqueMVar type).mvarId!
    -- A goal that was settled late can mention a constant made after the `sorry` was met.
    let known := type.getUsedConstants.all moment.state.env.contains
    let env := if known then moment.state.env else seen.context.env
    -- In a `module`, the `by` that replaces the `sorry` sees what is private too.
    return some (⟨{ moment with state.env := env.setExporting false }, ← getMCtx, mvar, {}, []⟩, false)
  | _ => return none

private def Goal.obstacle? (goal : Goal) (whole : Bool) : IO (Option String) := goal.inspect do
  let type ← instantiateMVars (← goal.mvar.getType)
  if type.hasSyntheticSorry then return "broken"
  unless ← isProp type do return "data_hole"
  if whole && type.cleanupAnnotations.getForallBody.cleanupAnnotations.isTrue then
    return "true_placeholder_goal"
  return none

/-- Whether a declaration's stated conclusion is `True`. A step of a proof may well be. -/
private def statesTrue (stx : Syntax) : Bool :=
  let signature := (nodes stx).find? fun node =>
    node.isOfKind ``Parser.Command.declSig || node.isOfKind ``Parser.Command.optDeclSig
  signature.any fun signature =>
    match ((leaves signature[1]).filter (!["(", ")"].contains ·.getAtomVal)).toList.reverse with
    | last :: before :: _ => last.getId == ``True && [":", ",", "→", "->"].contains before.getAtomVal
    | _ => false

def declaredName (step : Step) : String :=
  match (nodes step.stx).find? (·.isOfKind ``Parser.Command.declId) with
  | some id => toString (step.before.scopes.head!.currNamespace ++ id[0].getId)
  | none => "example"

private def unreachable (file : File) (step : Step) : String × String :=
  match step.errors[0]? with
  | some error => ("unreachable", s!"line {(file.position error.offset).line}: {error.text}")
  | none => ("unreachable", "Lean never runs this `sorry`, so it has no goal")

/-- A definition takes the section's variables that its body uses, so a proof in it must use no other. -/
private def Goal.untaken (goal : Goal) (step : Step) : Array FVarId :=
  match step.after.env.find? goal.moment.declaration, goal.mctx.findDecl? goal.mvar with
  | some info, some { lctx, .. } => goal.moment.sectionVariables.filter fun x =>
    (lctx.find? x).any (!info.type.getForallBinderNames.contains ·.userName)
  | _, _ => #[]

private def holeAt (file : File) (index : Nat) (step : Step) (seen : Array Sighting) (site : Site) :
    IO Hole := do
  let mut hole : Hole := { site with
    step := index, declaration := declaredName step, goals := #[], crowded := false
    obstacle := unreachable file step }
  if site.kind == "other" then
    let word := site.span.read file.bytes
    return { hole with obstacle := ("unreachable", s!"a tactic proof cannot replace this `{word}`") }
  let some moment := step.moments[site.span.start]? | return hole
  let name := (privateToUserName? moment.declaration).getD moment.declaration
  unless name.isAnonymous || lastPart name == "_example" do
    hole := { hole with declaration := toString name.eraseMacroScopes }
  let mut keys := #[]
  for sighting in seen do
    let some (goal, crowded) ← sighting.goal? moment | continue
    let goal := { goal with moment.sectionVariables := goal.untaken step }
    hole := { hole with crowded := hole.crowded || crowded }
    let key ← goal.inspect (goalKey goal.mvar)
    unless keys.contains key do
      (keys, hole) := (keys.push key, { hole with goals := hole.goals.push goal })
  if hole.goals.isEmpty then return hole
  match ← hole.goals.findSomeM? (·.obstacle? (statesTrue step.stx)) with
  | some "broken" => return hole
  | obstacle => return { hole with obstacle := obstacle.map (·, "") }

/-- The holes of a file, in order. Its commands must have kept their info trees. -/
def File.holes (file : File) : IO (Array Hole) := do
  let mut holes := #[]
  for h : index in [:file.steps.size] do
    let step := file.steps[index]
    let mut found := sites step.stx
    if step.garbled then
      for token in file.tokens step do
        let some span := spanOf? token | continue
        if holeWords.contains token.getAtomVal && !found.any (·.span == span) then
          found := found.push { span, kind := "term" }
    let seen := if found.isEmpty then {} else sightings step
    for site in found.qsort (·.span.start < ·.span.start) do
      if holes.back?.all (·.span.start < site.span.start) then
        -- What the parser skipped after an error belongs to the command that had the error.
        let skipped := step.garbled && index > 0 && (spanOf? step.stx).all (site.span.start < ·.start)
        let owner := if skipped then file.steps[index - 1]?.getD step else step
        holes := holes.push (← holeAt file index owner (seen.getD site.span.start #[]) site)
  return holes

/-- The goal `¬ ∀ context, goal`, in an empty context. -/
def Goal.negation (goal : Goal) : IO Goal := goal.inspect do
  let context := (← getLCtx).foldl (init := #[]) fun found decl =>
    if decl.isImplementationDetail then found else found.push decl.toExpr
  let claim ← instantiateMVars (← mkForallFVars context (← goal.mvar.getType))
  if claim.hasMVar || claim.hasFVar then throwError "the goal is not settled"
  let negated ← withLCtx {} #[] (mkFreshExprSyntheticOpaqueMVar (mkNot claim))
  return { goal with
    mvar := negated.mvarId!, mctx := ← getMCtx, moment.state.ngen := ← getNGen }

end Hive
