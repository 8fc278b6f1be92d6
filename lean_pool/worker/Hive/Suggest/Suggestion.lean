import Hive.Testing.Terms

/-! What the worker suggests to the search, and the pieces that its methods share. -/
open Lean Meta

namespace Hive

/-- A step to try. One that states a helper fact says how to go on with the two goals it leaves. -/
structure Suggestion where
  tactic : String
  /-- The function that an invariant is about. What is left to prove has no need of its definition. -/
  function : String := ""
  /-- First steps towards the helper fact. -/
  openings : Array String := #[]
  /-- Ways to use it. -/
  uses : Array String := #[]
  /-- It states nothing. It starts the induction on a `function` that needs no invariant, or else brings
  the goal into a form for which there can be a suggestion. -/
  prepares : Bool := false
  deriving ToJson

/-- The constant that a name means here, as `shortName` gave it. -/
def constantNamed? (text : String) : MetaM (Option Name) :=
  return ((← resolveGlobalName text.toName).find? (·.2.isEmpty)).map (·.1)

def takenNames : MetaM (Array Name) := return (← getLCtx).foldl (·.push ·.userName) #[]

/-- Renames each bound variable that would hide another, where Lean would print `i_1`. -/
private partial def unshadowed (taken : Array Name) (e : Expr) : Expr :=
  let rename (name : Name) := ([name.eraseMacroScopes, `j, `k, `m, `y, `z].find? (!taken.contains ·)).getD name
  match e with
  | .app f a => .app (unshadowed taken f) (unshadowed taken a)
  | .lam name type body info =>
    .lam (rename name) (unshadowed taken type) (unshadowed (taken.push (rename name)) body) info
  | .forallE name type body info =>
    let name := if body.hasLooseBVar 0 then rename name else name
    .forallE name (unshadowed taken type) (unshadowed (taken.push name) body) info
  | _ => e

/-- A term as text that Lean reads back. A long one starts on a line of its own, indented. -/
def source (e : Expr) : MetaM String := do
  let explicit (options : Options) := [`pp.proofs, `pp.funBinderTypes, `pp.coercions.types, `pp.deepTerms].foldl
    (·.setBool · true) options
  let used ← (collectFVars {} e).fvarIds.mapM (·.getUserName)
  let text := (← withOptions explicit (ppExpr (unshadowed used e))).pretty 84
  return if text.contains '\n' then ("\n" ++ text).replace "\n" "\n    " else " " ++ text

def stating (name : Name) (claim : Expr) : MetaM String :=
  return s!"have {name} :{← source claim} := ?_"

/-- Runs an action with a new variable, named as wished if that name is free. -/
def withVariable (wish : Name) (type : Expr) (action : Expr → MetaM α) : MetaM α := do
  let wish := if !wish.hasMacroScopes && !(lastPart wish).startsWith "_" then wish
    else if type.isAppOf ``List then `xs else if type.isConstOf ``Nat then `n else `x
  withLocalDeclD (freshName (← takenNames) wish (← isProp type)) type action

def withVariables (wished : List (Name × Expr)) (action : Array Expr → MetaM α) (made : Array Expr := #[]) :
    MetaM α :=
  match wished with
  | [] => action made
  | (wish, type) :: rest => withVariable wish type fun x => withVariables rest action (made.push x)

def namesOf (xs : Array Expr) : MetaM String :=
  return " ".intercalate (← xs.toList.mapM fun x => toString <$> x.fvarId!.getUserName)

def includes (e part : Expr) : Bool := (e.find? (· == part)).isSome

def replaceAll (e old new : Expr) : Expr := e.replace fun part => if part == old then new else none

/-- The applications and variables in a term that stand for data, and have no bound variable. -/
def dataIn (e : Expr) : MetaM (Array Expr) := do
  let variables := (collectFVars {} e).fvarIds.map Expr.fvar
  (distinct (variables ++ (subterms e).filter (!·.hasLooseBVars))).filterM fun part => do
    isDataType (← inferType part)

/-- Logic, comparisons and casts, which say nothing particular about a function's result. -/
private def plain : List Name := [``Eq, ``Ne, ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt, ``BEq.beq, ``bne,
  ``ite, ``dite, ``cond, ``Nat.cast, ``Neg.neg, ``getElem!, ``getElem?, ``List.Perm, ``List.isPerm]

def operatorsIn (e : Expr) : MetaM (Array Operator) := do
  let env ← getEnv
  let applications := (subterms e).filter fun e =>
    e.getAppFn.constName?.any fun name => !plain.contains name && !isMatcherCore env name && !isInstanceCore env name
  distinct <$> (distinct applications).filterMapM Operator.of?

partial def conjuncts (e : Expr) : Array Expr :=
  match e.cleanupAnnotations.and? with
  | some (a, b) => conjuncts a ++ conjuncts b
  | none => #[e]

def conjunction : List Expr → Expr
  | [] => mkConst ``True
  | [last] => last
  | first :: rest => mkAnd first (conjunction rest)

def implication (premises : Array Expr) (claim : Expr) : Expr :=
  premises.foldr (mkForall `h .default) claim

/-- Reduces `let`s, matches and projections that can be, and `Id.run`. -/
def tidy (e : Expr) : MetaM Expr := do
  let mut theorems : SimpTheorems := {}
  for name in [`Id.run_pure, `Int.toNat_natCast, `Nat.zero_add, `List.mem_toArray] do
    if (← getEnv).contains name then theorems ← theorems.addConst name
  return (← simp e (← Simp.mkContext {} #[theorems])).1.expr

end Hive
