import Hive.Shape

/-! Tries a statement on small values. What it finds is a candidate, like any other. -/
open Lean Meta

namespace Hive

/-- Small values of a type, smallest first. -/
partial def samples (type : Expr) (depth : Nat) : MetaM (Array Expr) := do
  let type ← whnfD type
  if type.isConstOf ``Nat then return (#[0, 1, 2, 3, 5, 10].take (2 * depth)).map mkNatLit
  if type.isConstOf ``Int then return (#[0, 1, -1, 2, -2, (3 : Int)].take (2 * depth)).map toExpr
  if type.isConstOf ``String then return #["", "a", "ab"].map toExpr
  if type.isConstOf ``Char then return #['a', 'b'].map toExpr
  if type.isProp then return #[mkConst ``False, mkConst ``True]
  if let .forallE name domain range _ := type then
    if range.hasLooseBVars then return #[]
    let constant := ((← samples range (depth - 1)).take 2).map (mkLambda name .default domain)
    return if ← isDefEq domain range then constant.push (mkLambda name .default domain (.bvar 0))
      else constant
  if (← synthInstance? (← mkAppM ``OfNat #[type, mkRawNatLit 2]) <|> pure none).isSome then
    return ← #[0, 1, 2, 3, 255].mapM (mkNumeral type)
  let some (.inductInfo info) := type.getAppFn.constName?.bind (← getEnv).find? | return #[]
  let mut found := #[]
  for name in info.ctors do
    let start := mkAppN (mkConst name type.getAppFn.constLevels!) (type.getAppArgs.take info.numParams)
    if depth > 0 || (← getConstInfoCtor name).numFields == 0 then
      found := found ++ (← (← fill start).filterM fun value => do isDefEq (← inferType value) type)
  return ((found.toList.mergeSort (·.sizeWithoutSharing ≤ ·.sizeWithoutSharing)).take 14).toArray
where
  fill (partial_ : Expr) : MetaM (Array Expr) := do
    let .forallE _ field _ _ ← whnfD (← inferType partial_) | return #[partial_]
    let values ← if ← isProp field then
        try
          let holds ← withTransparency .all (whnf (← mkDecide field))
          if holds.isConstOf ``true then pure #[← mkDecideProof field] else pure #[]
        catch _ => pure #[]
      else pure ((← samples field (max 1 (depth - 1) - (if depth == 1 && field == type then 1 else 0))).take 5)
    values.flatMapM fun value => fill (partial_.app value)

structure Counterexample where
  /-- Each variable's name and value. -/
  values : Array (String × String)
  /-- A tactic proof of the negated statement. -/
  proof : String
  deriving ToJson

private structure Binder where
  name : Name
  variable_ : Expr
  type : Expr
  /-- For a hypothesis, the Boolean that decides it. -/
  test : Option Expr

private def evaluate (test : Expr) : MetaM (Option Bool) := do
  match Kernel.whnf (← getEnv) {} test with
  | .ok (.const ``true _) => return true
  | .ok (.const ``false _) => return false
  | _ => return none

/-- Depth first, over the samples whose ranks add up to exactly `rank`. -/
private partial def assign (binders : Array Binder) (claim : Expr) (fuel : IO.Ref Nat)
    (known : IO.Ref (Std.HashMap Expr (Array Expr))) (rank : Nat) (values : Array Expr) :
    MetaM (Option (Array Expr)) := do
  if (← fuel.get) == 0 then return none
  let close (e : Expr) := e.replaceFVars ((binders.take values.size).map (·.variable_)) values
  let next := assign binders claim fuel known
  let some binder := binders[values.size]? | do
    if rank > 0 then return none
    fuel.modify (· - 1)
    return if (← evaluate (close claim)) == some false then values else none
  if let some test := binder.test then
    let test := close test
    unless (← evaluate test) == some true do
      fuel.modify (· - 1)
      return none
    let proof := mkApp3 (mkConst ``of_decide_eq_true) test.appFn!.appArg! test.appArg! reflBoolTrue
    return ← next rank (values.push proof)
  let type := close binder.type
  let choices ← (← known.get)[type]?.getDM (samples type 3)
  known.modify (·.insert type choices)
  for i in [:min choices.size (rank + 1)] do
    if let some found ← next (rank - i) (values.push choices[i]!) then return found
  return none

private def decider (claim : Expr) : MetaM Expr := do
  try mkDecide claim catch _ => mkDecide (← (← unfoldDefinition? claim).getDM failure)

/-- Fixes leading types as `Nat` and finds their instances; the rest is sampled. -/
private partial def search (claim : Expr) (fuel : Nat) (binders : Array Binder)
    (arguments : Array (Name × Expr)) : MetaM (Option (Array (Name × Expr))) := do
  if let .forallE name type body info := (← whnfCore claim).cleanupAnnotations then
    let fix (value : Expr) (name : Name) := search (body.instantiate1 value) fuel binders (arguments.push (name, value))
    if let .sort (.succ level) := type then
      let nat := mkConst ``Nat
      return ← fix (if level.isZero then nat else .app (mkConst ``ULift [level, .zero]) nat) name
    if info.isInstImplicit && !type.hasFVar then return ← fix (← synthInstance type) `inst
    let test ← if ← isProp type then observing? (decider type) else pure none
    -- A hypothesis that cannot be computed, such as a sketch's earlier step, is proved afterwards.
    if test.isNone && (← isProp type) then return ← fix (← mkSorry type false) name
    return ← withLocalDeclD name type fun x =>
      search (body.instantiate1 x) fuel (binders.push ⟨name, x, type, test⟩) (arguments.push (name, x))
  let test ← decider claim
  let (fuel, known) := (← IO.mkRef fuel, ← IO.mkRef {})
  for rank in [:16] do
    if let some values ← assign binders test fuel known rank #[] then
      return some <| arguments.map fun (name, value) =>
        (name, value.replaceFVars (binders.map (·.variable_)) values)
  return none

/-- Values that make a closed statement false, within `fuel` evaluations. -/
def falsify (claim : Expr) (fuel : Nat) : MetaM (Option (Array (Name × Expr))) :=
  tryCatchRuntimeEx (withLCtx {} #[] (search claim fuel #[] #[])) fun _ => pure none

def counterexample? (negation : MVarId) (fuel : Nat) : MetaM (Option Counterexample) := do
  let some arguments ← falsify (← negation.getType).appArg! fuel | return none
  let mut (values, terms) := (#[], "")
  for (name, value) in arguments do
    if value.isSorry then terms := terms ++ " (by intros; first | omega | (simp; done))"
    else if ← isProof value then terms := terms ++ " (by decide +kernel)"
    else if (← isClass? (← inferType value)).isSome then terms := terms ++ " inferInstance"
    else
      let text ← withOptions (pp.proofs.set · true) (oneLine value)
      (values, terms) := (values.push (toString name.eraseMacroScopes, ← oneLine value), terms ++ s!" ({text})")
  return some { values, proof := s!"intro claim\nexact absurd (@claim{terms}) (by decide +kernel)" }

end Hive
