import Hive.Premises

/-! Describes a goal for the search: its connective, its variables, its definitions and calls. -/
open Lean Meta

namespace Hive

structure Local where
  name : String
  isProof : Bool
  isType : Bool
  isInductionHypothesis : Bool
  /-- The head of its type: a constant's name, or `forall`. -/
  head : String
  /-- For a hypothesis, the head of the statement that this stands for, if it is a definition. -/
  meaning : String
  /-- The number of fields of each constructor, if its type is inductive and not abstract. -/
  constructors : Array Nat
  recursive : Bool
  inTarget : Bool
  /-- It is what a recursive function, a `match` or one of the project's predicates looks at. -/
  scrutinised : Bool
  /-- The number of theorems about the head of its type. -/
  lemmas : Nat
  /-- The variables in its type. -/
  mentions : Array String
  /-- The library's induction principles for its type, the most cited first. -/
  principles : Array String
  deriving ToJson

structure Definition where
  name : String
  weight : Float
  recursive : Bool
  isLocal : Bool
  inTarget : Bool
  /-- The goal does not mention it, but one of the goal's definitions does. -/
  indirect : Bool
  /-- It is an `abbrev`, which `grind` unfolds unasked and refuses to be given. -/
  reducible : Bool
  /-- Its whole body is `sorry`. -/
  unfinished : Bool
  /-- It calls itself with no `match` first, so `simp` can unfold it without end. -/
  endless : Bool
  /-- The number of theorems about it that can be cited. -/
  lemmas : Nat
  deriving ToJson

/-- An application of a function that is recursive, the project's own, or in no imported lemma. -/
structure Call where
  function : String
  text : String
  recursive : Bool
  /-- It recurses on a measure, and not on an argument's constructors. -/
  wellFounded : Bool
  /-- The hypothesis that has it, unless the target does. -/
  hypothesis : String
  deriving ToJson

/-- A product of two unknowns, or a quotient or remainder by one. -/
structure Product where
  isQuotient : Bool
  carrier : String
  left : String
  right : String
  /-- The variables of each side that has a subtraction. -/
  inDifferences : Array String
  deriving ToJson

/-- A power whose exponent is no numeral. -/
structure Power where
  /-- Unless it is no numeral either. -/
  base : Option Nat
  exponent : String
  carrier : String
  exponentType : String
  deriving ToJson

structure GoalFacts where
  /-- The head of the target: a constant's name, or `forall`. -/
  head : String
  /-- The head of the statement that this stands for, if it is a definition: `forall` for `s ⊆ t`. -/
  meaning : String
  /-- For an equation, the head of its sides' type. -/
  carrier : String
  /-- The constants in the target alone. -/
  targetSymbols : Array String
  /-- Both sides of the equation or inequality apply the same function. -/
  congruent : Bool
  /-- Names for what `intro` would introduce. -/
  binders : Array String
  /-- Likewise for the statement that it stands for. -/
  hiddenBinders : Array String
  /-- How many of `binders` come before the first hypothesis among them. -/
  leadingValues : Nat
  locals : Array Local
  /-- What `rename_i` must be given for `locals` and `calls` to be usable. -/
  renames : Array String
  definitions : Array Definition
  calls : Array Call
  /-- The conditions of the target's `if`s. -/
  conditions : Array String
  splitsTarget : Bool
  splitsHypotheses : Array String
  /-- The goal has a coercion between number types. -/
  casts : Bool
  /-- A variable stands for a value, as those that `fun_induction` makes of a `let` do. -/
  hasLets : Bool
  /-- The constants in the target and the hypotheses. -/
  symbols : Array String
  /-- The project's inductive predicates that the goal leads to. -/
  predicates : Array String
  /-- The proof fields of the project's classes that it assumes, and the last theorems about those predicates. -/
  laws : Array String
  /-- The project's theorems that speak only of its definitions, unless those have a whole theory. -/
  theorems : Array String
  products : Array Product
  /-- The types that it adds, multiplies or compares in, each with those of `algebraicClasses` that it is in. -/
  algebras : Array (String × Array String)
  /-- The numerals that it takes a remainder by, or says divide something. -/
  moduli : Array Nat
  numerals : Array Nat
  /-- Each function whose only argument is a numeral, with that. -/
  atNumerals : Array (String × Nat)
  powers : Array Power
  /-- The target has an instance of the project's. -/
  hasOwnNotation : Bool
  /-- The project's definitions in it whose bodies a `module` hides. -/
  unexposed : Array String
  /-- `done` and `item` of each hypothesis `whole = done ++ item :: rest`, which a loop's step has. -/
  walks : Array (String × String)
  deriving ToJson

def oneLine (e : Expr) : MetaM String := return (← ppExpr e).pretty 100000

/-- As it is written where it is a function's argument. -/
def bracketed (e : Expr) : MetaM String := do
  let text ← oneLine e
  let isEnclosed := text.startsWith "(" && text.endsWith ")" && (text.splitOn "(").length == 2
  return if (text.contains ' ' || text.startsWith "-" || text.startsWith "#") && !isEnclosed then s!"({text})" else text

/-- `fun_induction` takes `t.size` for a function's name, and a final `fun` takes in what follows. -/
def callText (call : Expr) : MetaM String := do
  let text ← oneLine call
  return if !text.contains ' ' || (text.splitOn " fun ").length > 1 then s!"({text})" else text

/-- Lean records this of a hypothesis in nothing but the name that its induction tactics give it. -/
private def namesInductionHypothesis (name : String) : Bool := name.endsWith "_ih" || name.startsWith "ih"

def freshName (taken : Array Name) (wish : Name) (isProof : Bool) : Name := Id.run do
  let wish := lastPart wish.eraseMacroScopes
  let stem := if namesInductionHypothesis wish then "ih"
    else if isProof && !wish.startsWith "h" then "h"
    else if wish.isEmpty || wish.startsWith "_" then "x" else wish
  let mut name := Name.mkSimple stem
  let mut number := 1
  while taken.contains name do (name, number) := (.mkSimple s!"{stem}{number}", number + 1)
  return name

/-- Runs an action with every variable given a name that a tactic can use. -/
def withNames (action : Array String → MetaM α) : MetaM α := do
  let mut context ← getLCtx
  let mut taken := context.foldl (fun taken decl => taken.push decl.userName) #[]
  let mut renames := #[]
  for decl in ← getLCtx do
    if decl.isImplementationDetail then continue
    let shadowed := ((← getLCtx).findFromUserName? decl.userName).any (·.fvarId != decl.fvarId)
    if decl.userName.hasMacroScopes || shadowed then
      let name := freshName taken decl.userName (← isProp decl.type)
      (context, taken) := (context.setUserName decl.fvarId name, taken.push name)
      renames := renames.push (toString name)
  withLCtx context (← getLocalInstances) (action renames)

/--
Whether a type is built on a quotient, as `ℝ`, `Finset` and polynomials are. People prove things
about those from their lemmas, and taking one apart only leads into its construction.
-/
private def isAbstract (type : Name) : (depth : Nat := 4) → MetaM Bool
  | 0 => return false
  | depth + 1 => do
    let some (.inductInfo { ctors := [constructor], numParams, .. }) := (← getEnv).find? type
      | return type == ``Quot
    forallTelescope (← getConstInfo constructor).type fun fields _ =>
      (fields.extract numParams fields.size).anyM fun field => do
        let type ← withTransparency .all (whnf (← inferType field))
        type.getAppFn.constName?.elim (pure false) (isAbstract · depth)

/-- The abstract types whose constructors, fields or recursors a term uses. -/
private def openedBy (e : Expr) : MetaM (Array Name) := do
  let env ← getEnv
  let insides := e.getUsedConstants.filter fun name =>
    env.isProjectionFn name || env.find? name matches some (.ctorInfo _) || isAuxRecursor env name
  (insides.map (·.getPrefix)).filterM fun type => pure (!isClass env type) <&&> isAbstract type

/-- The fields that are proofs, of the project's classes that the goal assumes. -/
private def laws : MetaM (Array Name) := do
  let env ← getEnv
  (← getLocalInstances).flatMapM fun { className, .. } => do
    unless isStructure env className && (← isOwn className) do return #[]
    ((getStructureFields env className).filterMap (getProjFnForField? env className)).filterM fun name => do
      isProp (← getConstInfo name).type

private def variablesIn (e : Expr) : MetaM (Array String) :=
  (collectFVars {} e).fvarIds.mapM (toString <$> ·.getUserName)

private def products (terms : Array Expr) : MetaM (Array Product) := do
  let found := terms.filterMap fun e => match e.getAppFnArgs with
    | (operator, #[.const carrier _, _, _, _, a, b]) =>
      let isProduct := operator == ``HMul.hMul && a.hasFVar || operator == ``HDiv.hDiv || operator == ``HMod.hMod
      if isProduct && b.hasFVar && !e.hasLooseBVars then some (operator, carrier, a, b) else none
    | _ => none
  (found.toList.eraseDups.take 4).toArray.mapM fun (operator, carrier, a, b) => do
    return { isQuotient := operator != ``HMul.hMul, carrier := toString carrier
             left := ← bracketed a, right := ← bracketed b
             inDifferences := ← (#[a, b].filter fun side => (side.find? (·.isAppOf ``HSub.hSub)).isSome).flatMapM
               variablesIn }

private def powers (terms : Array Expr) : MetaM (Array Power) :=
  (distinct (terms.filter (·.isAppOfArity ``HPow.hPow 6))).filterMapM fun e => do
    let (base, exponent) := (e.getArg! 4, e.appArg!)
    if exponent.nat?.isSome || e.hasLooseBVars then return none
    return some { base := base.nat?, exponent := ← bracketed exponent, carrier := headOf (e.getArg! 0)
                  exponentType := headOf (e.getArg! 1) }

private def algebraicClasses : Array Name := #[``Add, ``Mul, ``Neg, ``Inv, ``LE]

private def algebras (terms : Array Expr) : MetaM (Array (String × Array String)) := do
  let operators := [``HAdd.hAdd, ``HSub.hSub, ``HMul.hMul, ``HDiv.hDiv, ``HPow.hPow, ``OfNat.ofNat, ``Neg.neg, ``Inv.inv,
    ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt]
  let types := distinct ((terms.filter fun e => operators.any e.isAppOf).map (·.getArg! 0))
  ((types.filter (!·.hasLooseBVars)).extract 0 4).mapM fun type => do
    let classes ← algebraicClasses.filterM fun name =>
      try return (← synthInstance? (← mkAppM name #[type])).isSome catch _ => return false
    return (headOf type, classes.map toString)

private def walks (hypotheses : Array Expr) : MetaM (Array (String × String)) :=
  hypotheses.filterMapM fun e => do
    let some (_, _, split) := e.cleanupAnnotations.eq? | return none
    let (``HAppend.hAppend, #[_, _, _, _, .fvar done, rest]) := split.getAppFnArgs | return none
    let (``List.cons, #[_, .fvar item, _]) := rest.getAppFnArgs | return none
    return some (toString (← done.getUserName), toString (← item.getUserName))

private def Library.countAbout (library : Library) (env : Environment) (name : Name) : Nat :=
  library.index.count name +
    library.neighbours.countP fun near => env.contains near.entry.name && near.entry.symbols.contains name

/-- `own` are the project's definitions that the terms lead to. -/
private def definitions (library : Library) (target : Expr) (terms : Array Expr) (own : Array Name) :
    MetaM (Array Definition) := do
  let env ← getEnv
  let direct ← (terms.flatMap (symbolsOf env)).toList.eraseDups.toArray.filterM unfoldable
  let mut names := direct
  for _ in [:2] do
    for name in names do
      for other in ← calledBy name do
        if !names.contains other && (← unfoldable other) && (name.isPrefixOf (citedAs other) || (← isOwn other))
        then names := names.push other
  names := names ++ own.filter (!names.contains ·)
  let opened ← terms.flatMapM openedBy
  names ← names.filterM fun name => do
    let value := ((env.find? name).bind (·.value?)).getD default
    return (← isOwn name) || (← openedBy value).all opened.contains
  let inTarget := symbolsOf env target
  names.mapM fun name => return {
    name := ← shortName name, weight := library.index.weight name, isLocal := ← isOwn name
    recursive := ← isRecursiveDefinition name, inTarget := inTarget.contains name
    indirect := !direct.contains name, reducible := ← isReducible name
    unfinished := ((env.find? name).bind (·.value?)).any (·.getLambdaBody.isSorry)
    lemmas := library.countAbout env name
    endless := (recursionArgument? env name).isNone &&
      (recursiveBody? env name).any (!isMatcherAppCore env ·.getLambdaBody.consumeMData) }

private def maxTheorems := 12

private def theorems (library : Library) (own : Array Name) : MetaM (Array Name) := do
  let (env, index) := (← getEnv, library.index)
  let imported := (own.flatMap (index.mentioning · maxTheorems)).map (index.entries[·]!)
  let about := (imported ++ library.neighbours.map (·.entry)).filter fun entry =>
    env.contains entry.name && entry.symbols.any own.contains
  if about.size > 2 * maxTheorems then return #[]
  let fitting ← about.filterM fun entry =>
    entry.symbols.allM fun name => pure (own.contains name) <||> not <$> (unfoldable name <&&> isOwn name)
  return (distinct (fitting.map (·.name))).reverse.extract 0 maxTheorems

private def calls (index : Index) (target : Expr) (facts : Array LocalDecl) : MetaM (Array Call) := do
  let env ← getEnv
  let within (claim : Expr) (hypothesis : String) : MetaM (Array Call) := do
    let applied ← (distinct ((subterms claim).filter (!·.hasLooseBVars))).filterM fun e => do
      let some name := e.getAppFn.constName? | return false
      return (← unfoldable name) && !isInstanceCore env name &&
        ((← isOwn name) || index.count name == 0 || hypothesis.isEmpty && (← isRecursiveDefinition name))
    (applied.take 6).mapM fun e => do
      let name := e.getAppFn.constName!
      let recursive ← isRecursiveDefinition name
      return { function := ← shortName name, text := ← callText e, recursive, hypothesis
               wellFounded := recursive && (recursionArgument? env name).isNone }
  -- Only the result of a call says which of its cases it took.
  let given ← facts.flatMapM fun decl => do
    let name := toString decl.userName
    let some (_, call, _) := (← instantiateMVars decl.type).cleanupAnnotations.eq? | return #[]
    if namesInductionHypothesis name || (target.find? (· == call)).isSome then return #[]
    (·.take 1) <$> within call name
  return (← within target "") ++ given.take 2

private def splits (env : Environment) (e : Expr) : Bool :=
  (subterms e).any fun e =>
    e.isAppOf ``ite || e.isAppOf ``dite || e.isAppOf ``cond || isMatcherAppCore env e

private def scrutinees (e : Expr) : MetaM (Array Expr) := do
  let some name := e.getAppFn.constName? | return #[]
  -- As in `(x :: xs)[i]`, a function that has one argument's constructor waits for another's.
  if e.getAppArgs.any (·.isAppOfArity ``List.cons 3) && !(← getConstInfo name).isCtor &&
      !(← getConstInfo name).type.getForallBody.isProp && name != ``HAppend.hAppend then
    return e.getAppArgs
  if let some position := recursionArgument? (← getEnv) name then
    return e.getAppArgs[position]?.toArray
  if ← isOwn name <&&> (isInductivePredicate name <||> isRecursiveDefinition name) then
    return (collectFVars {} e).fvarIds.map .fvar
  if let some info ← getMatcherInfo? name then
    return e.getAppArgs.extract info.getFirstDiscrPos (info.getFirstDiscrPos + info.numDiscrs)
  return #[]

/-- `opened` lists the abstract types whose insides the goal itself speaks of. -/
private def describeLocal (library : Library) (decl : LocalDecl) (target : Expr) (looked : Array Expr) (opened : Array Name) :
    MetaM Local := do
  let stated := (← instantiateMVars decl.type).cleanupAnnotations
  let type ← whnfR stated
  let env ← getEnv
  let info? := match type.getAppFn.constName?.bind env.find? with
    | some (.inductInfo info) => some info
    | _ => none
  let info? ← info?.filterM fun info => do
    if opened.contains info.name || looked.contains decl.toExpr || (← isProp type) then return true
    return !(← isAbstract info.name)
  let constructors ← (info?.elim [] (·.ctors)).toArray.mapM fun name =>
    return (← getConstInfoCtor name).numFields
  let isProof ← isProp type
  let symbols := symbolsOf env stated ++ symbolsOf env type
  let principles := library.index.principles.filter fun each =>
    (stated.isAppOf each.head || type.isAppOf each.head) && each.symbols.all symbols.contains
  return {
    name := toString decl.userName, isProof, head := headOf stated, constructors
    meaning := ← if isProof then pure ((← meaning? stated).elim "" headOf) else pure ""
    isType := type.isSort, isInductionHypothesis := isProof && namesInductionHypothesis (toString decl.userName)
    recursive := info?.any (·.isRec), inTarget := target.containsFVar decl.fvarId
    scrutinised := looked.contains decl.toExpr, lemmas := stated.getAppFn.constName?.elim 0 (library.countAbout env)
    mentions := ← variablesIn stated, principles := ← (principles.extract 0 3).mapM (shortName ·.name) }

def describe (library : Library) (mvar : MVarId) : MetaM GoalFacts := withNames fun renames => do
  let env ← getEnv
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let facts ← hypotheses
  let terms := #[target] ++ (← facts.mapM (instantiateMVars ·.type))
  let terms := terms ++ (← (← getLCtx).foldlM (init := #[]) fun values decl =>
    return values ++ (← decl.value?.toArray.mapM instantiateMVars))
  let inside := terms.flatMap subterms
  let looked ← inside.flatMapM scrutinees
  let opened ← terms.flatMapM openedBy
  let mut locals := #[]
  for decl in ← getLCtx do
    unless decl.isImplementationDetail || (← isClass? decl.type).isSome do
      locals := locals.push (← describeLocal library decl target looked opened)
  let taken := (← getLCtx).foldl (fun taken decl => taken.push decl.userName) #[]
  let bindersOf (claim : Expr) := Array.map toString <$> forallTelescope claim fun xs _ =>
    xs.foldlM (init := #[]) fun names x =>
      return names.push (freshName (taken ++ names) (← x.fvarId!.getUserName) (← isProof x))
  let meaning ← meaning? target
  let (own, predicates) := (← ownDefinitions terms, ← ownPredicates terms)
  let related := (library.neighbours.reverse.map (·.entry)).filter fun entry =>
    env.contains entry.name && entry.symbols.any predicates.contains
  let conditions ← (subterms target).filterMapM fun e =>
    if (e.isAppOfArity ``ite 5 || e.isAppOfArity ``dite 5) && !(e.getArg! 1).hasLooseBVars
    then some <$> oneLine (e.getArg! 1) else pure none
  return {
    head := headOf target, binders := ← bindersOf target, locals, renames, conditions
    calls := ← calls library.index target facts
    meaning := meaning.elim "" headOf, hiddenBinders := ← meaning.elim (pure #[]) bindersOf
    carrier := ← target.eq?.elim (pure "") fun (type, _) => headOf <$> whnfR type
    congruent := target.getAppNumArgs ≥ 2 && target.appArg!.isApp &&
      target.appArg!.getAppFn == target.appFn!.appArg!.getAppFn
    casts := inside.any fun e => [``Nat.cast, ``Int.cast, `Rat.cast].any e.isAppOf
    hasLets := (← getLCtx).any fun decl => decl.isLet && !decl.isImplementationDetail
    symbols := (terms.flatMap (symbolsOf env)).toList.eraseDups.toArray.map toString
    targetSymbols := (symbolsOf env target).map toString, predicates := ← predicates.mapM shortName
    laws := ← ((← laws) ++ (related.extract 0 6).map (·.name)).mapM shortName
    theorems := ← (← theorems library own).mapM shortName
    products := ← products inside, algebras := ← algebras inside
    moduli := distinct <| inside.filterMap fun e => match e.getAppFnArgs with
      | (``HMod.hMod, #[_, _, _, _, _, n]) | (``Dvd.dvd, #[_, _, n, _])
      | (`Nat.ModEq, #[n, _, _]) | (`Int.ModEq, #[n, _, _]) => n.nat?
      | _ => none
    numerals := distinct ((inside.filterMap (·.nat?)).filter (· < 2 ^ 32)), powers := ← powers inside
    atNumerals := distinct <| inside.filterMap fun
      | .app (.const name _) argument => (argument.nat?.filter (· < 2 ^ 32)).map (toString name, ·)
      | _ => none
    hasOwnNotation := ← target.getUsedConstants.anyM fun name => pure (isInstanceCore env name) <&&> isOwn name
    unexposed := ← (← (distinct (terms.flatMap (symbolsOf env))).filterM fun name =>
      pure (env.find? name matches some (.axiomInfo _) && getOriginalConstKind? env name == some .defn) <&&>
        isOwn name).mapM shortName
    walks := ← walks (terms.extract 1 (1 + facts.size))
    leadingValues := ← forallTelescope target fun xs _ => return ((← xs.mapM (isProof ·)).takeWhile (!·)).size
    definitions := ← definitions library target terms own, splitsTarget := splits env target
    splitsHypotheses := ← facts.filterMapM fun decl =>
      return if splits env (← instantiateMVars decl.type) then toString decl.userName else none }

end Hive
