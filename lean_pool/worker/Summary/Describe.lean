import Summary.Internals

/-! What one constant means, as JSON. `lean_pool/summary/facts.py` reads it. -/
open Lean Meta Hive

namespace Summary

def members : ConstantInfo → List Name
  | .inductInfo info => info.ctors
  | .recInfo info => info.all
  | _ => []

def kindOf : ConstantInfo → String
  | .defnInfo _ => "definition" | .opaqueInfo _ => "opaque" | .inductInfo _ => "type"
  | .ctorInfo _ => "constructor" | .axiomInfo _ => "axiom" | _ => "other"

def text [ToString α] (value : α) : Json := Json.str (toString value)

def positionJson (position : Position) : Json := toJson #[position.line, position.column]

/-- Replaces each proof, and each `sorry`, by a marker. Also says if a proof was a `sorry`. -/
def withoutProofs (e : Expr) : MetaM (Expr × Bool) := do
  -- The kernel leaves unsafe constants out, so a term that has one may have no type here.
  let isKnownProof (e : Expr) : MetaM Bool := try isProof e catch _ => pure false
  -- The markers go in at the end, so that types can still be inferred on the way down.
  let marked ← Meta.transform e (pre := fun e => do
    if ← isKnownProof e then return .done (mkAnnotation `proof e) else return .continue)
  let admitted := marked.find? fun e => ((annotation? `proof e).map (·.hasSorry)).getD false
  let erased := marked.replace fun e =>
    if (annotation? `proof e).isSome then some (mkConst `_proof)
    else if e.isAppOf ``sorryAx then some (mkConst ``sorryAx) else none
  return (erased, admitted.isSome || e.hasSyntheticSorry)

structure Listing where
  numbers : PersistentHashMap Expr Nat := {}
  nodes : Array Json := #[]
  names : NameSet := {}

/-- Lists a term's distinct subterms, each as a label, a constant's name, and earlier numbers. -/
partial def number (e : Expr) : StateM Listing Nat := do
  if let some known := (← get).numbers.find? e then return known
  if let .mdata _ inner := e then return ← number inner
  let (label, name, children) : String × Option Name × List Expr := match e with
    | .const name levels => (toString levels, some name, [])
    | .app f a => ("app", none, [f, a])
    | .lam _ type body _ => ("fun", none, [type, body])
    | .forallE _ type body _ => ("forall", none, [type, body])
    | .letE _ type value body _ => ("let", none, [type, value, body])
    | .proj name field inner => (s!"field {field}", some name, [inner])
    | _ => (toString e, none, [])
  let node := Json.arr #[text label, text ((name.map toString).getD ""), toJson (← children.mapM number)]
  modifyGet fun ⟨numbers, nodes, names⟩ =>
    (nodes.size, ⟨numbers.insert e nodes.size, nodes.push node, (name.map names.insert).getD names⟩)

/-- The position of each `sorry` in a term, or null for one that has none. -/
partial def sorries (e : Expr) : StateM (PersistentHashMap Expr Unit × Array Json) Unit := do
  if (← get).1.contains e then return
  modify fun (seen, found) => (seen.insert e (), found)
  if let some position := sorryPosition? e then
    return ← modify fun (seen, found) => (seen, found.push (positionJson position))
  match e with
  | .const ``sorryAx _ => modify fun (seen, found) => (seen, found.push Json.null)
  | .app a b | .lam _ a b _ | .forallE _ a b _ => sorries a; sorries b
  | .letE _ a b c _ => sorries a; sorries b; sorries c
  | .mdata _ a | .proj _ _ a => sorries a
  | _ => pure ()

/-- Its fields, and the constants that its meaning mentions. -/
def describe (info : ConstantInfo) : MetaM (List (String × Json) × List Name) := do
  let isClaim ← try isProp info.type catch _ => pure false
  let levels := (List.range info.levelParams.length).map fun i => Level.param (.num .anonymous i)
  let parts ← (if isClaim then [info.type] else (expressions info).toList).mapM withoutProofs
  let terms := parts.map (·.1.instantiateLevelParams info.levelParams levels) ++ (members info).map mkConst
  let (roots, listing) := (terms.mapM number).run {}
  let uses := references info
  let admitting := if uses.contains ``sorryAx then expressions info else #[]
  let (_, _, places) := (admitting.forM sorries).run ({}, #[])
  return ([
    ("constant", text info.name), ("kind", text (kindOf info)), ("claim", toJson isClaim),
    ("safe", toJson !(info.isUnsafe || info.isPartial)), ("admitted", toJson (parts.any (·.2))),
    ("nodes", Json.arr listing.nodes), ("roots", toJson roots), ("uses", Json.arr (uses.map text)),
    ("members", toJson ((members info).map toString)), ("sorries", Json.arr places)],
    listing.names.toList)

end Summary
