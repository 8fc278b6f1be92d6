import Hive.Suggest.Suggestion

/-!
Guesses lemmas about the recursive functions that a goal leads to: what each one equals, and what
the goal's other functions and predicates make of its result. Only those that pass tests are kept.
-/
open Lean Meta

namespace Hive

private def maxLemmas := 10

private def Operator.isRecursive (operator : Operator) : MetaM Bool := do
  if operator.name == ``List.foldl || operator.name == ``List.foldr then return true
  isOwn operator.name <&&> pure (recursiveBody? (← getEnv) operator.name).isSome

/-- The functions in a definition, with the types and instances that this use gives it. -/
private def Operator.callees (operator : Operator) : MetaM (Array Operator) := do
  unless (← isOwn operator.name) && (← unfoldable operator.name) do return #[]
  let info ← getConstInfo operator.name
  let some value := recursiveBody? (← getEnv) operator.name <|> info.value? | return #[]
  let call := operator.function.getLambdaBody
  operatorsIn ((value.instantiateLevelParams info.levelParams call.getAppFn.constLevels!).beta call.getAppArgs)

/-- Every function that some lead to, each after those that it calls. -/
private partial def reachable (operators : Array Operator) (found : Array Operator := #[])
    (visiting : List Name := []) : MetaM (Array Operator) :=
  operators.foldlM (init := found) fun found operator => do
    if found.contains operator || visiting.contains operator.name || found.size > 30 then return found
    return (← reachable (← operator.callees) found (operator.name :: visiting)).push operator

private def Operator.binders (operator : Operator) : List (Name × Expr) :=
  let rec names : Expr → List Name
    | .lam name _ body _ => name :: names body
    | _ => []
  (names operator.function).zip operator.arguments.toList

private structure Theory where
  table : Table
  operators : Array Operator
  /-- The functions and predicates that the goal itself applies. -/
  observers : Array Operator
  /-- The goal's numerals. -/
  constants : Array Expr
  aboutPermutations : Bool

/-- A guess, with the variables that it is about. -/
private structure Guess where
  variables : Array Expr
  premises : Array Expr
  claim : Expr

/-- What may have to be assumed: that the goal's predicates hold, and that positions are in range. -/
private def Theory.conditions (theory : Theory) (xs : Array Expr) : MetaM (Array Expr) := do
  let mut found := #[]
  for x in xs do
    let type ← typeOf x
    for observer in theory.observers.filter (·.arguments == #[type]) do
      let applied := observer.function.beta #[x]
      if observer.result.isProp then found := found.push applied
      if observer.result.isConstOf ``Bool then found := found.push (← mkEq applied (toExpr true))
    for size in [``Array.size, ``List.length].filter (type.isAppOf ·.getPrefix) do
      for n in xs do
        if (← typeOf n).isConstOf ``Nat then found := found.push (mkNatLE n (← mkAppM size #[x]))
  return found

/-- Some of the premises under which a claim passes every test, if it does under all of them. -/
private def needed (table : Table) (premises : Array Expr) (claim : Expr) : MetaM (Option (Array Expr)) := do
  let passes (premises : Array Expr) : MetaM Bool := do
    let table ← table.filter (conjunction premises.toList)
    pure (table.rows.size ≥ 8) <&&> table.holds claim
  -- A claim about a prefix is easier to prove with its bound, even where it holds without.
  let bounds := premises.filter (·.isAppOf ``LE.le && (claim.find? (·.isConstOf ``List.take)).isSome)
  if ← passes bounds then return some bounds
  unless ← passes premises do return none
  some <$> premises.foldlM (init := premises) fun kept premise => do
    return if ← passes (kept.erase premise) then kept.erase premise else kept

/-- The simplest thing that the tests say of `left`, in terms that do not have `inner` in them. -/
private def Theory.describe (theory : Theory) (xs : Array Expr) (left inner : Expr) (hints : Array Expr) :
    MetaM (Array Guess) := do
  let (table, type) := (← theory.table.extend xs 70 4, ← typeOf left)
  let conditions ← theory.conditions xs
  let guess (claim : Expr) : MetaM (Option Guess) :=
    return (← needed table (conditions.erase claim) claim).map (⟨xs, ·, claim⟩)
  if type.isProp then if let some found ← guess left then return #[found]
  if type.isConstOf ``Bool then if let some found ← guess (← mkEq left (toExpr true)) then return #[found]
  let types := distinct ((← xs.mapM typeOf).push type)
  let seeds := xs ++ hints ++ theory.constants ++ (← types.flatMapM constantsOf)
  -- A function is not explained by those that call it.
  let mut operators ← theory.operators.filterM fun other => do
    if inner.isAppOf other.name then return left != inner
    return left.isAppOf other.name || !(← ownDefinitions #[other.function]).any inner.isAppOf
  for type in types do
    operators := operators ++ (← Operator.basic type)
    if type.isAppOf ``Array then operators := operators ++ (← Operator.basic (← mkAppM ``List #[type.appArg!]))
  if type.isProp then operators ← Operator.basic type
  let usual := if left == inner then conditions.filter (·.isAppOf ``LE.le) else conditions
  let guarded ← table.filter (conjunction usual.toList)
  let sample := (if guarded.rows.size ≥ 12 && !type.isProp then guarded else table).thin (if type.isProp then 60 else 14)
  let some column ← sample.column left | return #[]
  let terms := (← sample.enumerate seeds (distinct operators) 700).filter fun term =>
    term.type == type && !includes term.expr inner
  for term in (terms.filter (·.column == column)).extract 0 1 do
    let claim ← if type.isProp then pure (mkIff left term.expr) else mkEq left term.expr
    if let some found ← guess claim then return #[found]
  let bag (column : Array Data) := column.map (·.items?.map Data.sorted)
  let mut claims := #[]
  if type.isAppOf ``List && theory.aboutPermutations && left == inner then
    claims ← ((terms.filter (bag ·.column == bag column)).extract 0 1).mapM (mkAppM ``List.Perm #[left, ·.expr])
  for term in terms.filter (fun term => term.size == 1 && term.expr.hasFVar && left != inner) do
    if isNumber type then claims := claims ++ #[← mkAppM ``LE.le #[left, term.expr], ← mkAppM ``LE.le #[term.expr, left]]
    if type.isProp then claims := claims ++ #[implication #[left] term.expr, implication #[term.expr] left]
  return (← claims.filterMapM guess).extract 0 2

/-- Whether it is the target with other names for its variables, which a plain induction does as well. -/
private def Guess.restates (guess : Guess) (target : Expr) : MetaM Bool :=
  forallTelescope target fun _ target => withNewMCtxDepth do
    let (unknowns, _, claim) ← forallMetaTelescope (← mkForallFVars guess.variables guess.claim)
    unless guess.premises.isEmpty && (← withReducible (isDefEq claim target)) do return false
    let values ← unknowns.mapM instantiateMVars
    return values.all (fun value => value.isFVar || value.isMVar) && distinct values == values

private def Guess.suggest (guess : Guess) (inner : Expr) (number : Nat) : MetaM Suggestion := do
  let first := inner.getAppArgs.filter guess.variables.contains
  let all := first ++ guess.variables.filter fun x => !first.contains x && includes guess.claim x
  let name := freshName (← takenNames) (.mkSimple s!"key{number}") false
  let plain (x : Expr) := do
    let others := (all.erase x).filter first.contains
    let general ← if others.isEmpty then pure "" else pure s!" generalizing {← namesOf others}"
    return s!"intro {← namesOf first}\ninduction {← namesOf #[x]}{general}"
  let openings ← if ← isOwn inner.getAppFn.constName!
    then pure #[s!"intro {← namesOf first}\nfun_induction {← callText inner}"] else pure #[]
  let major := (recursionArgument? (← getEnv) inner.getAppFn.constName!).bind (inner.getAppArgs[·]?)
  let majors ← major.elim (first.filterM fun x => do
    return (← typeOf x).isConstOf ``Nat || (← typeOf x).isAppOf ``List) (pure #[·])
  return {
    tactic := ← stating name (← mkForallFVars all (implication guess.premises guess.claim))
    openings := openings ++ (← ((majors.filter first.contains).extract 0 2).mapM plain) }

/-- Guesses about `outer (inner ..)`, with `inner`'s result at each argument that can take it. -/
private def Theory.compose (theory : Theory) (outer : Operator) (xs : Array Expr) (inner : Expr)
    (use : Guess → MetaM Unit) : MetaM Unit := do
  let type ← typeOf inner
  let some position := outer.arguments.findIdx? (· == type) | return
  withVariables (outer.binders.eraseIdx position) fun ys => do
    let observe (e : Expr) := outer.function.beta (ys.insertIdx! position e)
    let mut hints := (← xs.filterM fun x => return (← typeOf x) == type).map observe
    for y in ys do
      let own ← typeOf y
      for x in xs do
        if outer.result.isProp && (← typeOf x) == own then hints := hints.push (← mkEq y x)
        if own.isArrow && (← typeOf x) == own.bindingDomain! then hints := hints.push (y.app x)
        -- A stack with the value of `x` on top.
        for observer in theory.observers do
          if own.isAppOf ``List && observer.result == own.appArg! && observer.arguments == #[← typeOf x] then
            hints := hints.push (← mkAppM ``List.cons #[observer.function.beta #[x], y])
    -- What a function does with a list often shows only with more to follow, as with compiled code.
    if type.isAppOf ``List && !ys.isEmpty && !outer.result.isProp && (← isOwn outer.name <&&> outer.isRecursive) then
      withVariable `rest type fun rest => do
        let longer := observe (← mkAppM ``HAppend.hAppend #[inner, rest])
        unless inner.isAppOf ``HAppend.hAppend do (← theory.describe (xs ++ ys.push rest) longer inner hints).forM use
    (← theory.describe (xs ++ ys) (observe inner) inner hints).forM use

/-- A relation between lists often holds whatever follows them, and only that can be proved by induction. -/
private partial def framed (target : Expr) : MetaM (Array Suggestion) := do
  unless (← ownPredicates #[target]).any target.isAppOf do return #[]
  let rec lists (e : Expr) : MetaM (Array Expr) := do
    if (← typeOf e).isAppOf ``List then return #[e]
    if e == target || (← isConstructorApp e) then e.getAppArgs.flatMapM lists else return #[]
  let found ← lists target
  unless found.any (·.isAppOf ``List.nil) do return #[]
  let types := distinct (← found.mapM typeOf)
  withVariables (types.toList.map (`rest, ·)) fun rests => do
    let rec append (list rest : Expr) : MetaM Expr := do
      if list.isAppOf ``List.nil then return rest
      if list.isAppOf ``List.cons then list.appFn!.app <$> append list.appArg! rest
      else mkAppM ``HAppend.hAppend #[list, rest]
    let longer ← found.mapM fun list => do append list rests[types.idxOf (← typeOf list)]!
    let claim := target.replace fun e => (found.idxOf? e).map (longer[·]!)
    let variables ← (← dataIn target).filterM fun x => pure x.isFVar
    return #[{
      tactic := ← stating `key (← mkForallFVars rests claim)
      openings := ← variables.mapM fun x => return s!"induction {← namesOf #[x]}"
      uses := #["simpa using key" ++ String.join (types.toList.map fun _ => " []")] }]

def lemmas (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let terms := #[target] ++ (← (← hypotheses).mapM (instantiateMVars ·.type))
  let stated := distinct (← terms.flatMapM operatorsIn)
  let operators ← reachable stated
  let found ← IO.mkRef (← framed target)
  -- Hypotheses would only narrow the tests of the few variables that the lemmas share with the goal.
  let table ← Table.new target 12000000
  let table ← table.extend (← (← localVariables).filterM (not <$> isProof ·)) 70 4
  let mentions (name : Name) := terms.any fun e => (e.find? (·.isConstOf name)).isSome
  let isConstructor (operator : Operator) := return (← getConstInfo operator.name) matches .ctorInfo _
  let observers ← stated.filterM fun operator => do
    return !(← isConstructor operator) && !operator.arguments.all isNumber
  let constants := (distinct (terms.flatMap subterms)).filter (·.nat?.isSome)
  let theory : Theory := { table, operators, observers, constants, aboutPermutations := mentions ``List.Perm }
  let recursive ← operators.filterM (·.isRecursive)
  -- The predicates that the goal's own are defined with.
  let helpers := recursive.filter fun operator =>
    !observers.contains operator && (operator.result.isProp || operator.result.isConstOf ``Bool)
  let appends := operators.filter (·.name == ``HAppend.hAppend)
  for inner in appends ++ recursive do
    let recurses := recursive.contains inner
    withVariables inner.binders fun xs => do
      let call := inner.function.beta xs
      let use (guess : Guess) : MetaM Unit := do
        if ← guess.restates target then return
        let suggestion ← guess.suggest call ((← found.get).size + 1)
        found.modify (·.push suggestion)
      if (← found.get).size ≥ maxLemmas then return
      if recurses then
        let direct ← theory.describe xs call call #[]
        direct.forM use
        if direct.any (·.claim.isEq) then return
      let mut outers := (helpers ++ observers).filter fun outer => outer != inner && (recurses || recursive.contains outer)
      if recurses && inner.result.isAppOf ``List && (mentions ``List.Pairwise || outers.any (·.result.isProp)) then
        let member ← Operator.named? ``Membership.mem #[inner.result, inner.result.appArg!]
        outers := member.toArray ++ outers.filter (·.name != ``Membership.mem)
      for outer in outers do theory.compose outer xs call use
  return (← found.get).extract 0 maxLemmas

end Hive
