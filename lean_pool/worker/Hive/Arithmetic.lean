import Hive.Facts

/-! Reads a goal's equations and inequalities as polynomials, for the solvers in `search/algebra/`. -/
open Lean Meta

namespace Hive

/-- A term that the arithmetic cannot see into. -/
structure Unknown where
  text : String
  isVariable : Bool
  /-- It is a natural number, as an element of another type. -/
  isCast : Bool
  deriving ToJson

/-- A side is a number, `["x", i]` for unknown number `i`, or an operator and its arguments. -/
structure Relation where
  /-- Empty for the target. -/
  proof : String
  /-- `=`, `≠`, `≤` or `<`. -/
  kind : String
  left : Json
  right : Json
  type : String
  isRing : Bool
  isField : Bool
  deriving ToJson

structure Arithmetic where
  unknowns : Array Unknown
  relations : Array Relation
  deriving ToJson

private partial def tree (isRing isField : Bool) (e : Expr) : StateRefT (Array Expr) MetaM Json := do
  let e := e.cleanupAnnotations
  let node (operator : String) (arguments : Array Expr) :=
    return Json.arr (#[toJson operator] ++ (← arguments.mapM (tree isRing isField)))
  if let some n := e.nat? then return toJson n
  match e.getAppFnArgs with
  | (``HAdd.hAdd, #[_, _, _, _, a, b]) => return ← node "+" #[a, b]
  | (``HMul.hMul, #[_, _, _, _, a, b]) => return ← node "*" #[a, b]
  | (``HSub.hSub, #[_, _, _, _, a, b]) => if isRing then return ← node "-" #[a, b]
  | (``HDiv.hDiv, #[_, _, _, _, a, b]) => if isField && b.int?.any (· != 0) then return ← node "/" #[a, b]
  | (``Neg.neg, #[_, _, a]) => return ← node "neg" #[a]
  | (``HPow.hPow, #[_, .const ``Nat _, _, _, a, n]) => if n.nat?.any (· ≤ 12) then return ← node "^" #[a, n]
  | _ => pure ()
  unless (← get).contains e do modify (·.push e)
  return .arr #["x", toJson ((← get).idxOf e)]

private partial def relations (proof : String) (claim : Expr) : StateRefT (Array Expr) MetaM (Array Relation) := do
  let read (kind : String) (type a b : Expr) := do
    let has (name : Name) : MetaM Bool :=
      try return (← synthInstance? (← mkAppM name #[type])).isSome catch _ => return false
    unless ← has ``Add <&&> has ``Mul do return #[]
    let isRing ← has ``Neg
    let isField ← pure isRing <&&> has ``Inv
    return #[{ proof, kind, left := ← tree isRing isField a, right := ← tree isRing isField b
               type := ← oneLine type, isRing, isField : Relation }]
  match claim.cleanupAnnotations.getAppFnArgs with
  | (``Eq, #[type, a, b]) => read "=" type a b
  | (``Ne, #[type, a, b]) => read "≠" type a b
  | (``LE.le, #[type, _, a, b]) | (``GE.ge, #[type, _, b, a]) => read "≤" type a b
  | (``LT.lt, #[type, _, a, b]) | (``GT.gt, #[type, _, b, a]) => read "<" type a b
  | (``And, #[p, q]) =>
    if proof.isEmpty then return #[] else return (← relations s!"{proof}.1" p) ++ (← relations s!"{proof}.2" q)
  | _ => return #[]

def arithmetic (mvar : MVarId) : MetaM Arithmetic := withNames fun _ => do
  let stated := #[("", ← mvar.getType)] ++ (← hypotheses).map fun decl => (toString decl.userName, decl.type)
  let (relations, terms) ← (stated.flatMapM fun (proof, claim) => do relations proof (← instantiateMVars claim)).run #[]
  let unknowns ← terms.mapM fun e => withOptions (·.setBool `pp.coercions.types true) do
    return { text := ← bracketed e, isVariable := e.isFVar, isCast := e.isAppOfArity ``Nat.cast 3 : Unknown }
  return { unknowns, relations }

end Hive
