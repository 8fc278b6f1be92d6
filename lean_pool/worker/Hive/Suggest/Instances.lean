import Hive.Suggest.Suggestion

/-!
Uses general facts at a goal's own terms. A fact is a lemma, a hypothesis, a part of one that a
definition hides, or a law of one of the project's structures. Its variables get their values by
matching its parts against the goal's terms and hypotheses, and any that are left by their type.
-/
open Lean Elab Meta

namespace Hive

structure Instance where
  /-- A proof of it. Empty if a premise is `missing`. -/
  term : String
  /-- The head of what it states. -/
  head : String
  /-- It comes from the goal's own context, and not from a lemma. -/
  isLocal : Bool
  /-- How much it has in common with the goal. -/
  score : Float
  /-- Its only premise that could not be shown. -/
  missing : String := ""
  deriving ToJson

private structure Fact where
  text : String
  claim : Expr
  isLocal := true

private structure Scene where
  target : Expr
  /-- The facts with no variables, which may serve as premises. -/
  known : Array Fact
  terms : Array Expr
  /-- By its shape, whether a part of the goal is one of those, and not a type or a proof. -/
  shapes : Std.HashMap UInt64 Bool := {}
  /-- What a variable that matching leaves open may be, each with its type. -/
  values : Array (Expr × Expr)
  /-- Tactics for a premise that is no hypothesis, and for each premise so far the one that worked. -/
  tactics : Array String
  shown : IO.Ref (Std.HashMap Expr (Option String))

private def logical : List Name :=
  [``Eq, ``Ne, ``Not, ``And, ``Or, ``Iff, ``Exists, ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt, ``OfNat.ofNat]

/-- With what a definition or a set hides in its conclusion, if that is a `∀` or a conjunction. -/
private def exposed (claim : Expr) : MetaM Expr := forallTelescope claim fun xs conclusion => do
  let conclusion := conclusion.cleanupAnnotations
  if logical.any conclusion.isAppOf then return claim
  let some opened ← meaning? conclusion | return claim
  if opened.isForall && !opened.getForallBody.isFalse || opened.isAppOf ``And then mkForallFVars xs opened
  else return claim

private partial def partsOf (text : String) (claim : Expr) : MetaM (Array Fact) := do
  let claim ← exposed (← instantiateMVars claim).cleanupAnnotations
  let some (a, b) := claim.and? | return #[{ text, claim }]
  return (← partsOf s!"{text}.1" a) ++ (← partsOf s!"{text}.2" b)

/-- The hypotheses, and the fields that are proofs of the variables whose types are the project's. -/
private def localFacts : MetaM (Array Fact) := do
  let env ← getEnv
  (← localVariables).flatMapM fun x => do
    let (name, type) := (toString (← x.fvarId!.getUserName), ← whnfR (← inferType x))
    let structure? := type.getAppFn.constName?.filter (isStructure env)
    let some own ← structure?.filterM isOwn |
      if (← isProp type) && (← isClass? type).isNone then partsOf name (← inferType x) else pure #[]
    (getStructureFields env own).flatMapM fun field => do
      let claim ← inferType (← mkProjection x field)
      unless ← isProp claim do return #[]
      partsOf (← if isClass env own then shortName (own ++ field) else pure s!"{name}.{field}") claim

/-- The fact, and what follows from it by a name that people write after a dot. -/
private def variants (fact : Fact) : MetaM (Array Fact) := do
  let given (lemmas : List (Name × String)) : MetaM (Array Fact) :=
    withLocalDeclD `h fact.claim fun h => lemmas.toArray.filterMapM fun (name, text) => observing? do
      return { text, claim := ← instantiateMVars (← inferType (← mkAppM name #[h])) }
  let dotted (name : Name) := (name, s!"{fact.text}.{lastPart name}")
  let more := match fact.claim.getAppFn.constName? with
    | ``Eq => [dotted ``Eq.symm]
    | ``Ne | ``Not => [(``Ne.symm, s!"(Ne.symm {fact.text})")]
    | ``LT.lt | ``GT.gt => [`LT.lt.le, `LT.lt.ne, `LT.lt.ne'].map dotted
    | _ => []
  return #[fact] ++ (← given more)

private def isInstance (env : Environment) (own : LocalInstances) (e : Expr) : Bool :=
  e.isMVar || own.any (·.fvar == e.getAppFn) || e.getAppFn.constName?.any (isInstanceCore env)

/-- A hash that leaves instances out, since one instance can be written in many ways. -/
private partial def shape (skipped : Expr → Bool) (e : Expr) : UInt64 :=
  if skipped e then 0 else match e with
  | .app f a => mixHash (shape skipped f) (shape skipped a)
  | .lam _ _ body _ | .mdata _ body => shape skipped body.eta
  | .const name _ => hash name
  | _ => hash e

/-- The applications in some claims, each once and with its shape. -/
private partial def applications (claims : Array Expr) : MetaM (Array (Expr × UInt64)) := do
  let skipped := isInstance (← getEnv) (← getLocalInstances)
  let rec visit (found : Array (Expr × UInt64)) (e : Expr) : Array (Expr × UInt64) :=
    if skipped e || found.size > 300 then found else match e with
    | .app .. =>
      let own := shape skipped e
      if found.any fun (other, its) => its == own && (!e.hasExprMVar || other == e) then found else
        let found := if e.hasLooseBVars then found else found.push (e, own)
        if e.isAppOf ``OfNat.ofNat then found else e.getAppArgs.foldl visit found
    | .lam _ _ body _ | .mdata _ body => visit found body
    | .forallE _ domain body _ => visit (visit found domain) body
    | _ => found
  return claims.foldl visit #[]

private def isTerm (e : Expr) : MetaM Bool := (not <$> isProof e) <&&> (isProp e <||> (not <$> isType e))

private def isPremise (x : Expr) : MetaM Bool := do
  return (← isProof x) && (← isClass? (← inferType x)).isNone

private def termsOf (claims : Array Expr) : MetaM (Array Expr) := do
  ((← applications claims).map (·.1)).filterM isTerm

private def Scene.adding (scene : Scene) (claims : Array Expr) : MetaM Scene := do
  (← applications claims).foldlM (init := scene) fun scene (e, own) => do
    if scene.shapes.contains own then return scene
    let counts ← isTerm e
    return { scene with terms := if counts then scene.terms.push e else scene.terms
                        shapes := scene.shapes.insert own counts }

private def isPattern (e : Expr) : Bool := !logical.any e.isAppOf && !e.getAppFn.isMVar

/-- The variables, the smaller terms, and the neutral values of the variables' types. -/
private def valuesOf (terms : Array Expr) : MetaM (Array (Expr × Expr)) := do
  let isValue (e : Expr) : MetaM Bool := do
    (not <$> isProof e) <&&> (not <$> isType e) <&&> (Option.isNone <$> (isClass? (← inferType e)))
  let variables ← (← localVariables).reverse.filterM isValue
  let small ← ((terms.filter (·.getAppNumArgs > 0)).qsort (·.sizeWithoutSharing < ·.sizeWithoutSharing)).filterM isValue
  let types := distinct (← (variables ++ small.extract 0 10).mapM typeOf)
  let neutral ← types.flatMapM fun type => do
    if type.isAppOf ``List then return #[← mkListLit type.appArg! []]
    #[0, 1].filterMapM (observing? <| mkNumeral type ·)
  (distinct (variables ++ small.extract 0 10 ++ neutral)).mapM fun value =>
    return (value, ← instantiateMVars (← inferType value))

private def sameHead (a b : Expr) : Bool :=
  a.getAppNumArgs == b.getAppNumArgs && (a.getAppFn == b.getAppFn || a.getAppFn.constName?.any b.isAppOf)

/-- `≠` and `>` are only other ways to write `¬` and `<`. -/
private def mayBe (premise claim : Expr) : Bool :=
  let kind (e : Expr) := match e.cleanupAnnotations.getAppFn.constName? with
    | ``Ne => some ``Not
    | ``GT.gt => some ``LT.lt
    | ``GE.ge => some ``LE.le
    | other => other
  kind premise == kind claim

private def unifies (a b : Expr) : MetaM Bool := withReducibleAndInstances (isDefEq a b)

/-- A fact whose variables are unknowns. -/
private structure Opened where
  arguments : Array (Expr × BinderInfo)
  /-- Those that are neither proofs, types nor instances. -/
  values : Array Expr
  premises : Array Expr
  conclusion : Expr

private def Fact.open (fact : Fact) : MetaM Opened := do
  let (xs, infos, conclusion) ← forallMetaTelescope fact.claim
  let arguments := xs.zip infos
  let given := (arguments.filter (!·.2.isInstImplicit)).map (·.1)
  let values ← given.filterM fun x => (not <$> isProof x) <&&> (not <$> isType x)
  return { arguments, values, premises := ← given.filterM isProof, conclusion }

private def isUnknown (x : Expr) : MetaM Bool := return (← instantiateMVars x).hasExprMVar

/-- Calls `found` with each way to give the variables values, while `tries` last. -/
private partial def Opened.assign (fact : Opened) (scene : Scene) (tries : IO.Ref Nat) (found : MetaM Unit) :
    List (Expr × Array Expr) → MetaM Unit := fun patterns => do
  let unknown ← fact.values.filterM isUnknown
  let attempt (matching : MetaM Bool) (rest : List (Expr × Array Expr)) : MetaM Unit := do
    if (← tries.modifyGet fun left => (left, left - 1)) == 0 then return
    let before ← getMCtx
    if ← matching then fact.assign scene tries found rest
    setMCtx before
  match patterns, unknown[0]? with
  | _, none => found
  | (pattern, candidates) :: rest, _ =>
    let pattern ← instantiateMVars pattern
    if unknown.any (·.occurs pattern) then
      for candidate in candidates do attempt (unifies pattern candidate) rest
    fact.assign scene tries found rest
  | [], some x =>
    if unknown.size > (if fact.values.size > 3 then 2 else 3) then return
    let wanted ← instantiateMVars (← inferType x)
    for (value, type) in scene.values do
      if wanted.getAppFn.isMVar ||
          wanted.getAppFn.constName? == type.getAppFn.constName? && (!wanted.isFVar || wanted == type) then
        attempt (unifies wanted type <&&> unifies x value) []

private def arithmeticOperators : List Name := [``HAdd.hAdd, ``HSub.hSub, ``HMul.hMul, ``HDiv.hDiv, ``HPow.hPow, ``Neg.neg]

private def Scene.proofOf? (scene : Scene) (premise : Expr) : MetaM (Option String) :=
  return (← scene.known.findM? fun fact => pure (mayBe premise fact.claim) <&&> unifies premise fact.claim).map (·.text)

/-- Where its conclusion has the target's head, the arguments of both, in pairs. -/
private def Opened.beside (fact : Opened) (scene : Scene) : MetaM (Array (Expr × Expr)) :=
  if !sameHead fact.conclusion scene.target then pure #[] else
    (fact.conclusion.getAppArgs.zip scene.target.getAppArgs).filterM fun (_, ours) =>
      isTerm ours <&&> (Option.isNone <$> do isClass? (← inferType ours))

/--
Each term that the goal has too counts for it, as do a premise that is known and an argument that is the target's.
A new term counts against it.
-/
private def Opened.score (fact : Opened) (parts : Array Expr) (scene : Scene) : MetaM Float := withoutModifyingMCtx do
  let skipped := isInstance (← getEnv) (← getLocalInstances)
  let mut score := 0
  for part in parts do
    let term ← Core.betaReduce (← instantiateMVars part)
    let worth := if arithmeticOperators.any part.isAppOf then 0.3 else 1
    score := score + scene.shapes[shape skipped term]?.elim (-0.4 * worth) (if · then worth else 0)
  for (theirs, ours) in ← fact.beside scene do
    if shape skipped (← instantiateMVars theirs) == shape skipped ours then score := score + 1
  for premise in fact.premises do
    score := score + if (← scene.proofOf? (← inferType premise)).isSome then 1 else -0.2
  let values ← fact.values.mapM instantiateMVars
  score := score + 0.01 * float (values.filter (·.isFVar)).size
  return score - 0.7 * float (values.size - (distinct values).size)

/-- Whether Lean accepts a term, within a small budget. -/
private def elaborates (text : String) (type? : Option Expr) : MetaM Bool := do
  let .ok stx := Parser.runParserCategory (← getEnv) `term text | return false
  let check : TermElabM Bool := Term.withoutErrToSorry do
    let term ← Term.elabTermAndSynthesize stx type?
    return !term.hasExprMVar && !term.hasSyntheticSorry && !(← MonadLog.hasErrors)
  withoutModifyingState <| tryCatchRuntimeEx
    (withCurrHeartbeats <| withTheReader Core.Context ({ · with maxHeartbeats := 300000 }) check.run') fun _ => pure false

private def maxShown := 8

private def Scene.tacticFor? (scene : Scene) (premise : Expr) : MetaM (Option String) := do
  if let some known := (← scene.shown.get)[premise]? then return known
  if (← scene.shown.get).size ≥ maxShown then return none
  let isNumeric := (premise.find? fun e => e.isConstOf ``Nat || e.isConstOf ``Int).isSome
  let tactics := scene.tactics.filter (isNumeric || · != "omega")
  let found ← (tactics.map (s!"(by {·})")).findM? (elaborates · premise)
  scene.shown.modify (·.insert premise found)
  return found

/-- Then its text says what type it has, which that of `1` or `∅` does not. -/
private partial def showsVariable (value : Expr) : MetaM Bool := value.withApp fun head arguments =>
  if !head.isConst then pure (head.hasFVar && !head.isLambda) else do
    ((← getFunInfoNArgs head arguments.size).paramInfo.zip arguments).anyM fun (info, x) =>
      pure info.isExplicit <&&> showsVariable x

/-- The arguments as a person would give them: an implicit one is named only if no other settles it. -/
private def Opened.written (fact : Opened) (proofs : Array (Expr × String)) : MetaM (List String) := do
  let mut (texts, settling) := ([], #[])
  for (x, info) in fact.arguments.reverse do
    let decl ← x.mvarId!.getDecl
    let isSettled := settling.any (x.occurs ·)
    if let some (_, text) := proofs.find? (·.1 == x) then
      (texts, settling) := (text :: texts, if text.startsWith "(by" then settling else settling.push decl.type)
    else if isSettled && !info.isExplicit then settling := settling.push decl.type
    else if !info.isInstImplicit then
      let value ← instantiateMVars x
      let isTyped := (← showsVariable value) || !decl.type.hasExprMVar
      let text ← withOptions (·.setBool `pp.coercions.types true) <|
        if isTyped then bracketed value else return s!"({← oneLine value} : {← oneLine (← inferType value)})"
      texts := (if info.isExplicit then text else s!"({decl.userName.eraseMacroScopes} := {text})") :: texts
      settling := settling.push decl.type
  return texts

/-- With its statement, once its instances are found and its premises shown. -/
private def Opened.complete (fact : Opened) (scene : Scene) (source : Fact) (score : Float) :
    MetaM (Option (Instance × Expr)) := do
  for (x, info) in fact.arguments do
    if info.isInstImplicit && (← isUnknown x) then
      let .some found ← trySynthInstance (← inferType x) | return none
      unless ← isDefEq x found do return none
  let mut (proofs, missing) := (#[], #[])
  for x in fact.premises do
    let premise ← Core.betaReduce (← instantiateMVars (← inferType x))
    if premise.hasExprMVar then return none
    match ← (← scene.proofOf? premise).elim (scene.tacticFor? premise) (pure ∘ some) with
    | some text => proofs := proofs.push (x, text)
    | none => missing := missing.push premise
    if missing.size > 1 then return none
  let claim := (← Core.betaReduce (← instantiateMVars fact.conclusion)).cleanupAnnotations
  let result : Instance := { term := "", head := headOf claim, isLocal := source.isLocal, score }
  if let some premise := missing[0]? then
    -- A lemma about every `<` lacks a premise at every such goal.
    let stated := symbolsOf (← getEnv) source.claim.getForallBody
    if !source.isLocal && stated.all (fun name => logical.contains name || name == ``Nat || name == ``Int) then return none
    return some ({ result with missing := ← oneLine premise }, premise)
  if (sides? claim).any (fun (a, b) => a == b) then return none
  let term := " ".intercalate (source.text :: (← fact.written proofs))
  return if ← elaborates term none then some ({ result with term }, claim) else none

/-- The best `count` instances of one fact, or half as many of a lemma that has little in common with the goal. -/
private def Fact.instances (source : Fact) (scene : Scene) (count : Nat) : MetaM (Array (Instance × Expr)) := do
  let fact ← source.open
  let among (terms : Array Expr) (pattern : Expr) := (pattern, terms.filter (sameHead pattern))
  let premises := (← fact.premises.mapM inferType).map fun premise =>
    (premise, (scene.known.map (·.claim)).filter (mayBe premise))
  let parts := (← termsOf (#[fact.conclusion] ++ premises.map (·.1))).filter isPattern
  -- Every tactic for arithmetic knows the laws of a ring.
  if !source.isLocal && fact.conclusion.isEq && premises.isEmpty && parts.all fun e => arithmeticOperators.any e.isAppOf then
    return #[]
  let stated := parts.filter (·.occurs fact.conclusion)
  let beside := (← fact.beside scene).map fun (theirs, ours) => (theirs, #[ours])
  let patterns := (beside ++ (parts.extract 0 8).map (among scene.terms) ++ premises).filter (!·.2.isEmpty)
  let ways ← IO.mkRef (#[] : Array (Float × Array Expr × MetavarContext))
  let note : MetaM Unit := do
    let values ← fact.values.mapM instantiateMVars
    unless (← ways.get).any (·.2.1 == values) do ways.modify (·.push (← fact.score stated scene, values, ← getMCtx))
  fact.assign scene (← IO.mkRef (if source.isLocal then 80 else 24)) note patterns.toList
  let mut found := #[]
  for (score, _, mctx) in best (← ways.get) (2 * count) do
    if found.size < (if source.isLocal || score ≥ 2 then count else count / 2) && (source.isLocal || score > 0) then
      found := found ++ (← withMCtx mctx (fact.complete scene source score)).toArray
  return found

/-- The goal's own facts come first, and the lemmas may then speak of the terms that earlier facts bring in. -/
def instances (lemmas tactics : Array String) (mvar : MVarId) : MetaM (Array Instance) :=
  withNames fun _ => withNewMCtxDepth do
  let own ← localFacts
  let known ← (own.filter (!·.claim.isForall)).flatMapM variants
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let scene : Scene := { target, known, terms := #[], values := #[], tactics, shown := ← IO.mkRef {} }
  let scene ← scene.adding (#[target] ++ own.map (·.claim))
  let scene := { scene with values := ← valuesOf scene.terms }
  let usesOf (scene : Scene) (count : Nat) (fact : Fact) :=
    tryCatchRuntimeEx (fact.instances scene count) fun _ => pure #[]
  let names := (← hypotheses).map (toString ·.userName)
  let near ← (own.filter fun fact => fact.claim.isForall || !names.contains fact.text).flatMapM (usesOf scene 4)
  let bringing (scene : Scene) (least : Float) (found : Array (Instance × Expr)) :=
    scene.adding ((found.filter fun (each, _) => each.missing.isEmpty && each.score ≥ least).map (·.2))
  let mut (wider, far) := (← bringing scene 0.1 near, #[])
  let wantsIff := target.getForallBody.cleanupAnnotations.iff?.isSome
  for text in lemmas do
    let some name ← constantNamed? text | continue
    let claim ← inferType (← mkConstWithFreshMVarLevels name)
    -- Rewriting uses an equivalence by itself, unless that has a premise.
    if claim.getForallBody.iff?.isSome && !wantsIff then
      unless ← forallTelescope claim fun xs _ => xs.anyM isPremise do continue
    let found ← usesOf wider 4 { text := ← shortName name, claim, isLocal := false }
    (wider, far) := (← bringing wider 2 found, far ++ found)
  let laws ← own.filterM fun fact => pure (fact.claim.isForall && !names.contains fact.text) <&&> elaborates fact.text none
  let laws := laws.map fun fact =>
    ({ term := fact.text, head := "forall", isLocal := true, score := 0 : Instance }, fact.claim)
  let mut (seen, found) := (← (← hypotheses).mapM (instantiateMVars ·.type), #[])
  for (each, claim) in near ++ far ++ laws do
    unless seen.contains claim do (seen, found) := (seen.push claim, found.push each)
  return found

end Hive
