import Hive.Definitions
import Hive.Fit

/-!
Finds the lemmas that may help at a goal, with the evidence for each: the rare symbols that they
share with it, their names, whether the proofs of similar theorems cite them, and whether a
discrimination tree matches one of their sides in it.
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
  isInstance : Bool := false
  /-- An instance that it needs, and that the goal does not have. -/
  lacks : String := ""
  deriving ToJson

/-- Which part of a lemma a path in the tree stands for. -/
inductive Part | left | right | whole | premise
  deriving BEq

/-- A part of a lemma that can be matched in a goal. -/
structure Side where
  part : Part
  path : Array DiscrTree.Key
  /-- Matching it gives a value to each variable of the lemma. -/
  determines : Bool

abbrev Paths := IO.Ref (PersistentHashMap Name (Array Side))

/-- What has been worked out about imported theorems, for all files with the same imports. -/
structure Imported where
  paths : Paths
  entries : IO.Ref (PersistentHashMap Name (Option Entry))

structure Library where
  index : Index
  imported : Imported
  /-- The file's own theorems above the hole. -/
  neighbours : Array Neighbour
  step : Nat
  paths : Paths
  bases : Bases
  synthesised : Synthesised

private def pathsOf (library : Library) (name : Name) : MetaM (Array Side) := do
  let memo := if (moduleOf? (← getEnv) name).isSome then library.imported.paths else library.paths
  if let some known := (← memo.get).find? name then return known
  let paths ← withNewMCtxDepth <| withReducible do
    let (arguments, infos, claim) ← forallMetaTelescopeReducing (← inferType (← mkConstWithFreshMVarLevels name))
    let claim := claim.cleanupAnnotations
    let parts := match sides? claim with
      | some (left, right) => #[(Part.left, left), (.right, right), (.whole, claim)]
      | none => #[(Part.left, claim.not?.getD claim), (.whole, claim)]
    let given := ((arguments.zip infos).filter (!·.2.isInstImplicit)).map (·.1)
    let values ← given.filterM (not <$> isProof ·)
    let premise ← (← (← given.filterM (isProof ·)).mapM inferType).findM? fun type => pure type.getAppFn.isConst
    let parts := parts ++ premise.toArray.map (Part.premise, ·)
    (parts.filter (!·.2.getAppFn.isMVar)).mapM fun (part, e) => do
      let found ← getMVars (← Meta.transform e fun e => do
        return if ← isProof e then .done (mkConst ``True.intro) else .continue)
      let found := found ++ (← found.flatMapM fun mvar => do getMVars (← mvar.getType))
      return { part, path := ← DiscrTree.mkPath e, determines := values.all (found.contains ·.mvarId!) : Side }
  memo.modify (·.insert name paths)
  return paths

private def entryOf? (library : Library) (name : Name) : MetaM (Option Entry) := do
  if let some known := (← library.imported.entries.get).find? name then return known
  let env ← getEnv
  let entry := (env.find? name).bind (entry? env)
  if (moduleOf? env name).isSome then library.imported.entries.modify (·.insert name entry)
  return entry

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

def ownWords (name : Name) : Array String := words (.mkSimple (lastPart name))

def shortName (name : Name) : MetaM String :=
  return toString (← unresolveNameGlobalAvoidingLocals name)

/--
The symbols of a goal, each with its weight. Those of the hypotheses count for less, and those of
its classes and within the project's definitions for less again.
-/
def goalSymbols (index : Index) (mvar : MVarId) : MetaM (Std.HashMap Name Float) := do
  let env ← getEnv
  let target := featuresOf env (← instantiateMVars (← mvar.getType))
  let assumed ← (← hypotheses).flatMapM fun decl => featuresOf env <$> instantiateMVars decl.type
  let constants := (distinct (target ++ assumed)).filter env.contains
  let inside ← (← constants.filterM fun name => isOwn name <&&> isSpecification name).flatMapM calledBy
  let classes := (← getLocalInstances).map (·.className)
  return [(0.25, classes), (0.3, inside), (0.7, assumed), (1, target)].foldl (init := {}) fun weights (share, symbols) =>
    symbols.foldl (fun weights symbol => weights.insert symbol (share * index.weight symbol)) weights

/-- From 0 to 1: how much of a statement's symbols and a goal's are the same. -/
def similarity (index : Index) (goal : Std.HashMap Name Float) (total : Float) (entry : Entry) :
    Float := Id.run do
  let mut (shared, foreign) := (entry.classes.foldl (· + goal.getD · 0) 0, 0.0)
  for symbol in entry.symbols do
    match goal[symbol]? with
    | some weight => shared := shared + weight
    | none => foreign := foreign + index.weight symbol
  return shared / (shared + 0.6 * foreign + 0.5 * (total - shared) + 1)

/-- The imported theorems that have one of a goal's rarer symbols, each with its similarity. -/
def Index.near (index : Index) (goal : Std.HashMap Name Float) (total : Float) : Array (Float × Entry) := Id.run do
  let mut reached : Std.HashSet Nat := {}
  for (symbol, _) in goal.toArray.qsort (fun a b => index.count a.1 < index.count b.1) do
    if reached.size < 300 || reached.size + index.count symbol < 3000 then
      reached := reached.insertMany (index.mentioning symbol 20000)
  return reached.toArray.map fun i => (similarity index goal total index.entries[i]!, index.entries[i]!)

def withDetails (library : Library) (name : Name) (premise : Premise) (detailed : Bool) :
    MetaM Premise := do
  let premise := { premise with
    name := ← shortName name, isSimp := (← getSimpTheorems).isLemma (.decl name)
    restsOnSorry := ← restsOnGap library.bases name }
  unless detailed do return premise
  let type ← withLCtx {} #[] (ppExpr (← getConstInfo name).type)
  return { premise with
    isInstance := isInstanceCore (← getEnv) name, type := type.pretty 1000, doc := (← findSimpleDocString? (← getEnv) name).getD "" }

/-- A score that at least `count` items reach, and not many more. -/
private def cutoff (scored : Array (Float × α)) (count : Nat) : Float := Id.run do
  let mut low := scored.foldl (min · ·.1) 0
  let mut high := scored.foldl (max · ·.1) 0
  for _ in [:8] do
    let middle := (low + high) / 2
    if scored.countP (·.1 ≥ middle) ≥ count then low := middle else high := middle
  return low

def best (scored : Array (Float × α)) (count : Nat) : Array (Float × α) :=
  let least := cutoff scored count
  -- `qsort` is quadratic on equal keys.
  (((scored.filter (·.1 ≥ least)).toList.mergeSort (·.1 ≥ ·.1)).take count).toArray

/-- For the lemmas that the ranker has chosen. -/
def Library.described (library : Library) (mvar : MVarId) (names : Array Name) (detailed : Bool) :
    MetaM (Array Premise) := do
  let types ← typesIn mvar
  names.mapM fun name => do
    let missing ← tryCatchRuntimeEx (missingInstance? library.synthesised library.step types name) fun _ => pure none
    withDetails library name { name := "", lacks := ← missing.elim (pure "") (toString <$> ppExpr ·) } detailed

/-- So many of the theorems that are most like a goal have a say in which lemmas suit it. -/
private def voters := 40

/-- By lemma, how like the goal the theorems that cite it are. A long proof says less of each. -/
private def votesOf (similar : Array (Float × Entry)) : Std.HashMap Name Float := Id.run do
  let mut votes := {}
  for (likeness, entry) in best (similar.filter (!·.2.cites.isEmpty)) voters do
    for name in entry.cites do
      votes := votes.alter name fun known => some (known.getD 0 + likeness ^ 2 / (float entry.cites.size).sqrt)
  return votes

/-- What speaks for a lemma. The numbers but `words` and `votes` are from 0 to 1. -/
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
  /-- From the proofs of the theorems that are most like the goal, in the imports too. -/
  votes : Float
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
  /-- A hypothesis is its first premise. -/
  follows : Bool
  /-- It is the target, and each of its premises is a hypothesis. -/
  closes : Bool
  deriving ToJson

private def closes (target : Expr) (assumed : Array Expr) (name : Name) : MetaM Bool :=
  let check := withNewMCtxDepth <| withReducible do
    let (arguments, infos, claim) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
    isDefEq claim target <&&> (arguments.zip infos).allM fun (x, info) => do
      if info.isInstImplicit || !(← isProof x) || (← x.mvarId!.isAssigned) then return true
      assumed.anyM (isDefEq (← inferType x))
  tryCatchRuntimeEx check fun _ => pure false

/-- A library states a field such as `CommMagma.mul_comm` again for people to cite. -/
private def isRestated (name : Name) : MetaM Bool := do
  let env ← getEnv
  pure (isClass env name.getPrefix && env.isProjectionFn name && env.contains (.mkSimple (lastPart name))) <&&>
    not <$> isOwn name

/-- For several times as many lemmas as the `count` that the ranker is to choose. -/
def Library.evidence (library : Library) (mvar : MVarId) (declaration : Name) (count : Nat) :
    MetaM (Array Evidence) := do
  let (env, index) := (← getEnv, library.index)
  let goal ← goalSymbols index mvar
  let total := goal.fold (fun sum _ weight => sum + weight) 0
  let covered (side : Array Name) :=
    if side.all goal.contains then index.total side / (total + 1) else 0
  let above := library.neighbours.map fun near => (similarity index goal total near.entry, near)
  let imported := index.near goal total
  let mut mentioned : Std.HashMap String Float := {}
  let mut closeness : Std.HashMap Name Float := {}
  for (likeness, near) in above do
    let close := 1 / (1 + float (library.step - near.step) / 8)
    closeness := closeness.insert near.entry.name close
    let worth := 0.3 * likeness + 0.15 * close
    for name in near.mentions do
      mentioned := mentioned.insert (lastPart name) (max worth (mentioned.getD (lastPart name) 0))
  let votes := votesOf (imported ++ above.map fun (likeness, near) =>
    (likeness + 0.1 + 0.2 * closeness.getD near.entry.name 0, near.entry))
  let voted ← votes.toArray.filterMapM (entryOf? library ·.1)
  let popular := index.popular.filter fun entry => !entry.left.isEmpty && entry.left.all goal.contains
  let stated ← statements mvar
  let inside ← (← ownDefinitions stated).flatMapM calledBy
  let types := typeNames env (stated ++ inside.map mkConst)
  let mut (scored, seen) := (#[], ({} : NameHashSet))
  for (likeness, entry) in (above.filter (env.contains ·.2.entry.name)).map (fun (s, near) => (s, near.entry)) ++
      imported ++ (voted ++ popular).map fun entry => (similarity index goal total entry, entry) do
    if seen.contains entry.name || !entry.isAbout types || (← isRestated entry.name) then continue
    seen := seen.insert entry.name
    let cited := 0.4 * (votes.getD entry.name 0).sqrt + 0.03 * Float.log (float (index.cited entry.name + 1))
    let near := closeness[entry.name]?.elim 0 (0.1 + 0.15 * ·)
    scored := scored.push (likeness + 0.6 * max (covered entry.left) (0.7 * covered entry.right) + cited + near, entry)
  let wanted := ownWords declaration
  scored := best (scored.map fun (s, e) => (s + mentioned.getD (lastPart e.name) 0, e)) (count * 12)
  scored := best (scored.map fun (s, e) => (s + 0.5 * overlap wanted (ownWords e.name) ^ 2, e))
    (count * 6)
  let mut tree : DiscrTree (Name × Part) := {}
  let mut loose : NameSet := {}
  for (_, entry) in scored do
    for { part, path, determines } in ← pathsOf library entry.name do
      -- A rewrite that leaves a variable unknown is of no use, but `apply` can find it later.
      if determines || part == .whole || part == .premise then tree := insertPath tree path (entry.name, part)
      if !determines && part == .whole then loose := loose.insert entry.name
  let target ← instantiateMVars (← mvar.getType)
  let inTarget ← matchesIn tree #[target]
  let assumed ← (← hypotheses).mapM (instantiateMVars ·.type)
  let inContext ← matchesIn tree assumed
  let atHypotheses ← withReducible (assumed.flatMapM tree.getMatch)
  let atRoot ← forallTelescope target fun _ claim => withReducible (tree.getMatch claim)
  let closing ← ((atRoot.filter (·.2 == .whole)).map (·.1)).filterM (closes target assumed)
  return scored.map fun (_, entry) => let words := ownWords entry.name; {
    name := entry.name, similarity := similarity index goal total entry, covered := covered entry.left
    closeness := closeness.getD entry.name 0, mentioned := mentioned.getD (lastPart entry.name) 0
    sharedWords := overlap wanted words, words := words.size
    loose := loose.contains entry.name, votes := votes.getD entry.name 0
    follows := atHypotheses.contains (entry.name, .premise), closes := closing.contains entry.name
    forward := inTarget.contains (entry.name, .left), backward := inTarget.contains (entry.name, .right)
    applies := atRoot.contains (entry.name, .whole), inHypothesis := inContext.contains (entry.name, .left) }

end Hive
