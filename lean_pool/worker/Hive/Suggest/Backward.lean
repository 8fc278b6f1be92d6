import Hive.Suggest.Applied

/-!
Builds a proof term backwards from hypotheses and lemmas, the cheapest first. Unlike the search's
own goals, those on the way may share unknowns: the middle of a transitive step, or a witness.
-/
open Lean Meta

namespace Hive

/-- One way to use a hypothesis or a lemma. -/
structure Way where
  fact : Expr
  views : List View := []
  /-- That of its conclusion. -/
  head : Name := .anonymous
  path : Array DiscrTree.Key := #[]
  cost : Nat

private def headName (claim : Expr) : Name := match claim.getAppFn with
  | .const name _ | .fvar ⟨name⟩ => name
  | _ => .anonymous

/-- A hypothesis is also looked into. `cost` is for the ways that have a premise. -/
partial def waysOf (fact : Expr) (cost : Nat) (views : List View := []) : MetaM (Array Way) := do
  let some applied ← Applied.of? fact views | return #[]
  let price := if !(← applied.needs).1.isEmpty then cost else if fact.isFVar then 0 else 1
  let path ← if fact.isFVar then pure #[] else withReducible (DiscrTree.mkPath applied.claim)
  let way : Way := { fact, views, path, head := headName applied.claim, cost := price }
  let next : Array View := if views.length > 2 || views.getLast? matches some .symm then #[]
    else if fact.isFVar then #[.unfolded, .mp, .mpr, .left, .right, .symm]
    else if views.isEmpty then #[.mp, .mpr] else #[]
  let more ← next.flatMapM fun view => waysOf fact cost (views ++ [view])
  return if way.head.isAnonymous then more else #[way] ++ more

private structure Subgoal where
  mvar : MVarId
  /-- Those of its hypotheses, and of the connectives. -/
  ways : Array Way
  ancestors : List Expr := []
  /-- The transitivity that it is the first premise of. Using that again only regroups the chain. -/
  after : Option Expr := none

private structure Builder where
  transparency : TransparencyMode
  /-- The lemmas that may conclude a claim. -/
  lemmas : Expr → MetaM (Array Way)
  /-- What an unknown number may be, where an equation cannot be computed without it. -/
  guesses : List Nat
  /-- By claim and number of ways, the largest budget that was not enough. -/
  failures : IO.Ref (Std.HashMap (Expr × Nat) Nat)

/-- Goes on with the rest of the proof, given the budget that is left. -/
private abbrev Rest := Nat → MetaM Bool

private def orUndo (action : MetaM Bool) : MetaM Bool := do
  let before ← getMCtx
  action <||> (do setMCtx before; return false)

mutual

private partial def Builder.use (builder : Builder) (goal : Subgoal) (claim : Expr) (way : Way) (rest : Rest) :
    Rest := fun budget => do
  let some fact ← Applied.of? way.fact way.views | return false
  unless ← withTransparency builder.transparency (isDefEq fact.claim claim) do return false
  let (premises, instances) ← fact.needs
  unless ← synthesised instances true do return false
  goal.mvar.assign fact.proof
  let regroups ← pure (premises.size > 1 && way.fact.isConst && way.cost > 0) <&&>
    premises.allM fun x => return headName (← whnfR (← inferType x)) == way.head
  let subgoal (x : Expr) : Subgoal := { goal with
    mvar := x.mvarId!, ancestors := claim :: goal.ancestors
    after := if regroups && x == premises[0]! then way.fact else none }
  let last : Rest := fun left => synthesised instances false <&&> rest left
  (premises.foldr (fun x => builder.solve (subgoal x)) last : Rest) budget

private partial def Builder.branch (builder : Builder) (goal : Subgoal) (claim : Expr) (rest : Rest) :
    Rest := fun budget => do
  if claim.isForall then
    let wish := freshName (← takenNames) claim.bindingName! (← isProp claim.bindingDomain!)
    let (x, mvar) ← (← goal.mvar.replaceTargetDefEq claim).intro wish
    let more ← mvar.withContext do if ← isProof (.fvar x) then waysOf (.fvar x) 1 else pure #[]
    return ← builder.solve { goal with mvar, ways := more ++ goal.ways } rest budget
  let usable (way : Way) := way.head == headName claim && way.cost ≤ budget && goal.after != way.fact
  let ways := (goal.ways ++ (← builder.lemmas claim)).filter usable
  let guess (number : Nat) := orUndo do
    let some unknown ← (← getMVars claim).findM? fun x => return (← x.getType).isConstOf ``Nat | return false
    unknown.assign (mkNatLit number)
    builder.solve goal rest (budget - number)
  ways.anyM (fun way => orUndo (builder.use goal claim way rest (budget - way.cost))) <||>
    pure claim.isEq <&&> (builder.guesses.filter (· ≤ budget)).anyM guess <||>
    orUndo do
      let some plain ← meaning? claim | return false
      builder.solve { goal with mvar := ← goal.mvar.replaceTargetDefEq plain, ancestors := claim :: goal.ancestors }
        rest budget

private partial def Builder.solve (builder : Builder) (goal : Subgoal) (rest : Rest) :
    Rest := fun budget => goal.mvar.withContext do
  checkSystem "backward search"
  if ← goal.mvar.isAssigned then return ← rest budget
  let claim ← whnfR (← instantiateMVars (← goal.mvar.getType))
  if ← goal.ancestors.anyM ((· == claim) <$> instantiateMVars ·) then return false
  if claim.hasExprMVar then return ← builder.branch goal claim rest budget
  -- With no unknown, one proof is as good as another for the rest.
  let key := (claim, goal.ways.size)
  if (← builder.failures.get)[key]?.any (budget ≤ ·) then return false
  let left ← IO.mkRef 0
  let isWhole := return !(← instantiateMVars (.mvar goal.mvar)).hasExprMVar
  if ← builder.branch goal claim (left.set · *> isWhole) budget then return ← rest (← left.get)
  builder.failures.modify (·.insert key budget)
  return false

end

/-- From the hypotheses, the connectives' constructors, `known` and `lemmas`, within each of the budgets in turn. -/
def backward (mvar : MVarId) (lemmas : Expr → MetaM (Array Way)) (budgets : List Nat)
    (transparency : TransparencyMode) (known : Array Way := #[]) (guesses : List Nat := []) :
    MetaM (Array Suggestion) := withNames fun _ => do
  let target ← instantiateMVars (← mvar.getType)
  let own ← (← hypotheses).flatMapM (waysOf ·.toExpr 1)
  let logical := #[(``And.intro, 0), (``Iff.intro, 0), (``Eq.refl, 0), (``True.intro, 0), (``Or.inl, 1), (``Or.inr, 1),
    (``Exists.intro, 1)].map fun (name, cost) => ({ fact := mkConst name, head := name.getPrefix, cost } : Way)
  let builder : Builder := { transparency, lemmas, guesses, failures := ← IO.mkRef {} }
  let proof ← mkFreshExprMVar target
  let goal : Subgoal := { mvar := proof.mvarId!, ways := own ++ known ++ logical }
  for budget in budgets do
    if ← orUndo (builder.solve goal (fun _ => pure true) budget) then
      return #[{ tactic := s!"exact {← proofText (← instantiateMVars proof)}" }]
  return #[]

/-- With the constructors of the project's inductive predicates, and the file's theorems about them. -/
def chain (library : Library) (mvar : MVarId) : MetaM (Array Suggestion) := do
  let env ← getEnv
  let predicates ← ownPredicates #[← instantiateMVars (← mvar.getType)]
  if predicates.isEmpty then return #[]
  let constructors ← predicates.flatMapM fun name => return (← getConstInfoInduct name).ctors.toArray
  let lemmas ← (library.neighbours.map (·.entry.name)).filterM fun name =>
    pure ((env.find? name).any fun info => predicates.any info.type.getForallBody.isAppOf) <&&>
      not <$> restsOnGap library.bases name
  let ways ← (constructors ++ lemmas).flatMapM fun name => waysOf (mkConst name) 1
  backward mvar (fun _ => pure ways) (List.range' 1 8) .default (guesses := [0, 1])

/-- What a lemma makes of the hypotheses alone, such as `h.symm`. Backwards, it would leave an unknown. -/
private def consequence? (way : Way) : MetaM (Option Expr) := tentatively do
  let some fact ← Applied.of? way.fact way.views | return none
  if (← fact.needs).1.isEmpty then return none
  fact.completed?

/-- With these lemmas, of which the first are the likeliest. -/
def compose (lemmas : Array String) (mvar : MVarId) : MetaM (Array Suggestion) := do
  let ways ← lemmas.zipIdx.flatMapM fun (text, rank) => do
    let some name ← constantNamed? text | return #[]
    waysOf (mkConst name) (if rank < 12 then 2 else 3)
  let tree : DiscrTree Nat := ways.zipIdx.foldl (fun tree (way, i) => insertPath tree way.path i) {}
  let fitting (claim : Expr) := do
    let found := (← withReducible (tree.getUnify claim)).qsort.filterMap (ways[·]?)
    -- Nearly all of them fit a claim that has an unknown, and their premises would have it too.
    return found.map fun way => if claim.hasExprMVar && way.cost > 1 then { way with cost := way.cost + 2 } else way
  let known ← ((← ways.filterMapM consequence?).extract 0 8).flatMapM (waysOf · 2)
  backward mvar fitting [2, 4, 6, 8] .instances known

end Hive
