import Hive.Testing.Table

/-! Tries a statement on small values. What it finds is a candidate, like any other. -/
open Lean Meta

namespace Hive

structure Counterexample where
  /-- Each variable's name and value. -/
  values : Array (String × String)
  /-- A tactic proof of the negated statement. -/
  proof : String
  deriving ToJson

private def refutes (table : Table) (assumptions : Array Expr) (claim : Expr) (row : Row) : BaseIO Bool :=
  ((· == some false) <$> table.test claim row) <&&>
    assumptions.allM fun code => (· != some false) <$> table.test code row

/-- Whether a few tests show, with no guess, that a goal of the search is false. -/
def isFalse (mvar : MVarId) : MetaM Bool := do
  forallTelescope (← instantiateMVars (← mvar.getType)) fun _ claim => do
    let table ← Table.ofContext claim 16 60000 3
    if ← table.interpreter.guessed.get then return false
    table.rows.anyM fun row => do
      table.interpreter.guessed.set false
      return (← table.test (table.compile claim) row) == some false && !(← table.interpreter.guessed.get)

private def weight (row : Row) : Nat := row.foldl (· + ·.weight) 0

private partial def shrink (fails : Row → BaseIO Bool) (row : Row) : BaseIO Row := do
  for i in [:row.size] do
    for value in row[i]!.neighbours do
      if value.weight < row[i]!.weight && (← fails (row.set! i value)) then
        return ← shrink fails (row.set! i value)
  return row

/-- Ways to prove a closed fact, for where the kernel cannot just compute it. -/
private def provers (definitions : Array String) : List String :=
  let listed := ", ".intercalate definitions.toList
  let direct := s!"first | decide +kernel | (intros; omega) | (simp [{listed}]; done) | ((repeat' constructor); done)"
  let unrolled := s!"simp only [{listed}, forIn]; repeat (rw [Lean.Loop.forIn_eq_of_monadTail]; simp +decide); done"
  ["decide +kernel", s!"first | decide +kernel | (norm_num [{listed}]; done)", direct,
    s!"{direct} | (intro h; cases h; done) | grind [{listed}] | (intro h; simpa [{listed}] using h 0) \
      | (intro h; simpa [{listed}] using h 1) | ({unrolled})"]

/-- A type in any universe is given as `ULift Nat`, which a person would call `Nat`. -/
private def unlifted (e : Expr) : Expr :=
  e.replace fun e => if e.isAppOfArity ``ULift 1 || e.isAppOfArity ``ULift.up 2 then e.appArg! else none

/-- The row's values as text, and the arguments that give them to the claim. `none` is a proof. -/
private def spell (variables : Array Expr) (row : Row) :
    MetaM (Array (String × String) × Array (Option String)) := do
  let mut (terms, values, arguments) := (#[], #[], #[])
  for x in variables, data in row do
    let type := (← inferType x).replaceFVars (variables.extract 0 terms.size) terms
    if (← isProp type) && !(data matches .term _) then
      (terms, arguments) := (terms.push (← mkSorry type false), arguments.push none)
      continue
    let term ← data.toTerm type
    terms := terms.push term
    if (← isClass? type).isSome then arguments := arguments.push (some "inferInstance")
    else
      values := values.push (toString (← x.fvarId!.getUserName).eraseMacroScopes, ← oneLine (unlifted term))
      arguments := arguments.push (some s!"({← withOptions (pp.proofs.set · true) (oneLine term)})")
  return (values, arguments)

/-- What a type variable may be. Those after the first are for classes that it is not in, or is too special for. -/
private def smallTypes : List String :=
  ["Nat", "Int", "Rat", "ZMod 4", "ZMod 2", "Nat × Nat", "FreeMonoid Nat", "DihedralGroup 3", "Multiplicative Int"]

/-- Whether the claim's classes all have an instance, if each of its type variables is this type. -/
private partial def hasInstances (type : Expr) : Expr → MetaM Bool
  | .forallE name domain body info => do
    if let .sort level := domain then
      if !level.isZero then return ← hasInstances type (body.instantiate1 (← lifted type level))
    if info.isInstImplicit && !domain.hasFVar then
      let some found ← synthInstance? domain | return false
      return ← hasInstances type (body.instantiate1 found)
    withLocalDecl name info domain (hasInstances type <| body.instantiate1 ·)
  | _ => return true

private partial def assumesClass : Expr → Bool
  | .forallE _ domain body info => info.isInstImplicit && domain.hasLooseBVars || assumesClass body
  | _ => false

private def typesFor (claim : Expr) : MetaM (List Expr) := do
  unless assumesClass claim do return [mkConst ``Nat]
  let types ← smallTypes.filterMapM fun text => observing? do
    let stx ← ofExcept (Parser.runParserCategory (← getEnv) `term text)
    (Elab.Term.withoutErrToSorry (Elab.Term.elabTermAndSynthesize stx none)).run'
  let fitting ← types.filterM (hasInstances · claim)
  -- A law that holds for the numbers is more likely to fail for the last of the others.
  return if fitting.isEmpty then [mkConst ``Nat] else (fitting.take 2 ++ fitting.reverse.take 2).eraseDups

/-- Candidates that refute the statement under a `¬`, the smallest values first. -/
def counterexamples (negation : MVarId) : MetaM (Array Counterexample) := withLCtx {} #[] do
  let claim := (← instantiateMVars (← negation.getType)).appArg!
  let definitions ← (← ownDefinitions #[claim]).mapM shortName
  let types ← typesFor claim
  let spelt ← forallTelescope claim fun variables claim => types.findSomeM? fun type => do
    -- Most mathematics cannot be computed, which a few rows show.
    let probe ← { ← Table.new claim 60000 with type }.extend variables 8 3
    let isStuck ← probe.rows.allM fun row => Option.isNone <$> probe.test (probe.compile claim) row
    if isStuck && (assumesClass (← mkForallFVars variables claim) || !probe.rows.isEmpty && !(← probe.interpreter.isSpent)) then
      return none
    let table ← { ← Table.new claim (if types.length > 1 then 150000 else 1500000) with type }.extend variables 200 7
    let fails := refutes table (← table.assumptions) (table.compile claim)
    let rows ← (← table.rows.filterM (fails ·)).extract 0 16 |>.mapM (shrink fails ·)
    let rows := rows.toList.eraseDups.mergeSort (weight · ≤ weight ·)
    let spelt ← rows.filterMapM fun row => observing? (spell variables row)
    return if spelt.isEmpty then none else some spelt
  return ((spelt.getD []).take 2).toArray.flatMap fun (values, arguments) =>
    (provers definitions).toArray.map fun prover =>
      let given := arguments.foldl (s!"{·} {·.getD s!"(by {prover})"}") ""
      { values, proof := s!"intro claim\nexact absurd (@claim{given}) (by {prover})" }

end Hive
