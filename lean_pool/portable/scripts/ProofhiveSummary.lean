import Lean.Data.Json
import Lean.Meta.InferType
import Lean.Meta.Transform
import Lean.Util.FoldConsts
import Lean.Util.Path
import Lean.Util.Sorry

/-!
Given a module's name, this describes its compiled file, one JSON object per line: what each
of its constants means, and which of them rest on each axiom or `sorry`. No tactic runs here.

It uses only what Lean has had, under the same names, since 4.9.
-/
open Lean Meta

def expressions : ConstantInfo → List Expr
  | .defnInfo info => [info.type, info.value]
  | .thmInfo info => [info.type, info.value]
  | .opaqueInfo info => [info.type, info.value]
  | info => [info.type]

def members : ConstantInfo → List Name
  | .inductInfo info => info.ctors
  | .recInfo info => info.all
  | _ => []

def references (info : ConstantInfo) : Array Name :=
  (expressions info).foldl (fun found e => found ++ e.getUsedConstants) (members info).toArray

def kindOf : ConstantInfo → String
  | .defnInfo _ => "definition" | .opaqueInfo _ => "opaque" | .inductInfo _ => "type"
  | .ctorInfo _ => "constructor" | .axiomInfo _ => "axiom" | _ => "other"

def text [ToString α] (value : α) : Json := Json.str (toString value)

/-- Replaces each proof, and each `sorry`, by a marker. Also says if a proof was a `sorry`. -/
def withoutProofs (e : Expr) : MetaM (Expr × Bool) := do
  -- The markers go in at the end, so that types can still be inferred on the way down.
  let marked ← Meta.transform e (pre := fun e => do
    if ← isProof e then return .done (mkAnnotation `proof e) else return .continue)
  let admitted := marked.find? fun e => ((annotation? `proof e).map (·.hasSorry)).getD false
  let erased := marked.replace fun e =>
    if (annotation? `proof e).isSome then some (mkConst `_proof)
    else if e.isAppOf ``sorryAx then some (mkConst ``sorryAx) else none
  return (erased, admitted.isSome || e.hasSyntheticSorry)

/-- Lists a term's distinct subterms, each as a label, a constant's name, and earlier numbers. -/
partial def number (e : Expr) : StateM (PersistentHashMap Expr Nat × Array Json) Nat := do
  if let some known := (← get).1.find? e then return known
  if let .mdata _ inner := e then return ← number inner
  let (label, name, children) : String × Name × List Expr := match e with
    | .const name levels => (toString levels, name, [])
    | .app f a => ("app", .anonymous, [f, a])
    | .lam _ type body _ => ("fun", .anonymous, [type, body])
    | .forallE _ type body _ => ("forall", .anonymous, [type, body])
    | .letE _ type value body _ => ("let", .anonymous, [type, value, body])
    | .proj name field inner => (s!"field {field}", name, [inner])
    | _ => (toString e, .anonymous, [])
  let node := Json.arr #[text label, text name, toJson (← children.mapM number)]
  modifyGet fun (known, nodes) => (nodes.size, known.insert e nodes.size, nodes.push node)

def describe (info : ConstantInfo) : MetaM Json := do
  let isClaim ← isProp info.type
  let levels := (List.range info.levelParams.length).map fun i => Level.param (.num .anonymous i)
  let parts ← (if isClaim then [info.type] else expressions info).mapM withoutProofs
  let terms := parts.map (·.1.instantiateLevelParams info.levelParams levels) ++ (members info).map mkConst
  let (roots, _, nodes) := (terms.mapM number).run ({}, #[])
  return Json.mkObj [
    ("constant", text info.name), ("kind", text (kindOf info)), ("claim", toJson isClaim),
    ("safe", toJson !(info.isUnsafe || info.isPartial)), ("admitted", toJson (parts.any (·.2))),
    ("nodes", Json.arr nodes), ("roots", toJson roots), ("uses", Json.arr ((references info).map text))]

def moduleOf (env : Environment) (name : Name) : Name :=
  ((env.getModuleIdxFor? name).map fun index => env.header.moduleNames[index.toNat]!).getD .anonymous

/--
For each constant that the module's own reach, those that use it. Lean's own are not looked into.
A private import can hold a theorem with the name of one of `own`, which `env` would then give.
-/
def users (env : Environment) (own : PersistentHashMap Name ConstantInfo) :
    PersistentHashMap Name (List Name) := Id.run do
  let mut todo := own.toList.map (·.1)
  let mut found : PersistentHashMap Name (List Name) := todo.foldl (fun found name => found.insert name []) {}
  repeat
    let name :: rest := todo | break
    todo := rest
    if !own.contains name && [`Init, `Std, `Lean].contains (moduleOf env name).getRoot then continue
    for used in ((own.find? name <|> env.find? name).map references).getD #[] do
      if !found.contains used then todo := used :: todo
      found := found.insert used (name :: (found.find? used).getD [])
  return found

partial def dependents (users : PersistentHashMap Name (List Name)) (found : NameSet) (name : Name) : NameSet :=
  if found.contains name then found
  else ((users.find? name).getD []).foldl (dependents users) (found.insert name)

def main (arguments : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  let target := Name.mkSimple arguments.head!
  let env ← importModules #[{ module := target }] {} 0
  let some index := env.getModuleIdx? target | throw (IO.userError "the module was not loaded")
  let constants := env.header.moduleData[index.toNat]!.constants.toList
  let context : Core.Context :=
    { fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
  for info in constants do
    let (described, _) ← (withTransparency .all (describe info)).run'.toIO context { env := env }
    IO.println described.compress
  let names := constants.map (·.name)
  let own : PersistentHashMap Name ConstantInfo := constants.foldl (fun own info => own.insert info.name info) {}
  let users := users env own
  let report (key : String) (name : Name) : IO Unit := do
    let above := dependents users {} name
    IO.println (Json.mkObj [(key, text name), ("module", text (if own.contains name then target else moduleOf env name)),
      ("under", toJson ((names.filter above.contains).map toString))]).compress
  for (name, _) in users.toList do
    if name != ``sorryAx && ((own.find? name <|> env.find? name).map kindOf).getD "axiom" == "axiom" then report "axiom" name
  for holder in (users.find? ``sorryAx).getD [] do report "sorry" holder
  IO.println "{\"done\":true}"
