import Hive.Index

/-! Whether a lemma's types and instances can be those of a goal. -/
open Lean Meta

namespace Hive

def hypotheses : MetaM (Array LocalDecl) := do
  (← getLCtx).foldlM (init := #[]) fun found decl =>
    return if !decl.isImplementationDetail && (← isProp decl.type) then found.push decl else found

partial def subterms (e : Expr) (found : Array Expr := #[]) : Array Expr :=
  if found.size > 3000 then found else match e with
  | .app .. => e.getAppArgs.foldl (fun found arg => subterms arg found) (found.push e)
  | .lam _ a b _ | .forallE _ a b _ | .letE _ _ a b _ => subterms b (subterms a found)
  | .mdata _ a | .proj _ _ a => subterms a found
  | _ => found

def distinct [BEq α] (items : Array α) : Array α := items.toList.eraseDups.toArray

/-- The target, and the type of each variable and hypothesis. -/
def statements (mvar : MVarId) : MetaM (Array Expr) := do
  let types := (← getLCtx).foldl (init := #[← mvar.getType]) fun types decl =>
    if decl.isImplementationDetail then types else types.push decl.type
  types.mapM instantiateMVars

/-- The 2 of `x ^ 2` does not make a goal one about `Nat`. -/
private partial def withoutNumerals (e : Expr) : Expr := e.replace fun e =>
  match e.getAppFnArgs with
  | (``OfNat.ofNat, #[type, _, _]) => type
  | (``HPow.hPow, #[_, _, _, _, base, exponent]) => if exponent.nat?.isSome then withoutNumerals base else none
  | _ => none

/-- The constants in some terms, with the types that those return or stand for. -/
def typeNames (env : Environment) (terms : Array Expr) : NameSet := Id.run do
  let mut names := distinct (terms.flatMap (symbolsOf env <| withoutNumerals ·))
  for _ in [:2] do
    names := distinct <| names ++ (names.filterMap env.find?).filterMap fun info =>
      let result := info.type.getForallBody
      (if result.isSort then (info.value?.getD result).getLambdaBody else result).getAppFn.constName?
  return names.foldl (·.insert ·) {}

def Entry.isAbout (entry : Entry) (types : NameSet) : Bool :=
  entry.types.isEmpty || entry.types.any types.contains

/-- The types of a goal's variables, and those that its functions are given. -/
def typesIn (mvar : MVarId) : MetaM (Array Expr) := do
  let stated ← statements mvar
  let arguments := (stated.flatMap subterms).flatMap (·.getAppArgs.extract 0 3)
  let ranges := stated.filter (·.isArrow) |>.flatMap fun type => #[type.bindingDomain!, type.getForallBody]
  (distinct ((arguments ++ stated ++ ranges).filter (!·.hasLooseBVars))).filterM fun e =>
    isType e <&&> (not <$> isProp e) <&&> pure (e.isProp || !e.isSort) <&&> (Option.isNone <$> isClass? e)

/-- By a class and a hash of the context, its instance. -/
abbrev Synthesised := IO.Ref (PersistentHashMap (Expr × UInt64) (Option Expr))

private def instance? (known : Synthesised) (context : UInt64) (type : Expr) : MetaM (Option Expr) := do
  if let some found := (← known.get).find? (type, context) then return found
  let found ← synthInstance? type
  known.modify (·.insert (type, context) found)
  return found

/-- Of a lemma's instances, those that are about one of its types alone. `classical` gives a `Decidable`. -/
private def instancesAbout (type : Expr) (instances : Array Expr) : MetaM (Array Expr) :=
  instances.foldlM (init := #[]) fun own each => do
    let needed ← inferType each
    let unknowns := (← getMVars needed).map Expr.mvar
    let isDecision := (toString needed.getForallBody.getAppFn).startsWith "Decidable"
    let isOwn := unknowns.contains type && unknowns.all fun x => x == type || own.contains x
    return if isOwn && !isDecision then own.push each else own

private def maxTypes := 12

/-- An instance that a lemma needs, and that none of the goal's `types` has: the last that one got to. -/
def missingInstance? (known : Synthesised) (step : Nat) (types : Array Expr) (name : Name) :
    MetaM (Option Expr) := withNewMCtxDepth do
  if types.size > maxTypes then return none
  let context ← (← getLocalInstances).foldlM (init := hash step) fun context each =>
    return mixHash context (hash (each.fvar, ← inferType each.fvar))
  let (arguments, infos, _) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
  let instances := ((arguments.zip infos).filter (·.2.isInstImplicit)).map (·.1)
  (← arguments.filterM fun x => return (← inferType x).isSort).findSomeM? fun unknown => do
    let own ← instancesAbout unknown instances
    if own.isEmpty then return none
    let mut furthest : Option (Nat × Expr) := none
    for type in types do
      let before ← getMCtx
      unless ← isDefEq (← inferType unknown) (← inferType type) do continue
      unknown.mvarId!.assign type
      let mut lacking := none
      for each in own, position in [:own.size] do
        let needed ← instantiateMVars (← inferType each)
        if needed.hasMVar then break
        let some found ← instance? known context needed | lacking := some (position, needed); break
        each.mvarId!.assign found
      setMCtx before
      let some (position, needed) := lacking | return none
      if furthest.all (·.1 < position) then furthest := some (position, needed)
    return furthest.map (·.2)

end Hive
