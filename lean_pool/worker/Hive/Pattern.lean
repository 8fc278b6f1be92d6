import Hive.Premises

/-!
Finds the lemmas that fit a query in the style of Loogle. Commas separate its parts, and a lemma
must fit them all:

* `List.map`: its statement mentions that constant.
* `"comm"`: its name has that text.
* `_ ++ []`, `?a * ?a`: its statement has such a term.
* `⊢ _ ≤ _`, `_ < _ → _ ≠ _`: its conclusion has that form, and so have some of its hypotheses.
-/
open Lean Elab Meta

namespace Hive

private inductive Filter
  | mentions (name : Name)
  | named (text : String)
  | term (pattern : AbstractMVarsResult) (whole : Bool)

private def filterOf (whole : Bool) (stx : Syntax) : TermElabM Filter := do
  if let some reason := objectionIn? false stx then throwError reason
  if let some text := stx.isStrLit? then return .named text.toLower
  let term ← Term.withoutErrToSorry do
    let term ← Term.elabTerm stx none
    -- Going further would settle the type of a numeral, as `Nat`.
    Term.synthesizeSyntheticMVars (postpone := .yes) (ignoreStuckTC := true)
    let isPostponed (mvar : MVarId) := return (← Term.getSyntheticMVarDecl? mvar).any (·.kind matches .postponed _)
    if (stx.find? (·.isNatLit?.isSome)).isNone || (← (← get).pendingMVars.anyM isPostponed) then
      Term.synthesizeSyntheticMVars (postpone := .no) (ignoreStuckTC := true)
    instantiateMVars term
  let isUnread (x : MVarId) : TermElabM Bool := return (← x.getKind).isSyntheticOpaque && (← x.getTag).isAnonymous
  if term.hasSorry || (← MonadLog.hasErrors) || (← (← getMVars term).anyM isUnread) then
    throwError "Lean cannot tell the type of a term before a dot; write the function in full, as in `List.length (_ ++ _)`"
  if term.getAppFn.isMVar then throwError "a pattern needs a constant or an operator at its head"
  if let (true, some name) := (stx.isIdent && !whole, term.getAppFn.constName?) then
    return .mentions name
  return .term (← abstractMVars term) (whole || term.isForall)

/-- Whether each of `wanted` is the type of one of the hypotheses, all in one way. -/
private def hasHypotheses (given : Array Expr) : List Expr → MetaM Bool
  | [] => pure true
  | wanted :: rest => given.anyM fun hypothesis => withoutModifyingMCtx do
    isDefEq wanted (← inferType hypothesis) <&&> hasHypotheses given rest

private def fits (pattern : AbstractMVarsResult) (given : Array Expr) (e : Expr) : MetaM Bool :=
  withNewMCtxDepth <| withReducible do
    let (binders, _, body) ← forallMetaTelescope (← openAbstractMVarsResult pattern).2.2
    let wanted ← (binders.filter (!·.occurs body)).mapM inferType
    pure (body.getAppFn.isMVar || body.toHeadIndex == e.toHeadIndex) <&&> isDefEq body e
      <&&> hasHypotheses given wanted.toList

private def Filter.admits (info : ConstantInfo) : Filter → MetaM Bool
  | .mentions name => pure (info.type.getUsedConstants.contains name)
  | .named text => pure (text.isEmpty || ((toString info.name).toLower.splitOn text).length > 1)
  | .term pattern true => forallTelescope info.type fun given e => fits pattern given e.cleanupAnnotations
  | .term pattern false => do
    let head ← lambdaTelescope pattern.expr fun _ body => pure body.toHeadIndex
    let found ← IO.mkRef false
    Meta.forEachExpr' info.type fun e => do
      if !(← found.get) && e.toHeadIndex == head then found.set (← fits pattern #[] e)
      return !(← found.get)
    found.get

/-- The indexed symbols that a lemma must have in order to fit. -/
private def Filter.symbols (env : Environment) : Filter → MetaM (Array Name)
  | .mentions name => pure (symbolsOf env (.const name []))
  | .named _ => pure #[]
  | .term pattern _ => do return symbolsOf env (← openAbstractMVarsResult pattern).2.2

/-- The simplest statements come first, and among those the project's own. -/
def Library.matching (library : Library) (query : String) (count : Nat) : MetaM (Array Premise) := do
  let (env, context) := (← getEnv, ← readThe Core.Context)
  let parts ← match parseQuery ⟨env, context.options, context.currNamespace, context.openDecls⟩ query with
    | .ok parts => pure parts
    | .error problem => throwError problem.text
  let filters ← withLCtx {} #[] <| parts.mapM fun (whole, stx) => (filterOf whole stx).run'
  let needed ← filters.flatMapM (·.symbols env)
  let own := (library.neighbours.map (·.entry)).filter (env.contains ·.name)
  let candidates := (own ++ library.index.entries.reverse).filter fun entry =>
    entry.isShown needed && needed.all fun name => entry.symbols.contains name || entry.classes.contains name
  let mut found := #[]
  for entry in candidates.toList.mergeSort (·.symbols.size ≤ ·.symbols.size) do
    if found.size ≥ count then break
    if ← filters.allM (·.admits (← getConstInfo entry.name)) then
      found := found.push (← withDetails library entry.name { name := "", score := 1 } true)
  return found

end Hive
