import Hive.Meaning
import Hive.Screen

/-!
Everything that the gate checks. Its process has run no proof but those that it accepted.

* `patch`: a file with some of its holes filled.
* `verify`: a whole file from elsewhere, against its original. That is in `Files.lean`.
* `refute`: proofs that some goals are false.
-/
open Lean Elab Meta

namespace Hive

structure Policy where
  allowNative : Bool
  banned : Array String
  axioms : Array String
  deriving FromJson

/-- The text at `old` in the original became the text at `new`, which holds `proof`. -/
structure Patch where
  old : Span
  new : Span
  proof : String
  deriving FromJson, Inhabited

/-- A reason to reject. It blames the patches whose indices it lists, or no one in particular. -/
structure Fault where
  message : String
  patches : Array Nat := #[]
  /-- It is an error inside a proof, which no fuller reading of the original would excuse. -/
  certain : Bool := false
  /-- In a whole file: which check it failed, or the tag of Lean's error. -/
  cause : String := "error"
  /-- In a whole file, the command that it is about. -/
  offset : Option Nat := none
  deriving ToJson

/-- A `sorry` that a declaration rests on. `inherited`: it did before it was patched. -/
structure Dependency where
  holder : String
  module : String
  position : Option (Nat × Nat)
  imported : Bool
  inherited : Bool
  deriving ToJson

structure Finding where
  patches : Array Nat
  axioms : Array String
  dependencies : Array Dependency
  deriving ToJson

structure Ruling where
  faults : Array Fault := #[]
  findings : Array Finding := #[]
  deriving ToJson

abbrev GateM := StateRefT Ruling IO

def fault (message : String) (patches : Array Nat := #[]) (certain := false)
    (cause := "error") : GateM Unit :=
  modify fun ruling => { ruling with faults := ruling.faults.push { message, patches, certain, cause } }

/-- The constants that one command declares, with each `example` given a name. -/
structure Declared where
  base : Environment
  env : Environment
  names : Array Name
  examples : Array Name

def declaredBy (file : File) (step : Step) : IO Declared := do
  let isExample (node : Syntax) := node.isOfKind ``Parser.Command.example
  let mut env := step.after.env
  if (step.stx.find? isExample).isSome then
    let named ← step.stx.replaceM fun node => do
      unless isExample node do return none
      let name := mkIdent (.mkSimple s!"_example_{(node.getPos?.getD 0).byteIdx}")
      return some <| .node .none ``Parser.Command.definition #[.atom node[0].getHeadInfo "def",
        mkNode ``Parser.Command.declId #[name, mkNullNode], node[1], node[2], mkNullNode]
    env := (← runCommand file.input named step.before).1.env
  let before := localConstants step.before.env
  let names := (localConstants env).foldl (init := #[]) fun names name _ =>
    if before.contains name then names else names.push name
  let examples := names.filter fun name =>
    (lastPart name).startsWith "_example_" && !step.after.env.contains name
  return { base := step.before.env, env, names, examples }

def Declared.basis (declared : Declared) (memo : Bases) : IO Basis := do
  -- What a named `example` adds is not in the file's environment, so it stays out of the memo.
  let own ← if declared.examples.isEmpty then pure memo else IO.mkRef (← memo.get)
  inspectEnv declared.env <| declared.names.foldlM (init := {}) fun basis name =>
    return basis ++ (← basisOf own name)

def Declared.cited (declared : Declared) : Array Name :=
  (frontier declared.env declared.names fun name =>
    declared.names.contains name ||
      name.isInternalDetail && (localConstants declared.env).contains name).1.map citedAs

/-- Both versions of the file. -/
structure Pair where
  old : File
  new : File
  policy : Policy
  comparison : Comparison
  oldBases : Bases
  newBases : Bases

def Pair.make (old new : File) (policy : Policy) : IO Pair :=
  return ⟨old, new, policy, ⟨old.env, new.env, ← IO.mkRef {}⟩, ← IO.mkRef {}, ← IO.mkRef {}⟩

/-- Every declaration of the original is still there, and means what it did. -/
def Pair.checkStatements (pair : Pair) (blame : Name → Array Nat) : GateM Unit := do
  for (name, _) in localConstants pair.old.env do
    unless isDeclared pair.old.env name do continue
    let shown := (privateToUserName? name).getD name
    if !(localConstants pair.new.env).contains name then
      fault s!"`{shown}` is missing" (blame name) (cause := "statement")
    else unless ← pair.comparison.constants name name do
      fault s!"`{shown}` no longer means what it did" (blame name) (cause := "statement")

def sameExample (old new : Declared) (a b : Name) : IO Bool := do
  Comparison.constants ⟨old.env, new.env, ← IO.mkRef {}⟩ a b (stated := true)

/-- Each axiom is standard, allowed by the user, or one that the original declared or used. -/
def Pair.checkAxioms (pair : Pair) (declared : Declared) (basis : Basis)
    (inherited : Array Name) (patches : Array Nat) : GateM (Array String) := do
  let extra := basis.axioms.filter (!standardAxioms.contains ·)
  let originals := (localConstants pair.old.env).foldl (init := #[]) fun found name info =>
    if extra.isEmpty || !(info matches .axiomInfo _) then found else found.push name
  for name in extra do
    let own := (localConstants declared.env).contains name
    let statement := (declared.env.find? name).map (·.type)
    -- `native_decide` numbers its axioms, so they are known by what they say.
    let known ← originals.anyM fun original => do
      let (some old, some new) := (pair.old.env.find? original, statement) | return false
      let c : Comparison := ⟨pair.old.env, declared.env, ← IO.mkRef {}⟩
      c.terms (← IO.mkRef {}) (← inspectEnv c.old (eraseProofs old.type))
        (← inspectEnv c.new (eraseProofs new))
    let written := pair.new.steps.any fun step =>
      own && (step.stx.find? (·.isOfKind ``Parser.Command.axiom)).isSome &&
        step.after.env.contains name && !step.before.env.contains name
    let native := pair.policy.allowNative && (own && !written ||
      [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler].contains name)
    let allowed := !own && (inherited.contains name || pair.policy.axioms.contains (toString name))
    unless known || native || allowed do
      fault s!"it rests on the axiom `{name}`" patches (cause := "axiom")
  return extra.map toString

/-- The kernel checks the declarations again, with all of this file that they use. -/
def Pair.checkKernel (pair : Pair) (units : Array Declared) : GateM Unit := do
  let isLocal := (localConstants pair.new.env).contains
  try
    let mut roots := #[]
    for unit in units do
      if unit.examples.isEmpty then roots := roots ++ unit.names else
        let (outer, inner) := frontier unit.env unit.names unit.names.contains
        discard (replay unit.base inner)
        roots := roots ++ outer ++ unit.names.filter isLocal
    discard (replay pair.new.imported (frontier pair.new.env roots isLocal).2)
  catch error => fault s!"the kernel refuses it: {error}" (cause := "kernel")

/-- The offset in the original of an offset in the patched file, unless it is inside a patch. -/
private def originalOffset (patches : Array Patch) (offset : Nat) : Option Nat :=
  match patches.findRev? (·.new.start ≤ offset) with
  | none => some offset
  | some patch => if offset < patch.new.stop then none else patch.old.stop + (offset - patch.new.stop)

/-- Outside the patches, both files are the same tokens in the same commands. -/
private def sameTokens (patches : Array Patch) (old new : Step) : Bool :=
  let outside (step : Step) (side : Patch → Span) :=
    let spans := (patches.map side).filter fun s => s.start < step.span.stop && step.span.start < s.stop
    ((leaves step.stx).filterMap spanOf?).filter fun token => !spans.any (·.covers token)
  let moved := (outside new (·.new)).map fun token =>
    (originalOffset patches token.start).map fun start => ⟨start, start + token.stop - token.start⟩
  moved == (outside old (·.old)).map some

private def Pair.checkPatched (pair : Pair) (patches : Array Patch) (own : Array Nat)
    (old new : Step) : GateM Declared := do
  let (before, after) := (← declaredBy pair.old old, ← declaredBy pair.new new)
  if after.names.isEmpty then fault "there is no declaration around the hole to check" own
  unless before.examples.size == after.examples.size &&
      (← before.examples.allM fun a => after.examples.anyM (sameExample before after a ·)) do
    fault "the example no longer means what it did" own
  let (was, basis) := (← before.basis pair.oldBases, ← after.basis pair.newBases)
  let axioms ← pair.checkAxioms after basis was.axioms own
  let cited := before.cited
  for name in after.cited do
    if pair.policy.banned.contains (toString name) && !cited.contains name then
      fault s!"`{name}` is banned" own
  let mut dependencies := #[]
  for gap in basis.gaps do
    let mut place := gap.place
    if let (false, some (module, position)) := (gap.imported, gap.place) then
      match originalOffset patches (pair.new.offset position) with
      | some offset => place := some (module, pair.old.position offset)
      | none => fault "the proof uses `sorry`" own
    let inherited := was.gaps.any fun old => old.place == place &&
      (place.isSome || old.holder == gap.holder || before.examples.contains old.holder)
    unless place.isSome || gap.imported || inherited do
      fault s!"it rests on an error or a hidden `sorry` in `{citedAs gap.holder}`" own
    dependencies := dependencies.push {
      holder := toString (citedAs gap.holder), module := toString ((place.map (·.1)).getD .anonymous)
      position := place.map fun (_, p) => (p.line, p.column), imported := gap.imported, inherited }
  modify fun r => { r with findings := r.findings.push { patches := own, axioms, dependencies } }
  return after

/-- Whether the tokens in `span` are whole neighbouring nodes of a command. -/
private def isWholeNodes (stx : Syntax) (span : Span) : Bool :=
  let tokens := ((leaves stx).filterMap spanOf?).filter span.covers
  !tokens.isEmpty && (nodes stx).any fun node =>
    let children := node.getArgs.filterMap spanOf?
    children.any (·.start == tokens[0]!.start) && children.any (·.stop == tokens.back!.stop)

/-- A theorem, or Mathlib's `lemma`, with `sorry` for its tactic proof. Its statement is what it was. -/
private def statementOnly (stx : Syntax) : Syntax :=
  let (declaration, value) := (stx[1], stx[1][3])
  if ["theorem", "lemma"].contains declaration[0].getAtomVal && value.isOfKind ``Parser.Command.declValSimple
      && value[1].isOfKind ``Parser.Term.byTactic && !hasSites stx then
    let skipped := Syntax.node .none ``Parser.Term.sorry #[mkAtom "sorry"]
    stx.setArg 1 (declaration.setArg 3 (value.setArg 1 skipped))
  else stx

/--
The commands that either version shares with the start of the last accepted file are not run again,
nor is an original that the last pass read.
The rest of the patched file is elaborated in full. With `brief`, the original is not: past the
first hole it is needed only for its statements. That can reject a good proof, by hiding an error or an
axiom that was there before, so the caller asks again without `brief` unless a fault is `certain`.
-/
def checkPatches (frontend : Frontend) (source : Source) (text : String) (patches : Array Patch)
    (policy : Policy) (brief : Bool) : GateM Unit := do
  let isLate (stx : Syntax) := brief && (spanOf? stx).any (·.start > patches[0]!.old.start)
  let earlier := (← frontend.accepted.get).filter fun file =>
    file.source.path == source.path && file.source.module == source.module
  let known (text : String) := earlier.elim #[] (·.stepsStillValid text)
  let readBefore := (← frontend.original.get).filter fun (file, skippedAfter) =>
    brief && earlier.isSome && file.source.text == source.text && patches[0]!.old.start ≤ skippedAfter
  let old ← frontend.elaborate source {
    reuse := readBefore.elim (known source.text) (·.1.stepsStillValid source.text), inspect := fun _ => pure false
    standIn := fun stx => if isLate stx then statementOnly stx else stx }
  if old.steps.any fun step => isLate step.stx && !step.errors.isEmpty then
    return ← fault "the original has errors, so it must be elaborated in full"
  let indices := Array.range patches.size
  let inPatch (node : Syntax) := (spanOf? node).any fun span => patches.any (·.new.has span.start)
  let inspect (stx : Syntax) : IO Bool := do
    if let some reason := objectionIn? policy.allowNative stx (!inPatch ·) then
      throw (.userError reason)
    return false
  let (above, again) := (old.stepsBefore patches[0]!.old.start, known text)
  for step in again.extract above.size again.size do discard (inspect step.stx)
  let reuse := if again.size > above.size then again else above
  let new ← frontend.elaborate { source with text } { reuse, inspect }
  let pair ← Pair.make old new policy
  if old.steps.size != new.steps.size then return ← fault "the file's commands have changed"
  let mut units := #[]
  for before in old.steps, after in new.steps do
    let own := indices.filter fun i => before.span.covers patches[i]!.old
    unless after.span.stop ≤ (above.back?.elim 0 (·.span.stop)) || sameTokens patches before after do
      return ← fault "the text around the proof no longer parses as it did" own
    for i in own do
      -- A proof may use notation that is opened within its command, and then the tree decides.
      if let .error problem := parseTactics (parserContext before.before) patches[i]!.proof then
        unless isWholeNodes after.stx patches[i]!.new do fault problem.text #[i] (certain := true)
    let fresh := after.errors.filter fun error =>
      !before.errors.any (some ·.offset == originalOffset patches error.offset)
    for error in fresh do
      let inside := own.filter fun i => patches[i]!.new.has error.offset
      fault error.text (if inside.isEmpty then own else inside) (certain := !inside.isEmpty)
    if !own.isEmpty && fresh.isEmpty then
      units := units.push (own, ← pair.checkPatched patches own before after)
  unless (← get).faults.isEmpty do return
  pair.checkStatements fun name => (units.filter (·.2.names.contains name)).flatMap (·.1)
  pair.checkKernel (units.map (·.2))
  frontend.accepted.set new
  frontend.original.set (if brief then some (old, patches[0]!.old.start) else none)

/-- `proof` is to show that goal number `goal` of the hole at `offset` is false. -/
structure Refutation where
  offset : Nat
  goal : Nat
  proof : String
  deriving FromJson

private def checkRefutation (holes : Array Hole) (alarm : Alarm) (claim : Refutation) : IO Unit := do
  let some goal := (holes.find? (·.span.start == claim.offset)).bind (·.goals[claim.goal]?)
    | throw (.userError "there is no such goal")
  let negation ← goal.negation
  let type ← negation.inspect negation.mvar.getType
  let limits := {
    heartbeats := some 200000, milliseconds := 60000, allowNative := false, banned := #[]
    recursion := false }
  let success ← match ← negation.run alarm limits claim.proof with
    | .ok success => pure success
    | .error failure => throw (.userError (← failure.message.toString))
  let base := goal.moment.state.env
  let levelParams := (collectLevelParams (collectLevelParams {} type) success.proof).params.toList
  let info := ConstantInfo.thmInfo { name := `_refutation, levelParams, type, value := success.proof }
  let made := (frontier success.env (references info) (!base.contains ·)).2.push info
  discard (replay base made)
  let memo ← IO.mkRef {}
  let basis ← inspectEnv success.env <| (references info).foldlM (init := ({} : Basis))
    fun basis name => return basis ++ (← basisOf memo name)
  unless basis.gaps.isEmpty && !(references info).contains ``sorryAx &&
      basis.axioms.all standardAxioms.contains do
    throw (.userError "the refutation rests on a `sorry` or an axiom")

def checkRefutations (frontend : Frontend) (source : Source) (claims : Array Refutation) :
    GateM Unit := do
  let last := some (claims.foldl (max · ·.offset) 0)
  let holes ← (← frontend.elaborate source { last, inspect := fun stx => pure (hasSites stx) }).holes
  let alarm ← Alarm.start
  for claim in claims, i in [:claims.size] do
    try
      checkRefutation holes alarm claim
      modify fun r => { r with findings := r.findings.push ⟨#[i], #[], #[]⟩ }
    catch error => fault (toString error) #[i]

end Hive
