import Hive.Suggest.Suggestion

/-!
Proves a goal about the project's inductive predicates by chaining their constructors, its lemmas
and the hypotheses backwards. The goals on the way may share unknowns: the middle of a transitive
step, or the witness of an `∃`.
-/
open Lean Meta

namespace Hive

private structure Subgoal where
  mvar : MVarId
  ancestors : List Expr := []
  /-- The rule that it is the first of several premises of. Using that again only regroups the chain. -/
  after : Option Name := none

private structure Chainer where
  facts : Array Expr
  /-- Constructors and lemmas, by the predicate that they conclude. -/
  named : Array (Name × Name)
  tries : IO.Ref Nat

private def maxSteps := 10

private partial def Chainer.solve (chainer : Chainer) (steps : Nat) : List Subgoal → MetaM Bool
  | [] => return true
  | goal :: rest => do
    if steps ≤ rest.length then return false
    let claim ← whnfR (← instantiateMVars (← goal.mvar.getType))
    if ← goal.ancestors.anyM ((· == claim) <$> instantiateMVars ·) then return false
    let names := (chainer.named.filter fun (head, name) => claim.isAppOf head && goal.after != name).map (·.2)
    (chainer.facts ++ (← names.mapM mkConstWithFreshMVarLevels)).anyM fun rule => do
      let type ← instantiateMVars (← inferType rule)
      if rule.isFVar && type.getForallBody.getAppFn != claim.getAppFn then return false
      if (← chainer.tries.modifyGet fun left => (left, left - 1)) == 0 then return false
      let before ← getMCtx
      let (arguments, _, conclusion) ← forallMetaTelescope type
      if ← isDefEq conclusion claim then
        goal.mvar.assign (mkAppN rule arguments)
        let premises ← arguments.toList.filterM fun x => do
          let type ← inferType x
          return !(← x.mvarId!.isAssigned) && (← isProp type) && (← isClass? type).isNone
        let subgoals := premises.map fun x => {
          mvar := x.mvarId!, ancestors := claim :: goal.ancestors
          after := if premises.length > 1 && premises.head? == x && !(rule.isConstOf ``And.intro) then rule.constName? else none }
        if ← chainer.solve (steps - 1) (subgoals ++ rest) then return true
      setMCtx before
      return false

/-- The proof with `_` for all that Lean can work out again. -/
private partial def proofText (proof : Expr) (isArgument := false) : MetaM String := do
  let (head, arguments) := (proof.getAppFn, proof.getAppArgs)
  if head.isConstOf ``Eq.refl then return "rfl"
  let explicit := ((← getFunInfoNArgs head arguments.size).paramInfo.zip arguments).filter (·.1.isExplicit)
  let isPair := head.isConstOf ``Exists.intro || head.isConstOf ``And.intro
  let texts ← explicit.toList.mapM fun (_, x) => do
    if !x.isMVar && (← isProof x) then proofText x !isPair else pure "_"
  if isPair then return s!"⟨{", ".intercalate texts}⟩"
  let text := " ".intercalate ((← head.constName?.elim (oneLine head) shortName) :: texts)
  return if isArgument && !texts.isEmpty then s!"({text})" else text

def chain (library : Library) (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let env ← getEnv
  let target ← instantiateMVars (← mvar.getType)
  let predicates ← ownPredicates #[target]
  if predicates.isEmpty then return #[]
  let constructors ← (predicates ++ #[``And, ``Or, ``Exists, ``Eq, ``True]).flatMapM fun name =>
    return (← getConstInfoInduct name).ctors.toArray.map (name, ·)
  let lemmas ← library.neighbours.filterMapM fun { entry, .. } => do
    let some info := env.find? entry.name | return none
    if ← restsOnGap library.bases entry.name then return none
    return (predicates.find? info.type.getForallBody.isAppOf).map (·, entry.name)
  let chainer : Chainer := { facts := (← hypotheses).map (·.toExpr), named := constructors ++ lemmas, tries := ← IO.mkRef 6000 }
  let proof ← mkFreshExprMVar target
  for steps in [1:maxSteps + 1] do
    if ← chainer.solve steps [{ mvar := proof.mvarId! }] then
      return #[{ tactic := s!"exact {← proofText (← instantiateMVars proof)}" }]
  return #[]

end Hive
