import Hive.Suggest.Loops

/-!
The facts that an invariant may be made of. They come from the goal, cut down to the part of the
input that is done; from the loop's own conditions; and from relations between its variables.
-/
open Lean Meta

namespace Hive

/-- The parts of a loop's state and the sizes of those, each with its first value. -/
partial def Loop.parts (loop : Loop) : MetaM (Array (Expr × Expr)) := do
  let rec split (x start : Expr) : MetaM (Array (Expr × Expr)) := do
    let type ← typeOf x
    let apply (name : Name) := do split (← mkAppM name #[x]) (← tidy (← mkAppM name #[start]))
    unless ← isDataType type do return #[]
    match type.getAppFn.constName? with
    | some ``Prod => return (← apply ``Prod.fst) ++ (← apply ``Prod.snd)
    | some `MProd => return (← apply `MProd.fst) ++ (← apply `MProd.snd)
    | some ``List => return #[(x, start)] ++ (← apply ``List.length)
    | some ``Array => return #[(x, start)] ++ (← apply ``Array.size)
    | some ``PUnit => return #[]
    | _ => return #[(x, start)]
  (loop.state.zip loop.start).flatMapM fun (x, start) => split x start

def Loop.mentions (loop : Loop) (e : Expr) : Bool := loop.state.any (e.containsFVar ·.fvarId!)

/-- A statement's quantified and atomic parts, with no bound variable. -/
private partial def clauses (e : Expr) : MetaM (Array Expr) := do
  let e := e.cleanupAnnotations
  if e.hasLooseBVars then return #[]
  match e.getAppFnArgs with
  | (``And, parts) | (``Or, parts) | (``Iff, parts) | (``Not, parts) => parts.flatMapM clauses
  | (``ite, #[_, c, _, a, b]) => #[c, a, b].flatMapM clauses
  | _ =>
    let some (premise, conclusion) := e.arrow? | return #[e]
    if ← isProp premise then #[premise, conclusion].flatMapM clauses else return #[e]

/-- What an `if` tests. A `match` on two values of one type is likely to compare them. -/
private def conditionsOf (e : Expr) : MetaM (Array Expr) := do
  if e.isAppOfArity ``ite 5 || e.isAppOfArity ``dite 5 then
    let condition := e.getArg! 1
    return if condition.hasLooseBVars then #[] else #[condition]
  let some info ← e.getAppFn.constName?.bindM getMatcherInfo? | return #[]
  let #[a, b] := e.getAppArgs.extract info.getFirstDiscrPos (info.getFirstDiscrPos + info.numDiscrs) | return #[]
  if a.hasLooseBVars || b.hasLooseBVars then return #[]
  return (← observing? (mkEq a b)).toArray

def less (a b : Expr) : Expr := mkApp4 (mkConst ``LT.lt [.zero]) (mkConst ``Nat) (mkConst ``instLTNat) a b

/-- Conditions on a position `j`, relative to the loop's counters. -/
private def regions (counters sizes : Array Expr) (j : Expr) : Array (Array Expr) :=
  counters.flatMap fun i =>
    #[#[less j i], #[mkNatLE i j], #[less i j]] ++
      sizes.flatMap fun n => #[#[mkNatLE (mkNatSub n i) j], #[mkNatLE i j, less j (mkNatSub n i)]]

/-- A statement about all or some positions, for those in each region only. -/
private def restricted (counters sizes : Array Expr) (e : Expr) : MetaM (Array Expr) := do
  let binder := if e.isAppOfArity ``Exists 2 then e.appArg! else e
  unless binder.isBinding && binder.bindingDomain!.isConstOf ``Nat do return #[]
  withLocalDeclD binder.bindingName! (mkConst ``Nat) fun j => do
    let body := binder.bindingBody!.instantiate1 j
    if e.isForall then (regions counters sizes j).mapM (mkForallFVars #[j] <| implication · body)
    else (regions counters #[] j).mapM fun region =>
      e.appFn!.app <$> mkLambdaFVars #[j] (conjunction (region.push body).toList)

/-- A statement with each of its parts that is about all or some positions cut down to those below `i`. -/
private partial def below (i e : Expr) : MetaM Expr := do
  let e := e.cleanupAnnotations
  if let some first := (← restricted #[i] #[] e)[0]? then return first
  if let some (premise, conclusion) := e.arrow? then
    return mkForall `h .default (← below i premise) (← below i conclusion)
  unless [``And, ``Or, ``Iff, ``Not].any e.isAppOf do return e
  return mkAppN e.getAppFn (← e.getAppArgs.mapM (below i))

/-- What the candidates are made from. -/
structure Vocabulary where
  parts : Array (Expr × Expr)
  counters : Array (Expr × Expr)
  /-- The numbers that do not depend on the state, such as the input's length. -/
  sizes : Array Expr
  /-- Each part of the input, with what stands for it part of the way through. -/
  cuts : Array (Expr × Expr)
  /-- The data that the goal and the loop speak of. -/
  inputs : Array Expr
  conditions : Array Expr
  /-- The goal's functions, other than the loop. -/
  operators : Array Operator
  /-- What the functions that those call give for the part of the input that is done. -/
  helpers : Array Expr

def Loop.vocabulary (loop : Loop) (target : Expr) : MetaM Vocabulary := do
  let isNat (e : Expr) := return (← typeOf e).isConstOf ``Nat
  let parts ← loop.parts
  let conditions ← (subterms loop.body).flatMapM conditionsOf
  let conditions := conditions ++ (← conditions.flatMapM clauses)
  let starts := parts.map (·.2) ++ (loop.walked.map (·.1)).toArray
  let mut inputs ← (distinct (← (#[target] ++ conditions ++ starts).flatMapM dataIn)).filterM fun e =>
    return !loop.mentions e && !includes e loop.call && !e.isAppOf ``List.range'
  for e in inputs do
    if (← typeOf e).isAppOf ``Array then
      inputs := inputs ++ #[← mkAppM ``Array.size #[e], ← mkAppM ``Array.toList #[e]]
    else if (← typeOf e).isAppOf ``List && e.isFVar then inputs := inputs.push (← mkAppM ``List.length #[e])
  inputs := distinct inputs
  let own ← parts.filterM fun (x, _) => isNat x <&&> pure (!x.isAppOf ``List.length && !x.isAppOf ``Array.size)
  -- A loop from 1 counts with `1 + i`. With `i` it would speak of `a[1 + j]`, which `grind` seldom matches.
  let own := own.filter fun (x, _) => !loop.counters.any (includes ·.1 x)
  let counters := (distinct (loop.counters ++ own)).extract 0 4
  let sizes ← inputs.filterM fun e => isNat e <&&> pure (e.hasFVar && e.approxDepth < 8)
  let lists ← inputs.filterM fun e => do
    return (← typeOf e).isAppOf ``List && (e.isFVar || e.isApp && e.appArg!.isFVar && !e.isAppOf ``List.range)
  let mut cuts := loop.walked.toArray
  for (i, _) in counters do
    cuts := cuts ++ sizes.map (·, i) ++ (← lists.mapM fun xs => return (xs, ← mkAppM ``List.take #[i, xs]))
  let operators := (← operatorsIn target).filter fun operator =>
    operator.arguments.size ≤ 2 && !operator.arguments.all isNumber && !loop.call.isAppOf operator.name
  let helpers ← (← ownDefinitions #[target]).flatMapM fun name => do
    let { levelParams := [], type := .forallE _ domain result _, .. } := (← getConstInfo name).toConstantVal | return #[]
    if target.getUsedConstants.contains name || result.hasLooseBVars || !(← isDataType result) then return #[]
    let arguments ← (distinct (cuts.map (·.2))).filterM fun part => return (← typeOf part) == domain
    return arguments.map (mkApp (mkConst name))
  return { parts, counters, sizes, cuts := distinct cuts, inputs, conditions := distinct conditions, operators, helpers }

private def Vocabulary.cut (words : Vocabulary) (e : Expr) : Array Expr :=
  words.cuts.filterMap fun (whole, part) => if includes e whole then replaceAll e whole part else none

/-- Likewise where `e` speaks of an array itself, not of its positions or its list. -/
private def Vocabulary.cutArrays (words : Vocabulary) (e : Expr) : MetaM (Array Expr) :=
  words.cuts.filterMapM fun (whole, part) => do
    let (``Array.toList, #[_, array]) := whole.getAppFnArgs | return none
    let isIndexed := [``getElem, ``getElem!, ``getElem?, ``Array.size].any e.getUsedConstants.contains
    if isIndexed || includes e whole || !includes e array then return none
    some <$> tidy (replaceAll e array (← mkAppM ``List.toArray #[part]))

/-- The goal, for each value that the loop could give if it stopped now. -/
def Loop.claims (loop : Loop) (words : Vocabulary) (target : Expr) : MetaM (Array Expr) := do
  let type ← typeOf loop.call
  let results := loop.results ++ (← words.parts.filterMapM fun (x, _) => return if (← typeOf x) == type then x else none)
  (distinct results).mapM (tidy <| replaceAll target loop.call ·)

/-- The goal's parts, as they would read if the loop stopped now. -/
private def fromGoal (loop : Loop) (words : Vocabulary) (target : Expr) : MetaM (Array Expr) := do
  -- The loop's own arguments must not be cut, so its value is put in first.
  let found ← (← loop.claims words target).flatMapM fun claim => return conjuncts claim ++ (← clauses claim)
  let counters := words.counters.map (·.1)
  (distinct found).flatMapM fun e => do
    let all := #[e] ++ words.cut e ++ (← words.cutArrays e) ++ (← restricted counters (words.sizes.extract 0 2) e) ++
      (← counters.mapM (below · e))
    return (all.filter loop.mentions).flatMap fun e => #[e, e.not?.getD (mkNot e)]

/-- That a condition held, or failed, in every round so far; and that an array's rest is untouched. -/
private def fromHistory (words : Vocabulary) : MetaM (Array Expr) := withVariable `j (mkConst ``Nat) fun j => do
  let mut found := #[]
  for (i, first) in words.counters do
    let upwards := if first.nat? == some 0 then #[less j i] else #[mkNatLE first j, less j i]
    for condition in words.conditions.filter (includes · i) do
      let earlier := replaceAll condition i j
      -- A second counter may come towards this one from the other end.
      let mirrored ← (words.counters.filter (includes earlier ·.1)).mapM fun (k, last) =>
        return replaceAll earlier k (mkNatSub (← tidy (mkNatAdd first last)) j)
      for fact in mirrored.push earlier do
        for region in [upwards, #[less i j, mkNatLE j first]] do
          found := found ++ (← #[fact, fact.not?.getD (mkNot fact)].mapM (mkForallFVars #[j] <| implication region ·))
  for (x, start) in words.parts do
    unless (← typeOf x).isAppOf ``Array do continue
    let some same ← observing? do mkEq (← mkAppM ``getElem! #[x, j]) (← mkAppM ``getElem! #[start, j]) | continue
    found := found ++ (← restricted (words.counters.map (·.1)) (words.sizes.extract 0 2) (← mkForallFVars #[j] same))
  return found

/-- That every item so far is below, or above, one of the loop's numbers. -/
private def aboutItems (loop : Loop) (words : Vocabulary) (target : Expr) : MetaM (Array Expr) := do
  unless [``Membership.mem, ``List.Pairwise].any target.getUsedConstants.contains do return #[]
  let some (_, done) := loop.walked | return #[]
  let item := (← typeOf done).appArg!
  unless isNumber item do return #[]
  let numbers ← (words.parts.map (·.1) ++ words.inputs.filter (·.isFVar)).filterM fun e => return (← typeOf e) == item
  withVariable `x item fun x => numbers.flatMapM fun y => do
    let member ← mkAppM ``Membership.mem #[done, x]
    let claims ← #[``LT.lt, ``LE.le, ``GT.gt, ``GE.ge, ``Ne].mapM (mkAppM · #[x, y])
    claims.mapM (mkForallFVars #[x] <| implication #[member] ·)

/-- That a term of the goal keeps its value as the state changes, alone or with an accumulator. -/
private def conserved (words : Vocabulary) : MetaM (Array Expr) :=
  (words.inputs.filter (·.isApp)).flatMapM fun whole => do
    let left := whole.replace fun e => (words.parts.find? fun (_, start) => e.isFVar && start == e).map (·.1)
    if left == whole then return #[]
    let type ← typeOf whole
    let accumulators ← (words.parts.map (·.1)).filterM fun x => return !includes left x && (← typeOf x) == type
    let joined ← if isNumber type then accumulators.flatMapM fun x => #[mkAdd, mkMul].mapM (· x left) else pure #[]
    (#[left] ++ joined).mapM (mkEq · whole)

/-- The equations and bounds between small terms that hold in some of the states reached. -/
private def relations (loop : Loop) (words : Vocabulary) (reached : Table) : MetaM (Array Expr) := do
  let table := reached.thin 14
  let parts := words.parts.map (·.1)
  let types := distinct (← parts.mapM typeOf)
  let constants ← types.flatMapM constantsOf
  let soFar := words.inputs.flatMap words.cut ++ words.helpers
  -- A variable may run one round ahead, as the second of two Fibonacci numbers does.
  let calls ← soFar.filterM fun e => e.getAppFn.constName?.elim (pure false) isOwn
  let ahead := calls.flatMap fun e => (words.counters.filter (includes e ·.1)).map fun (i, _) =>
    replaceAll e i (mkNatAdd i (mkNatLit 1))
  let others := distinct (constants ++ words.inputs ++ words.cuts.map (·.2) ++ soFar ++ ahead)
  let operators := distinct (words.operators ++ (← types.flatMapM Operator.basic))
  let mut found := #[]
  for (x, start) in words.parts do
    let (type, some column) := (← typeOf x, ← table.column x) | continue
    found := found.push (← mkEq x start)
    let seeds := (parts ++ others).filter fun e => !includes e x && !includes x e
    let seeds ← seeds.filterM fun e => return (← typeOf e) == type || e.isFVar || e.isAppOf ``List.take
    let terms ← table.enumerate seeds (operators.filter (·.result == type)) 150
    let terms := terms.filter (·.type == type)
    if let some term := terms.find? (·.column == column) then found := found.push (← mkEq x term.expr)
    unless isNumber type do continue
    let numbers (column : Array Data) := column.map (·.number?.getD 0)
    let small := (terms.filter (·.size == 1)).map fun term => (term.expr, numbers term.column)
    let (mine, one) := (numbers column, ← mkNumeral type 1)
    for (y, theirs) in small do
      let gaps := (mine.zip theirs).map fun (a, b) => b - a
      if gaps.all (0 ≤ ·) then found := found ++ #[← mkAppM ``LE.le #[x, y], ← mkAppM ``LT.lt #[x, y]]
      else if gaps.all (-1 ≤ ·) then found := found.push (← mkAppM ``LE.le #[x, ← mkAdd y one])
      if gaps.all (· ≤ 0) then found := found ++ #[← mkAppM ``LE.le #[y, x], ← mkAppM ``LT.lt #[y, x]]
      unless loop.mentions y do continue
      -- What is done and what is left often make up a whole that does not change.
      for (combine, build) in [((· + ·), mkAdd), ((· * ·), mkMul)] do
        let together := (mine.zip theirs).map fun (a, b) => (combine a b : Int)
        for (z, whole) in small.filter (!loop.mentions ·.1) do
          if together == whole then found := found.push (← mkEq (← build x y) z)
          if together.map (· + 1) == whole then found := found.push (← mkEq (← mkAdd (← build x y) one) z)
        if let some (_, first) := words.parts.find? (·.1 == y) then
          found := found.push (← mkEq (← build x y) (← tidy (← build start first)))
  return found

/-- Candidates that hold in a sample of the states that the loop reaches. -/
def Loop.atoms (loop : Loop) (words : Vocabulary) (target : Expr) (reached : Table) : MetaM (Array Expr) := do
  let all := (← conserved words) ++ (← relations loop words reached) ++ (← fromHistory words) ++
    (← fromGoal loop words target) ++ (← aboutItems loop words target)
  (distinct all).filterM ((reached.thin 24).holds ·)

end Hive
