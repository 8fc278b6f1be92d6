import Hive.Internals
import Hive.Testing.Value

/-!
Runs programs and statements on small values. It needs neither the compiler nor a `Decidable`
instance, it stops after a set number of steps, and it can list a function's calls. It is not
trusted: what it finds is only ever a candidate.
-/
open Lean Meta

namespace Hive

/-- The numbers and characters that a program mentions. Its behaviour tends to change at them. -/
structure Literals where
  numbers : Array Nat := #[]
  characters : Array Char := #[]

/-- Each term's loose variables stand for the values that come with it, the last one innermost. -/
structure Interpreter where
  value : Expr → Array Data → BaseIO (Option Data)
  /-- The arguments of each call of a function while a term is computed. -/
  calls : Name → Expr → Array Data → BaseIO (Option (Array (Array Data)))
  /-- A random value of a type, up to a size. -/
  sample : Expr → Array Data → Nat → BaseIO (Option Data)
  /-- Set when a quantifier was settled by trying only some of its values. -/
  guessed : IO.Ref Bool
  /-- Whether it has taken all of its steps. -/
  isSpent : BaseIO Bool
  random : Random

private unsafe structure Machine where
  env : Environment
  known : IO.Ref (Std.HashMap Expr Value)
  steps : IO.Ref Nat
  /-- A function, and the arguments of its calls so far. -/
  watched : IO.Ref (Name × Array (Array Value))
  guessed : IO.Ref Bool
  random : Random
  literals : Literals

private def maxDepth := 3000
private def maxRange := 200
private def stepsPerTerm := 20000

/-- What a quantifier's body asks of its variable first, each with its number of binders between. -/
private partial def guards (universal : Bool) (body : Expr) (depth : Nat := 0) : List (Expr × Nat) :=
  match universal, body.consumeMData with
  | true, .forallE _ guard rest _ => guards false guard depth ++ guards true rest (depth + 1)
  | false, .app (.app (.const ``And _) a) b => guards false a depth ++ guards false b depth
  | false, .app (.app (.const ``Exists _) guard) (.lam _ _ rest _) =>
    (guard, depth) :: guards false rest (depth + 1)
  | false, guard => [(guard, depth)]
  | _, _ => []

private unsafe def Machine.inspect (machine : Machine) (action : MetaM α) : Run α :=
  fun _ => (inspectEnv machine.env action).toEIO fun _ => ()

/-- The constructor's position and fields, for a value of an inductive type or a proof of one. -/
private unsafe def Machine.destruct (machine : Machine) (type : InductiveVal) (value : Value) :
    Run (Nat × Array Value) := do
  if type.name == ``Eq || type.name == ``HEq then return (0, #[])
  match ← value.force, type.ctors.map machine.env.find? with
  | .nat 0, _ => return (0, #[])
  | .nat (n + 1), _ => return (1, #[.nat n])
  | .node constructor position fields, _ => if constructor == ``String then stuck else return (position, fields)
  | .erased, [some (.ctorInfo info)] => return (0, (List.replicate info.numFields .erased).toArray)
  | _, _ => stuck

/-- Real numbers are tested at rational ones. Of the library's functions on them, only instances have a twin there. -/
private unsafe def Machine.rational? (machine : Machine) (name : Name) : Run (Option Expr) := do
  if name == `Real then return mkConst ``Rat
  let some info := (machine.env.find? name).filter (·.type.getUsedConstants.contains `Real) | return none
  if !isInstanceCore machine.env name then
    if (`Real).isPrefixOf name && !(info matches .thmInfo _) then stuck else return none
  if (machine.env.getModuleIdxFor? name).isNone then return none
  some <$> machine.inspect (synthInstance (info.type.replace fun e => if e.isConstOf `Real then mkConst ``Rat else none))

mutual

private unsafe def Machine.eval (machine : Machine) (scope : List Value) (e : Expr) : Run Value := do
  if (← machine.steps.modifyGet fun left => (left, left - 1)) == 0 || (← read) > maxDepth then stuck
  if e.hasLooseBVars then return ← withReader (· + 1) (machine.step scope e)
  if let some value := (← machine.known.get)[e]? then return value
  let before ← machine.guessed.swap false
  let value ← withReader (· + 1) (machine.step scope e)
  unless ← machine.guessed.modifyGet fun now => (now, now || before) do
    machine.known.modify (·.insert e value)
  return value

private unsafe def Machine.later (machine : Machine) (scope : List Value) : Expr → Run Value
  | .bvar number => pure scope[number]!
  | e => Value.delay (machine.eval scope e)

private unsafe def Machine.step (machine : Machine) (scope : List Value) : Expr → Run Value
  | .bvar number => scope[number]!.force
  | .app (.app (.const ``Exists _) type) (.lam _ _ body _) => machine.quantify scope false type body
  | .app function argument => do (← machine.eval scope function).apply (← machine.later scope argument)
  | .lam _ _ body _ => pure (.function fun x => machine.eval (x :: scope) body)
  | .letE _ _ value body _ => do machine.eval ((← machine.later scope value) :: scope) body
  | .forallE _ type body _ => machine.quantify scope true type body
  | .mdata _ e => machine.eval scope e
  | .const name _ => machine.constant name
  | .sort level => pure (.type (if level.isZero then `Prop else `Sort) #[])
  | .lit (.natVal n) => pure (.nat n)
  | .lit (.strVal text) => machine.ofData (.ofChars (.ofList (text.toList.map .ofChar)))
  | .proj `Real .. => stuck
  | .proj _ number e => do
    match ← machine.eval scope e with
    | .node constructor _ fields => if constructor == ``String then stuck else fields[number]!.force
    | .erased => return .erased
    | _ => stuck
  | _ => stuck

private unsafe def Machine.ofData (machine : Machine) : Data → Run Value
  | .nat n => pure (.nat n)
  | .truth holds => pure (.truth holds)
  | .node constructor position fields => .node constructor position <$> fields.mapM machine.ofData
  | .term e => machine.eval [] e
  | .erased => pure .erased
  | .except argument result usual => pure <| .function fun x => do
    machine.ofData (if (← x.toData) == argument then result else usual)
  | .function results => pure <| .function fun x => do
    if results.isEmpty then x.force
    else machine.ofData results[(hash (← x.toData)).toNat / 64 % results.size]!

private unsafe def Machine.constant (machine : Machine) (name : Name) : Run Value := do
  if let some (arity, body) := builtin? machine.env name then return ← Value.curry arity body
  if let some rational ← machine.rational? name then return ← machine.eval [] rational
  let inductive? (name : Name) : Run InductiveVal := machine.inspect (getConstInfoInduct name)
  match machine.env.find? name with
  | some (.thmInfo _) => return .erased
  | some (.ctorInfo info) =>
    let (isProof, proofs) ← machine.inspect <| forallTelescope info.type fun xs type => do
      return (← isProp type, ← xs.mapM Meta.isProof)
    if isProof then return .erased
    Value.curry proofs.size fun xs => pure <| .node name info.cidx <|
      ((xs.zip proofs).extract info.numParams xs.size).map fun (x, isProof) => if isProof then .erased else x
  | some (.inductInfo info) =>
    let isPredicate ← machine.inspect (isPropFormerType info.type)
    Value.curry (info.numParams + info.numIndices) fun xs =>
      if isPredicate then .truth <$> info.ctors.anyM (machine.derives · xs) else pure (.type name xs)
  | some (.recInfo info) =>
    let some first := info.rules.head? | stuck
    let type ← inductive? first.ctor.getPrefix
    Value.curry (info.getMajorIdx + 1) fun xs => do
      let (position, fields) ← machine.destruct type xs.back!
      (← machine.eval [] info.rules[position]!.rhs).applyAll (xs.extract 0 info.getFirstIndexIdx ++ fields)
  | some (.defnInfo info) =>
    if isCasesOnRecursor machine.env name then
      let type ← inductive? name.getPrefix
      let major := type.numParams + 1 + type.numIndices
      return ← Value.curry (major + 1 + type.ctors.length) fun xs => do
        let (position, fields) ← machine.destruct type xs[major]!
        xs[major + 1 + position]!.applyAll fields
    let some written := recursiveBody? machine.env name | machine.eval [] info.value
    Value.curry (max 1 info.type.getForallBinderNames.length) fun xs => do
      machine.watched.modify fun (watched, calls) => (watched, if watched == name then calls.push xs else calls)
      (← machine.eval [] written).applyAll xs
  | _ => stuck

/-- Whether one constructor of an inductive predicate proves it of these arguments. -/
private unsafe def Machine.derives (machine : Machine) (constructor : Name) (arguments : Array Value) :
    Run Bool := do
  let some (.ctorInfo info) := machine.env.find? constructor | stuck
  let given := (info.type.getForallBody.getAppArgs.zip arguments).extract info.numParams arguments.size
  let some bound ← given.foldlM (init := some []) fun bound (pattern, value) =>
    bound.bindM (machine.bind pattern value) | return false
  let rec premises (scope : List Value) (left : Nat) : Expr → Run Bool
    | .forallE _ type rest _ => do
      let next (value : Value) := premises (value :: scope) (left - 1) rest
      if let some value := bound.lookup (left - 1) then return ← next value
      match ← machine.eval scope type with
      | .truth holds => pure holds <&&> next .erased
      | type =>
        machine.guessed.set true
        (← machine.someValues type).anyM next
    | _ => given.allM fun (pattern, value) =>
      return (← (← machine.eval scope pattern).toData) == (← value.toData)
  premises (arguments.extract 0 info.numParams).toList.reverse info.numFields
    (info.type.getForallBodyMaxDepth info.numParams)

/-- Adds the variables that matching a pattern binds. `none`: their constructors differ. -/
private unsafe def Machine.bind (machine : Machine) (pattern : Expr) (value : Value)
    (bound : List (Nat × Value)) : Run (Option (List (Nat × Value))) := do
  if let .bvar number := pattern then return (number, value) :: bound
  let some (.ctorInfo info) := pattern.getAppFn.constName?.bind machine.env.find? | return bound
  let .node constructor _ fields ← value.force | return bound
  if constructor != info.name then return none
  let patterns := pattern.getAppArgs.extract info.numParams pattern.getAppNumArgs
  (patterns.zip fields).foldlM (init := some bound) fun bound (pattern, field) =>
    bound.bindM (machine.bind pattern field)

/-- All the values that a guard such as `i < n` or `x ∈ xs` leaves for a variable. -/
private unsafe def Machine.range? (machine : Machine) (scope : List Value) (type : Value)
    (guards : List (Expr × Nat)) : Run (Option (Array Value)) := do
  for (guard, depth) in guards do
    let (x, limit) := match guard.getAppFnArgs with
      | (``LT.lt, #[_, _, x, limit]) | (``LE.le, #[_, _, x, limit]) | (``GT.gt, #[_, _, limit, x])
      | (``Membership.mem, #[_, _, _, limit, x]) => (x, limit)
      | _ => (guard, guard)
    if x != .bvar depth || (List.range (depth + 1)).any limit.hasLooseBVar then continue
    match ← machine.eval scope (limit.lowerLooseBVars (depth + 1) (depth + 1)), type with
    | .nat n, .type ``Nat _ => if n < maxRange then return some ((Array.range (n + 1)).map .nat)
    | list@(.node ``List.cons ..), _ | list@(.node ``List.nil ..), _ | list@(.node ``Array.mk ..), _ =>
      if guard.isAppOf ``Membership.mem then return ← list.items
    | _, _ => pure ()
  return none

private unsafe def Machine.someValues (machine : Machine) : Value → Run (Array Value)
  | .type ``Nat _ => pure ((Array.range 11).map .nat)
  | .type ``Int _ => pure (#[0, 1, -1, 2, -2, 3, -3, 4, -4, 5, 6].map .ofInt)
  | type => do
    let found ← (Array.range 16).filterMapM fun n => try some <$> machine.sample type (n / 4) catch _ => pure none
    if found.isEmpty then stuck else found.toList.eraseDups.toArray.mapM machine.ofData

/-- A `∀` or an `∃`. A `∀` whose body is a type is a type of functions. -/
private unsafe def Machine.quantify (machine : Machine) (scope : List Value) (universal : Bool)
    (type body : Expr) : Run Value := do
  let type ← machine.eval scope type
  let range? ← match type with
    | .truth holds => pure (some (if holds then #[.erased] else #[]))
    | _ => machine.range? scope type (guards universal body)
  for x in ← range?.getDM (machine.someValues type) do
    match ← machine.eval (x :: scope) body with
    | .truth holds => if holds != universal then return .truth holds
    | result => return .type `Function #[type, result]
  if range?.isNone then machine.guessed.set true
  return .truth universal

private unsafe def Machine.sample (machine : Machine) (type : Value) (size : Nat) : Run Data := do
  let below (bound : Nat) : Run Nat := machine.random.below bound
  let list (item : Value) : Run Data := do
    -- Items from a narrow range, and sorted ones, are what preconditions tend to ask for.
    let range ← below (size + 2)
    let items ← (List.range (← below (size + 2))).mapM fun _ => machine.sample item range
    return .ofList <| match ← below 6 with
      | 0 => Data.sorted items
      | 1 => (Data.sorted items).eraseDups
      | _ => items
  let { numbers, characters } := machine.literals
  let number : Run Nat := do
    if numbers.isEmpty || size < 2 || (← below 8) > 0 then below (size + 2)
    else return (← machine.random.pick numbers) + (← below 3) - 1
  match ← type.force with
  | .truth true => return .erased
  | .type `Prop _ => return .truth ((← below 3) > 0)
  | .type ``Nat _ => .nat <$> number
  | .type ``Int _ => return .ofInt ((← number) + (← below 2) - (size / 2 + 1 : Nat))
  | .type ``Rat _ => return .ofRat Data.rationals[← below (min Data.rationals.size (3 + 2 * size))]!
  | .type `Multiset #[item] => return .ofMultiset (Data.sorted ((← list item).items?.getD []))
  | .type `Finset #[item] => return .ofFinset (Data.sorted ((← list item).items?.getD [])).eraseDups
  | .type ``Char _ =>
    if !characters.isEmpty && (← below 3) == 0 then .ofChar <$> machine.random.pick characters
    else return .ofChar "abA1 B0!".toList[← below (min 8 (size + 2))]!
  | .type ``String _ => .ofChars <$> list (.type ``Char #[])
  | .type ``List #[item] => list item
  | .type ``Array #[item] => return .node ``Array.mk 0 #[← list item]
  | .type ``Fin #[bound] =>
    let (bound, small) := (← bound.toNat, ← below (size + 2))
    let n ← machine.random.pick #[small, small, bound - 1 - small, bound / 2 + small]
    if bound == 0 then stuck else return .node ``Fin.mk 0 #[.nat (n % bound), .erased]
  | .type `Function #[domain, range] =>
    if let (.type a #[], .type b #[], 0) := (domain, range, ← below 4) then
      if a == b then return .function #[]
    if (← below (if range matches .type ``Nat _ then 5 else 2)) == 0 && domain matches .type ``Nat _ then
      return .except (.nat (← below 2)) (← machine.sample range size) (← machine.sample range size)
    .function <$> (Array.range (1 + 2 * (← below 2))).mapM fun _ => machine.sample range size
  | .type name parameters =>
    let some (.inductInfo info@{ numIndices := 0, .. }) := machine.env.find? name | stuck
    let constructors := info.ctors.toArray.filterMap fun name =>
      if let some (.ctorInfo info) := machine.env.find? name then some info else none
    let fieldsOf (c : ConstructorVal) := c.type.getForallBodyMaxDepth c.numParams
    let isRecursive (type : Expr) := (type.find? (·.constName?.any info.all.contains)).isSome
    let rec isLeaf : Expr → Bool
      | .forallE _ type rest _ => !isRecursive type && isLeaf rest
      | _ => true
    let choices := if size > 0 then constructors else constructors.filter (isLeaf <| fieldsOf ·)
    let some chosen := choices[← below choices.size]? | stuck
    let mut (scope, rest, fields) := (parameters.toList.reverse, fieldsOf chosen, #[])
    while rest.isForall do
      let type := rest.bindingDomain!
      let field ← machine.sample (← machine.eval scope type) (if isRecursive type then min 4 (size - 1) else size)
      (scope, rest, fields) := ((← machine.ofData field) :: scope, rest.bindingBody!, fields.push field)
    return .node chosen.name chosen.cidx fields
  | _ => stuck

end

private unsafe def Interpreter.make (env : Environment) (literals : Literals) (steps : Nat) : BaseIO Interpreter := do
  let machine : Machine := {
    env, literals, known := ← IO.mkRef {}, steps := ← IO.mkRef 0, watched := ← IO.mkRef (.anonymous, #[])
    guessed := ← IO.mkRef false, random := ← IO.mkRef 1 }
  let budget ← IO.mkRef steps
  let run {α} (e : Expr) (values : Array Data) (use : Value → Run α) : BaseIO (Option α) := do
    let allowed := min stepsPerTerm (← budget.get)
    if allowed == 0 then return none
    machine.steps.set allowed
    let action : Run α := do
      use (← machine.eval (← values.toList.reverse.mapM (Value.delay <| machine.ofData ·)) e)
    let result ← (action 0).toBaseIO
    budget.modify (· - (allowed - (← machine.steps.get)) - values.size)
    return result.toOption
  return {
    guessed := machine.guessed, random := machine.random, isSpent := (· == 0) <$> budget.get
    value := fun e values => run e values (·.toData)
    sample := fun type values size => run type values (machine.sample · size)
    calls := fun name e values => do
      machine.watched.set (name, #[])
      let found ← run e values fun value => do
        discard value.toData
        let (_, calls) ← machine.watched.swap (.anonymous, #[])
        calls.mapM (·.mapM fun x => try x.toData catch _ => pure .erased)
      machine.watched.set (.anonymous, #[])
      return found }

/-- Once it has taken `steps` steps in all, it answers `none` to everything. -/
def Interpreter.new (env : Environment) (literals : Literals) (steps : Nat) : IO Interpreter :=
  unsafe (Interpreter.make env literals steps).toIO

end Hive
