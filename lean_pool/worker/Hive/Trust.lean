import Hive.Guard

/-! What a declaration rests on: its axioms and its `sorry`s, read from the environment. -/
open Lean

namespace Hive

/-- A `sorry` in the constant `holder`. One that stands for an error has no `place`. -/
structure Gap where
  holder : Name
  place : Option (Name × Position)
  imported : Bool
  deriving BEq

structure Basis where
  axioms : Array Name := #[]
  gaps : Array Gap := #[]
  deriving Inhabited

private def merge [BEq α] (known more : Array α) : Array α :=
  if known.isEmpty then more else known ++ more.filter (!known.contains ·)

instance : Append Basis := ⟨fun a b => ⟨merge a.axioms b.axioms, merge a.gaps b.gaps⟩⟩

/-- The place of each `sorry` in a term. -/
partial def sorryPlaces (e : Expr) : Array (Option (Name × Position)) :=
  (visit e |>.run ({}, #[])).2.2
where
  visit (e : Expr) : StateM (Std.HashSet Expr × Array (Option (Name × Position))) Unit := do
    if ← modifyGet fun (seen, found) => (seen.contains e, seen.insert e, found) then return
    if let some place := sorryLabel? e then
      modify fun (seen, found) => (seen, found.push place)
      return ← visit (e.getArg! 0)
    match e with
    | .const ``sorryAx _ => modify fun (seen, found) => (seen, found.push none)
    | .app a b | .lam _ a b _ | .forallE _ a b _ => visit a; visit b
    | .letE _ a b c _ => visit a; visit b; visit c
    | .mdata _ a | .proj _ _ a => visit a
    | _ => pure ()

abbrev Bases := IO.Ref (PersistentHashMap Name Basis)

/-- An inductive type and its constructors refer to each other, so they share one basis. -/
private def family (env : Environment) (info : ConstantInfo) : Array ConstantInfo :=
  let types := match info with
    | .inductInfo info => info.all
    | .ctorInfo info => (env.find? info.induct).elim [] (·.all)
    | _ => []
  let members := types.flatMap fun type => match env.find? type with
    | some (.inductInfo info) => type :: info.ctors
    | _ => []
  if members.isEmpty then #[info] else members.toArray.filterMap env.find?

partial def basisOf (memo : Bases) (name : Name) : CoreM Basis := do
  if let some basis := (← memo.get).find? name then return basis
  if name == ``sorryAx then return {}
  let env ← getEnv
  let some info := env.find? name | throwError "unknown constant `{name}`"
  let imported := (env.getModuleIdxFor? name).isSome
  let members := family env info
  let remember (basis : Basis) : CoreM Basis := do
    for member in members do memo.modify (·.insert member.name basis)
    return basis
  let mut basis : Basis := {}
  if imported then
    let axioms ← collectAxioms name
    basis := { axioms := axioms.filter (· != ``sorryAx) }
    unless axioms.contains ``sorryAx do return ← remember basis
  else if info matches .axiomInfo _ then
    basis := { axioms := #[name] }
  discard (remember basis)
  for member in members do
    let used := references member
    if used.contains ``sorryAx then
      for place in (expressions member).flatMap sorryPlaces do
        basis := basis ++ ({ gaps := #[⟨member.name, place, imported⟩] } : Basis)
    for other in used do basis := basis ++ (← basisOf memo other)
  -- A `module` hides its proofs from those who import it.
  if imported && basis.gaps.isEmpty then basis := { basis with gaps := #[⟨name, none, true⟩] }
  remember basis

/-- For a memo that threads share. `basisOf` puts unfinished entries in its own as it works. -/
def restsOnGap (memo : Bases) (name : Name) : CoreM Bool := do
  if let some basis := (← memo.get).find? name then return !basis.gaps.isEmpty
  let own ← IO.mkRef (← memo.get)
  let basis ← basisOf own name
  memo.set (← own.get)
  return !basis.gaps.isEmpty

/-- The constants that `roots` use, looking through those for which `transparent` holds. -/
def frontier (env : Environment) (roots : Array Name) (transparent : Name → Bool) :
    Array Name × Array ConstantInfo := Id.run do
  let mut (todo, seen, outer, inner) := (roots, ({} : NameHashSet), #[], #[])
  while !todo.isEmpty do
    let name := todo.back!
    todo := todo.pop
    if seen.contains name then continue
    seen := seen.insert name
    match (env.find? name).filter fun _ => transparent name with
    | some info => (todo, inner) := (todo ++ references info, inner.push info)
    | none => outer := outer.push name
  return (outer, inner)

/-- `simp` cites `foo` as `foo._simp_1`; this gives back the name that a person would write. -/
partial def citedAs (name : Name) : Name :=
  let name := (privateToUserName? name).getD name
  if (lastPart name).startsWith "_" && !name.getPrefix.isAnonymous then citedAs name.getPrefix
  else name

def standardAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

end Hive
