import Hive.Trust

/-!
Decides whether a declaration means the same in two versions of a file: its statement, and every
definition and constructor that it reaches, with the proofs inside them left aside.
-/
open Lean Meta

namespace Hive

private def erasedProof : Expr := .const `Hive.proof []

/-- Replaces each proof inside a term by one marker, and drops the positions from `sorry`s. -/
def eraseProofs (e : Expr) : MetaM Expr := do
  -- Proofs go at the end, all at once, so that types can still be inferred on the way down.
  let marked ← Meta.transform e (pre := fun e => do
    if ← isProof e then return .done (mkAnnotation `Hive.proof e) else return .continue)
  return marked.replace fun e =>
    if (annotation? `Hive.proof e).isSome then erasedProof
    else if (sorryLabel? e).isSome then some (.const ``sorryAx []) else none

/--
The terms that give a constant its meaning, with universes named by position. They include a
structure's default values, and the body of a `partial def`.
-/
private def meaning (info : ConstantInfo) (stated : Bool) : MetaM (Array Expr) := do
  let terms := if stated || (← isProp info.type) then #[info.type] else expressions info
  let env ← getEnv
  let members := Array.map (Expr.const · []) <| match info with
    | .inductInfo info =>
      let fields := if isStructure env info.name then getStructureFieldsFlattened env info.name else #[]
      info.ctors.toArray ++ (fields.map (mkDefaultFnOfProjFn <| info.name ++ ·)).filter env.contains
    | .recInfo info => info.all.toArray
    | .opaqueInfo info => #[Compiler.mkUnsafeRecName info.name].filter env.contains
    | _ => #[]
  let levels := (List.range info.levelParams.length).map fun i => Level.param (.num .anonymous i)
  let erased ← terms.mapM fun term => do
    return (← eraseProofs term).instantiateLevelParamsNoCache info.levelParams levels
  return erased ++ members

private def sort (info : ConstantInfo) : MetaM (Nat × Bool × Bool) := do
  let kind ← if ← isProp info.type then pure 0 else pure <| match info with
    | .defnInfo _ => 1 | .opaqueInfo _ => 2 | .inductInfo _ => 3 | .ctorInfo _ => 4
    | .recInfo _ => 5 | _ => 6
  return (kind, info.isUnsafe, info.isPartial)

structure Comparison where
  old : Environment
  new : Environment
  /-- Pairs that are the same, or are being compared. Cleared after a difference. -/
  same : IO.Ref (Std.HashSet (Name × Name))

mutual

/-- `stated` compares types alone, for an `example`. -/
partial def Comparison.constants (c : Comparison) (a b : Name) (stated := false) : IO Bool := do
  let (some x, some y) := ((localConstants c.old).find? a, (localConstants c.new).find? b)
    | return a == b && !(localConstants c.old).contains a && !(localConstants c.new).contains b
  if unsafe ptrEq x y then return true
  -- Only Lean's own auxiliary names may differ: two structures are not the same for being alike.
  if a != b && (x matches .inductInfo _ | .ctorInfo _ | .opaqueInfo _ | .axiomInfo _) then
    return false
  if (← c.same.get).contains (a, b) then return true
  c.same.modify (·.insert (a, b))
  let (sortX, xs) ← inspectEnv c.old do return (← sort x, ← meaning x stated)
  let (sortY, ys) ← inspectEnv c.new do return (← sort y, ← meaning y stated)
  let seen ← IO.mkRef {}
  let same ← pure (sortX == sortY && xs.size == ys.size) <&&>
    (xs.zip ys).allM fun (x, y) => c.terms seen x y
  unless same do c.same.set {}
  return same

partial def Comparison.terms (c : Comparison) (seen : IO.Ref (Std.HashSet (Expr × Expr)))
    (x y : Expr) : IO Bool := do
  if ← seen.modifyGet (·.containsThenInsert (x, y)) then return true
  let both := c.terms seen
  match x.consumeMData, y.consumeMData with
  | .const a us, .const b vs => pure (us == vs) <&&> c.constants a b
  | .app f a, .app g b | .lam _ f a _, .lam _ g b _ | .forallE _ f a _, .forallE _ g b _ =>
    both f g <&&> both a b
  | .letE _ s v a _, .letE _ t w b _ => both s t <&&> both v w <&&> both a b
  | .proj s i a, .proj t j b => pure (i == j) <&&> c.constants s t <&&> both a b
  | x, y => return x == y

end

/-- Whether a person declared this constant, as opposed to Lean on their behalf. -/
def isDeclared (env : Environment) (name : Name) : Bool :=
  !name.hasMacroScopes && (declarationRanges? env name).isSome

end Hive
