import Hive.Suggest.Suggestion

/-! A hypothesis or a lemma with unknowns for its arguments, and its text once those are known. -/
open Lean Meta

namespace Hive

/-- Undoes its assignments. `withoutModifyingMCtx` would also forget what it has cached. -/
def tentatively (action : MetaM α) : MetaM α := do
  let before ← getMCtx
  action <* setMCtx before

/-- What is made of a fact's conclusion before it is used. -/
inductive View | unfolded | mp | mpr | left | right | symm

/-- A fact, applied to a metavariable for each of its arguments. -/
structure Applied where
  proof : Expr
  claim : Expr
  arguments : Array Expr := #[]

private def Applied.saturated (fact : Applied) : MetaM Applied := do
  let (more, _, claim) ← forallMetaTelescope fact.claim
  return { proof := mkAppN fact.proof more, claim := ← whnfR claim, arguments := fact.arguments ++ more }

private def Applied.viewed? (fact : Applied) (view : View) : MetaM (Option Applied) := do
  let making (name : Name) (claim : Expr) := some <$> Applied.saturated { fact with
    claim, proof := (mkAppN (mkConst name fact.claim.getAppFn.constLevels!) fact.claim.getAppArgs).app fact.proof }
  match view, fact.claim.getAppFnArgs with
  | .mp, (``Iff, #[p, q]) => making ``Iff.mp (← mkArrow p q)
  | .mpr, (``Iff, #[p, q]) => making ``Iff.mpr (← mkArrow q p)
  | .left, (``And, #[p, _]) => making ``And.left p
  | .right, (``And, #[_, q]) => making ``And.right q
  | .symm, (``Eq, #[type, a, b]) => making ``Eq.symm (mkApp3 fact.claim.getAppFn type b a)
  | .unfolded, _ => (← meaning? fact.claim).mapM fun claim => { fact with claim }.saturated
  | _, _ => return none

def Applied.of? (fact : Expr) (views : List View := []) : MetaM (Option Applied) := do
  let proof ← fact.constName?.elim (pure fact) mkConstWithFreshMVarLevels
  let whole ← Applied.saturated { proof, claim := ← instantiateMVars (← inferType proof) }
  views.foldlM (fun fact view => fact.elim (pure none) (·.viewed? view)) (some whole)

/-- The premises that are still open, and then the instances. -/
def Applied.needs (fact : Applied) : MetaM (Array Expr × Array Expr) := do
  let left ← fact.arguments.filterM (not <$> ·.mvarId!.isAssigned)
  let instances ← left.filterM fun x => do return (← isClass? (← inferType x)).isSome
  return (← (left.filter (!instances.contains ·)).filterM (isProof ·), instances)

/-- With `mayWait`, an instance whose type has an unknown is left for later. -/
def synthesised (instances : Array Expr) (mayWait : Bool) : MetaM Bool :=
  instances.allM fun x => x.mvarId!.isAssigned <||> do
    let type ← instantiateMVars (← inferType x)
    if type.hasExprMVar && mayWait then return true
    let .some found ← trySynthInstance type | return false
    isDefEq x found

/-- Its proof, if its premises are hypotheses or can be `shown`, and that leaves nothing unknown. -/
def Applied.completed? (fact : Applied) (shown : Expr → MetaM (Option Expr) := fun _ => pure none) :
    MetaM (Option Expr) := do
  let (premises, instances) ← fact.needs
  let isGiven (premise : Expr) :=
    premise.mvarId!.isAssigned <||> withReducibleAndInstances premise.mvarId!.assumptionCore <||> do
      let claim ← instantiateMVars (← inferType premise)
      pure (!claim.hasMVar) <&&> do (← shown claim).elim (pure false) (isDefEq premise)
  unless ← synthesised instances true <&&> premises.allM isGiven <&&> synthesised instances false do return none
  return Option.filter (!·.hasMVar) (← instantiateMVars fact.proof)

/-- The proof with `_` for all that Lean can work out again. -/
partial def proofText (proof : Expr) (isArgument := false) : MetaM String := do
  let enclosed (text : String) := if isArgument then s!"({text})" else text
  let proof := if proof.isAppOfArity ``id 2 then proof.appArg! else proof.headBeta
  if proof.isLambda then
    return ← lambdaTelescope proof fun xs body => do
      let names ← xs.toList.mapM fun x => do
        if body.containsFVar x.fvarId! && (← isProof x) then oneLine x else pure "_"
      return enclosed s!"fun {" ".intercalate names} => {← proofText body}"
  let (head, arguments) := (proof.getAppFn, proof.getAppArgs)
  if head.isConstOf ``Eq.refl then return "rfl"
  let explicit := ((← getFunInfoNArgs head arguments.size).paramInfo.zip arguments).filter (·.1.isExplicit)
  let isPair := [``Exists.intro, ``And.intro, ``Iff.intro].any head.isConstOf
  let texts ← explicit.toList.mapM fun (_, x) => do if ← isProof x then proofText x !isPair else pure "_"
  if isPair then return s!"⟨{", ".intercalate texts}⟩"
  -- `rfl` cannot compute with a number that is still unknown.
  let numbers ← if !texts.contains "rfl" then pure [] else
    forallBoundedTelescope (← inferType head) arguments.size fun xs _ => (xs.zip arguments).toList.filterMapM fun (x, value) => do
      let decl ← x.fvarId!.getDecl
      return (value.nat?.filter fun _ => decl.binderInfo.isImplicit).map (s!"({decl.userName} := {·})")
  let words ← match [``Iff.mp, ``Iff.mpr, ``And.left, ``And.right, ``Eq.symm].find? head.isConstOf, texts with
    | some name, first :: others => pure (s!"{first}.{lastPart name}" :: others)
    | _, _ => pure ((← head.constName?.elim (oneLine head) shortName) :: numbers ++ texts)
  return (if words.length > 1 then enclosed else id) (" ".intercalate words)

end Hive
