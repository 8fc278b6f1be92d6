import Hive.Index

/-!
Finds the lemmas that may help at a goal, with the evidence for each: the rare symbols that they
share with it, their names, and whether a discrimination tree matches one of their sides in it.
`search/sources/ranker.py` ranks them.
-/
open Lean Meta

namespace Hive

structure Premise where
  name : String
  type : String := ""
  doc : String := ""
  score : Float := 0
  isSimp : Bool := false
  restsOnSorry : Bool := false
  deriving ToJson

/-- Which part of a lemma a path in the tree stands for. -/
inductive Part | left | right | whole
  deriving BEq

/-- A part of a lemma that can be matched in a goal. -/
structure Side where
  part : Part
  path : Array DiscrTree.Key
  /-- Matching it gives a value to each variable of the lemma. -/
  determines : Bool

abbrev Paths := IO.Ref (PersistentHashMap Name (Array Side))

structure Library where
  index : Index
  /-- The file's own theorems above the hole. -/
  neighbours : Array Neighbour
  step : Nat
  paths : Paths
  bases : Bases

private def pathsOf (library : Library) (name : Name) : MetaM (Array Side) := do
  if let some known := (← library.paths.get).find? name then return known
  let paths ← withNewMCtxDepth <| withReducible do
    let (arguments, infos, claim) ← forallMetaTelescopeReducing (← inferType (← mkConstWithFreshMVarLevels name))
    let claim := claim.cleanupAnnotations
    let parts := match sides? claim with
      | some (left, right) => #[(Part.left, left), (.right, right), (.whole, claim)]
      | none => #[(Part.left, claim.not?.getD claim), (.whole, claim)]
    let given := ((arguments.zip infos).filter (!·.2.isInstImplicit)).map (·.1)
    let values ← given.filterM (not <$> isProof ·)
    (parts.filter (!·.2.getAppFn.isMVar)).mapM fun (part, e) => do
      let found ← getMVars (← Meta.transform e fun e => do
        return if ← isProof e then .done (mkConst ``True.intro) else .continue)
      let found := found ++ (← found.flatMapM fun mvar => do getMVars (← mvar.getType))
      return { part, path := ← DiscrTree.mkPath e, determines := values.all (found.contains ·.mvarId!) : Side }
  library.paths.modify (·.insert name paths)
  return paths

def hypotheses : MetaM (Array LocalDecl) := do
  (← getLCtx).foldlM (init := #[]) fun found decl =>
    return if !decl.isImplementationDetail && (← isProp decl.type) then found.push decl else found

private def matchesIn (tree : DiscrTree (Name × Part)) (terms : Array Expr) :
    MetaM (Array (Name × Part)) := withReducible do
  let found ← IO.mkRef #[]
  for term in terms do
    Meta.forEachExpr' term fun e => do
      if e.isApp || e.isConst then found.modify (· ++ (← tree.getMatchWithExtra e).map (·.1))
      return !(e.isApp && isInstanceCore (← getEnv) (e.getAppFn.constName?.getD .anonymous))
  found.get

def overlap (a b : Array String) : Float :=
  2 * float (a.filter b.contains).size / float (a.size + b.size)

private def ownWords (name : Name) : Array String := words (.mkSimple (lastPart name))

def shortName (name : Name) : MetaM String :=
  return toString (← unresolveNameGlobalAvoidingLocals name)

/-- The symbols of a goal, each with its weight. Those of the hypotheses count for less. -/
def goalSymbols (index : Index) (mvar : MVarId) : MetaM (Std.HashMap Name Float) := do
  let env ← getEnv
  let mut weights := {}
  for decl in ← hypotheses do
    for symbol in symbolsOf env (← instantiateMVars decl.type) do
      weights := weights.insert symbol (0.7 * index.weight symbol)
  for symbol in symbolsOf env (← instantiateMVars (← mvar.getType)) do
    weights := weights.insert symbol (index.weight symbol)
  return weights

/-- From 0 to 1: how much of a statement's symbols and a goal's are the same. -/
def similarity (index : Index) (goal : Std.HashMap Name Float) (total : Float) (entry : Entry) :
    Float := Id.run do
  let mut (shared, foreign) := (0.0, 0.0)
  for symbol in entry.symbols do
    match goal[symbol]? with
    | some weight => shared := shared + weight
    | none => foreign := foreign + index.weight symbol
  return shared / (shared + 0.6 * foreign + 0.5 * (total - shared) + 1)

def withDetails (library : Library) (name : Name) (premise : Premise) (detailed : Bool) :
    MetaM Premise := do
  let premise := { premise with
    name := ← shortName name, isSimp := (← getSimpTheorems).isLemma (.decl name)
    restsOnSorry := ← restsOnGap library.bases name }
  unless detailed do return premise
  let type ← withLCtx {} #[] (ppExpr (← getConstInfo name).type)
  return { premise with
    type := type.pretty 1000, doc := (← findSimpleDocString? (← getEnv) name).getD "" }

private def best (scored : Array (Float × α)) (count : Nat) : Array (Float × α) :=
  -- `qsort` is quadratic on equal keys.
  ((scored.toList.mergeSort (·.1 ≥ ·.1)).take count).toArray

/-- What speaks for a lemma. The numbers but `words` are from 0 to 1. -/
structure Evidence where
  name : Name
  similarity : Float
  /-- How much of the goal its left side accounts for. -/
  covered : Float
  /-- How near above the hole it stands. -/
  closeness : Float
  /-- Whether proofs above cite it, and how near and like the goal those are. -/
  mentioned : Float
  /-- Between its name and that of the theorem that is being proved. -/
  sharedWords : Float
  /-- In its name. A basic lemma has few. -/
  words : Nat
  /-- Its conclusion leaves a variable unknown, as that of a transitivity does. -/
  loose : Bool
  /-- Its left side, its right side or its conclusion matches in the target. -/
  forward : Bool
  backward : Bool
  applies : Bool
  /-- Its left side matches in a hypothesis. -/
  inHypothesis : Bool
  deriving ToJson

/-- For several times as many lemmas as the `count` that the ranker is to choose. -/
def Library.evidence (library : Library) (mvar : MVarId) (declaration : Name) (count : Nat) :
    MetaM (Array Evidence) := do
  let (env, index) := (← getEnv, library.index)
  let goal ← goalSymbols index mvar
  let total := goal.fold (fun sum _ weight => sum + weight) 0
  let mut reached : Std.HashSet Nat := {}
  for (symbol, _) in goal.toArray.qsort (fun a b => index.weight a.1 > index.weight b.1) do
    if reached.size < 300 || reached.size + index.count symbol < 6000 then
      reached := reached.insertMany (index.mentioning symbol 20000)
  let covered (side : Array Name) :=
    if side.all goal.contains then index.total side / (total + 1) else 0
  let rough (entry : Entry) := similarity index goal total entry +
    0.6 * max (covered entry.left) (0.7 * covered entry.right)
  let mut scored := reached.toArray.map fun i => (rough index.entries[i]!, index.entries[i]!)
  let mut mentioned : Std.HashMap String Float := {}
  let mut closeness : Std.HashMap Name Float := {}
  for near in library.neighbours do
    let close := 1 / (1 + float (library.step - near.step) / 8)
    closeness := closeness.insert near.entry.name close
    if env.contains near.entry.name then
      scored := scored.push (rough near.entry + 0.1 + 0.15 * close, near.entry)
    let worth := 0.3 * similarity index goal total near.entry + 0.15 * close
    for name in near.mentions do
      mentioned := mentioned.insert (lastPart name) (max worth (mentioned.getD (lastPart name) 0))
  let wanted := ownWords declaration
  scored := best (scored.map fun (s, e) => (s + mentioned.getD (lastPart e.name) 0, e)) (count * 12)
  scored := best (scored.map fun (s, e) => (s + 0.5 * overlap wanted (ownWords e.name) ^ 2, e))
    (count * 6)
  let mut tree : DiscrTree (Name × Part) := {}
  let mut loose : NameSet := {}
  for (_, entry) in scored do
    for { part, path, determines } in ← pathsOf library entry.name do
      -- A rewrite that leaves a variable unknown is of no use, but `apply` can find it later.
      if determines || part == .whole then tree := insertPath tree path (entry.name, part)
      if !determines && part == .whole then loose := loose.insert entry.name
  let target ← instantiateMVars (← mvar.getType)
  let inTarget ← matchesIn tree #[target]
  let inContext ← matchesIn tree (← (← hypotheses).mapM (instantiateMVars ·.type))
  let atRoot ← forallTelescope target fun _ claim => withReducible (tree.getMatch claim)
  return scored.map fun (_, entry) => {
    name := entry.name, similarity := similarity index goal total entry, covered := covered entry.left
    closeness := closeness.getD entry.name 0, mentioned := mentioned.getD (lastPart entry.name) 0
    sharedWords := overlap wanted (ownWords entry.name), words := (ownWords entry.name).size
    loose := loose.contains entry.name
    forward := inTarget.contains (entry.name, .left), backward := inTarget.contains (entry.name, .right)
    applies := atRoot.contains (entry.name, .whole), inHypothesis := inContext.contains (entry.name, .left) }

private def bigrams (text : String) : Array String :=
  let letters := text.toLower.toList
  ((letters.zip letters.tail).map fun (a, b) => "".push a |>.push b).toArray

/-- Lemmas for a person's words: parts of names, constants, and words of docstrings. -/
def Library.find (library : Library) (query : String) (count : Nat) : MetaM (Array Premise) := do
  let env ← getEnv
  let parts := ((query.splitOn " ").filter (!·.isEmpty)).toArray
  let wanted := parts.flatMap (words ·.toName)
  let constants ← parts.flatMapM fun part =>
    return ((← resolveGlobalName part.toName).filter (·.2.isEmpty)).toArray.map (·.1)
  let own := (library.neighbours.map (·.entry)).filter (env.contains ·.name)
  let mut scored := #[]
  for entry in library.index.entries ++ own do
    let mut score := 2 * overlap wanted (words entry.name) +
      (constants.filter entry.symbols.contains).size.toFloat / (parts.size.toFloat + 1)
    if let some doc ← findSimpleDocString? env entry.name then
      let found := wanted.filter fun word => word.length > 2 && (doc.toLower.splitOn word).length > 1
      score := score + found.size.toFloat / wanted.size.toFloat
    if score > 0 then scored := scored.push (score, entry.name)
  let spelt := bigrams query
  if scored.isEmpty && parts.size == 1 then -- Its only word may be misspelt.
    scored := (library.index.entries ++ own).filterMap fun entry =>
      let score := overlap spelt (bigrams (toString entry.name.componentsRev.head!))
      if score > 0.6 then some (score, entry.name) else none
  scored := (best scored 3000).map fun (score, name) =>
    (score + overlap spelt (bigrams (toString name)), name)
  let exact := if parts.size == 1 then constants else #[]
  (best (exact.map (9.0, ·) ++ scored.filter (!exact.contains ·.2)) count).mapM fun (score, name) =>
    withDetails library name { name := "", score } true

/-- The proof of a theorem above the hole whose statement is like the goal. -/
structure Precedent where
  name : String
  score : Float
  /-- Its first line is indented as it is in the file. -/
  proof : String
  steps : Array String
  /-- Its variables and hypotheses, each with the head of its type. -/
  variables : Array (String × String)
  deriving ToJson

def headOf (e : Expr) : String :=
  if e.isForall then "forall" else toString (e.cleanupAnnotations.getAppFn.constName?.getD .anonymous)

private def variablesOf : Expr → List (String × String)
  | .forallE name type body _ =>
    (if name.hasMacroScopes then [] else [(toString name, headOf type)]) ++ variablesOf body
  | _ => []

def Library.precedents (library : Library) (file : File) (mvar : MVarId) (declaration : Name)
    (count : Nat) : MetaM (Array Precedent) := do
  let goal ← goalSymbols library.index mvar
  let total := goal.fold (fun sum _ weight => sum + weight) 0
  let read (span : Span) := "".pushn ' ' (file.position span.start).column ++ span.read file.bytes
  let scored := library.neighbours.filterMap fun near => near.proof.map fun proof =>
    (similarity library.index goal total near.entry + 0.3 / (library.step - near.step).toFloat +
      0.5 * overlap (ownWords declaration) (ownWords near.entry.name), near.entry.name, proof)
  return (best scored count).map fun (score, name, proof, steps) =>
    { name := toString (citedAs name), score, proof := read proof, steps := steps.map read
      variables := ((file.env.find? name).elim [] (variablesOf ·.type)).toArray }

end Hive
