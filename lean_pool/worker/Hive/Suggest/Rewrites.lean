import Hive.Suggest.Applied

/-!
Finds a chain of rewrites, from both ends until they meet: the two sides of an equation, or else the
target and a hypothesis or a lemma. A rewrite costs far less here than as a step of the search.
-/
open Lean Meta

namespace Hive

/-- How a fact rewrites. As a `whole`, it turns what it concludes into `True`. -/
private inductive Direction | forwards | backwards | whole
  deriving BEq

private structure Law where
  fact : Expr
  direction : Direction
  cost : Nat

private structure Rewrite where
  /-- The law at the term that it rewrites, or the definition that is unfolded. -/
  proof : Expr
  direction : Direction := .forwards
  result : Expr
  cost : Nat

/-- Where a chain starts. -/
private inductive Start | left | right | target | given
  deriving BEq, Hashable

private def Start.opposite : Start → Start
  | .left => .right | .right => .left | .target => .given | .given => .target

private structure Chain where
  start : Start
  /-- The hypothesis that it starts from. -/
  place : Option Name := none
  term : Expr
  steps : Array Rewrite := #[]

private def maxCost := 26

/-- They turn a hypothesis into the premise that a rewrite needs. -/
private def weakenings := #[`le_of_lt, `ne_of_gt, `ne_of_lt, ``Ne.symm]

private def ends? (claim : Expr) : Direction → Option (Expr × Expr)
  | .forwards => sides? claim
  | .backwards => (sides? claim).map Prod.swap
  | .whole => if (sides? claim).isSome then none else some (claim, mkConst ``True)

private def lawsOf (fact : Expr) (cost : Nat) : MetaM (Array (Array DiscrTree.Key × Law)) := tentatively do
  let some { claim, .. } ← Applied.of? fact | return #[]
  #[Direction.forwards, .backwards, .whole].filterMapM fun direction => do
    let some (source, _) := (ends? claim direction).filter (!·.1.getAppFn.isMVar) | return none
    let cost := if direction == .backwards then cost + 2 else cost
    return some (← withReducible (DiscrTree.mkPath source), { fact, direction, cost })

private def Law.at? (law : Law) (term : Expr) (shown : Expr → MetaM (Option Expr)) : MetaM (Option Rewrite) :=
  tentatively do
  let some fact ← Applied.of? law.fact | return none
  let some (source, result) := ends? fact.claim law.direction | return none
  unless ← withReducibleAndInstances (isDefEq source term) do return none
  let some proof ← fact.completed? shown | return none
  return some { proof, direction := law.direction, result := (← instantiateMVars result).headBeta, cost := law.cost }

/-- At the types and instances of one of its uses, which then need not be found again. -/
private def Law.specialised (law : Law) (isInstance : Expr → Bool) (proof : Expr) : MetaM Law := do
  let arguments := proof.getAppArgs
  let fixed := (← arguments.mapM fun x => pure (isInstance x) <||> isType x <&&> not <$> isProp x).takeWhile id
  return { law with fact := mkAppN proof.getAppFn (arguments.extract 0 fixed.size) }

/-- Tells the instances in a term, which lemmas build in many ways that are all equal. -/
private abbrev IsInstance := Expr → Bool

/-- Its hash and its size, both without instances. -/
private partial def shapeOf (isInstance : IsInstance) (e : Expr) : UInt64 × Nat :=
  let join (a b : UInt64 × Nat) := (mixHash a.1 b.1, a.2 + b.2)
  match e with
  | .app .. =>
    e.getAppArgs.foldl (init := shapeOf isInstance e.getAppFn) fun shape argument =>
      if isInstance argument then shape else join shape (shapeOf isInstance argument)
  | .lam _ a b _ | .forallE _ a b _ => join (shapeOf isInstance a) (shapeOf isInstance b)
  | .mdata _ a => shapeOf isInstance a
  | .const name _ => (hash name, 1)
  | _ => (hash e, 1)

/-- The parts that `rw` can rewrite. -/
private partial def partsOf (isInstance : IsInstance) (e : Expr) (found : Array Expr := #[]) : Array Expr :=
  if isInstance e || found.contains e then found else
    let found := if e.hasLooseBVars then found else found.push e
    match e with
    | .app .. => e.getAppArgs.foldl (fun found argument => partsOf isInstance argument found) found
    | .lam _ a b _ | .forallE _ a b _ => partsOf isInstance b (partsOf isInstance a found)
    | .mdata _ a => partsOf isInstance a found
    | _ => found

private def unfolding? (term : Expr) : MetaM (Option Rewrite) := do
  let some name := term.getAppFn.constName? | return none
  unless ← unfoldable name <&&> not <$> isRecursiveDefinition name do return none
  let cost := if ← isOwn name then 5 else 9
  return (← unfoldDefinition? term).map fun result => { proof := term.getAppFn, result, cost }

/-- With `isExact`, it has the arguments that say which part it rewrites. -/
private def Rewrite.text (step : Rewrite) (isExact : Bool) : MetaM String := do
  let mut text ← if step.proof.isConst then shortName step.proof.constName!
    else if isExact then withOptions (pp.proofs.set · true) (oneLine step.proof) else proofText step.proof
  while step.direction != .whole && text.endsWith " _" do text := (text.dropEnd 2).toString
  return if step.direction == .backwards then s!"← {text}" else text

private def rewriting (steps : Array Rewrite) (isExact : Bool) (form : String → String := id) : MetaM (List String) := do
  let items ← (steps.filter (·.direction != .whole)).toList.mapM (·.text isExact)
  return if items.isEmpty then [] else [form s!"rw [{", ".intercalate items}]"]

/-- The plainest first. `rw` takes the first match on either side, which may not be the one that was meant. -/
private def scripts (a b : Chain) : MetaM (List (List String)) := do
  let (a, b) := if a.start == .left || a.start == .target then (a, b) else (b, a)
  if a.start == .left then
    let apart := (← rewriting a.steps true (s!"conv => lhs; {·}")) ++ (← rewriting b.steps true (s!"conv => rhs; {·}"))
    let orders := [a.steps ++ b.steps, b.steps ++ a.steps]
    return (← [false, true].flatMapM fun isExact => orders.mapM (rewriting · isExact)) ++ [apart]
  let closer ← match b.place, a.steps.back?.filter (·.direction == .whole) with
    | some name, _ => pure s!"exact {name}"
    | none, some last => (s!"exact {·}") <$> last.text false
    | none, none => pure "trivial"
  [false, true].mapM fun isExact =>
    return (← rewriting b.steps isExact (s!"{·} at {b.place.getD .anonymous}")) ++ (← rewriting a.steps isExact) ++ [closer]

/-- The cheapest chain goes on first. `rewritesOf` gives what can be made of one part of a term. -/
private def meeting (isInstance : IsInstance) (starts : Array (Nat × Chain))
    (rewritesOf : Expr → MetaM (Array Rewrite)) : MetaM (Option (Chain × Chain)) := do
  let mut reached : Std.HashMap (Start × UInt64) Chain := {}
  let mut waiting := starts.foldl (fun all (cost, chain) => all.modify cost (·.push chain)) (Array.replicate maxCost #[])
  for (_, chain) in starts do reached := reached.insert (chain.start, (shapeOf isInstance chain.term).1) chain
  let ends := starts.filter fun (_, chain) => chain.start == .left || chain.start == .right
  -- One side may grow to the size of the other at no cost.
  let usual := ends.foldl (fun size (_, chain) => max size (shapeOf isInstance chain.term).2) 0
  for cost in [:maxCost] do
    for chain in waiting[cost]! do
      checkSystem "search for rewrites"
      let size := max usual (shapeOf isInstance chain.term).2
      for part in partsOf isInstance chain.term do
        for step in ← rewritesOf part do
          if step.direction == .whole && (chain.start != .target || part != chain.term) then continue
          let next := { chain with term := replaceAll chain.term part step.result, steps := chain.steps.push step }
          let (shape, grown) := shapeOf isInstance next.term
          if let some other := reached[(chain.start.opposite, shape)]? then return some (next, other)
          unless reached.contains (chain.start, shape) do
            reached := reached.insert (chain.start, shape) next
            waiting := waiting.modify (cost + step.cost + (grown - size) / 6) (·.push next)
  return none

/-- With the hypotheses and these lemmas, of which the first are the likeliest. -/
def rewrites (lemmas : Array String) (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let (env, locals, given) := (← getEnv, (← getLocalInstances).map (·.fvar), ← hypotheses)
  let isInstance (e : Expr) := e.getAppFn.constName?.elim (locals.contains e.getAppFn) (isInstanceCore env)
  let ranked ← lemmas.zipIdx.flatMapM fun (text, rank) => do
    (← constantNamed? text).elim (pure #[]) fun name => lawsOf (mkConst name) (2 + (rank / 2 + 1).log2)
  let weaker ← (weakenings.filter env.contains).flatMapM fun name => lawsOf (mkConst name) 4
  let (paths, laws) := ((← given.flatMapM (lawsOf ·.toExpr 2)) ++ weaker ++ ranked).unzip
  let tree : DiscrTree Nat := paths.zipIdx.foldl (fun tree (path, i) => insertPath tree path i) {}
  let known ← IO.mkRef ({} : Std.HashMap Expr (Array Rewrite))
  let specialised ← IO.mkRef ({} : Std.HashMap (Nat × Expr × Array Expr) Law)
  let premises ← IO.mkRef ({} : Std.HashMap Expr (Option Expr))
  let shown (premise : Expr) : MetaM (Option Expr) := do
    if let some found := (← premises.get)[premise]? then return found
    let concluding := ((← withReducible (tree.getMatch premise)).qsort.filterMap (laws[·]?)).filter (·.direction == .whole)
    let found := (← concluding.findSomeM? (·.at? premise fun _ => pure none)).map (·.proof)
    premises.modify (·.insert premise found)
    return found
  let rewritesOf (part : Expr) : MetaM (Array Rewrite) := do
    if let some found := (← known.get)[part]? then return found
    let found ← (← withReducible (tree.getMatch part)).qsort.filterMapM fun number => do
      let some law := laws[number]? | return none
      let key := (number, ← inferType part, part.getAppArgs.extract 0 1)
      if let some earlier := (← specialised.get)[key]? then return ← earlier.at? part shown
      let some step ← law.at? part shown | return none
      specialised.modify (·.insert key (← law.specialised isInstance step.proof))
      return some step
    let found := found ++ (← unfolding? part).toArray
    known.modify (·.insert part found)
    return found
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let sides := (sides? target).elim #[] fun (left, right) =>
    #[(0, { start := .left, term := left }), (0, { start := .right, term := right : Chain })]
  let stated ← (← given.filterM fun decl => return !(← instantiateMVars decl.type).isForall).mapM fun decl =>
    return (3, { start := .given, place := decl.userName, term := (← instantiateMVars decl.type).cleanupAnnotations })
  let whole := if stated.isEmpty && !sides.isEmpty then #[] else
    #[(3 * sides.size, { start := .target, term := target }), (maxCost, { start := .given, term := mkConst ``True })]
  let some (a, b) ← meeting isInstance (sides ++ whole ++ stated) rewritesOf | return #[]
  return ((← scripts a b).eraseDups.map fun lines => { tactic := "\n".intercalate lines }).toArray

end Hive
