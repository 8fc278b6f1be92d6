import Summary.Describe

/-!
Reads compiled modules, has the kernel check them again, and describes them. None of their code runs.

It reads two lines of JSON, the second once the modules are compiled:

1. a list of the modules that they import from elsewhere, each as the parts of its name;
2. a `Request`.

It writes one object a line:

| has the key | says |
| --- | --- |
| `constant` | what a constant of `module` means. One with no `module` is an imported auxiliary |
| `read` | that module is described |
| `refused` | the kernel refuses that module, and `why` |
| `clash` | that module declares a name that is taken, perhaps by one that it does not import |
| `axiom`, `sorry` | an axiom, or a constant with a `sorry`, and the described constants `under` it |
| `done` | it got to its end |
-/
open Lean Meta Hive

namespace Summary

structure Part where
  name : String
  file : String
  /-- The earlier parts that it imports. -/
  imports : Array String
  /-- Whether the kernel checks its proofs, and not only its statements and definitions. -/
  checked : Bool
  deriving FromJson

structure Request where
  /-- Each comes after those that it imports. -/
  parts : Array Part
  /-- The last part imports all else that is loaded, so a clash has no other cause. -/
  exact : Bool
  deriving FromJson

structure State where
  env : Environment
  /-- The same, for all but the kernel. -/
  visible : Environment := env
  /-- Each constant of the parts, with its part's name. -/
  own : PersistentHashMap Name (ConstantInfo × String) := {}
  read : Array String := #[]
  auxiliaries : NameSet := {}

def say (fields : List (String × Json)) : IO Unit := IO.println (Json.mkObj fields).compress

def State.moduleOf (state : State) (name : Name) : String :=
  match state.own.find? name, state.env.getModuleIdxFor? name with
  | some (_, part), _ => part
  | _, some index =>
    let module := state.env.header.moduleNames[index.toNat]!
    if [`Init, `Std, `Lean].contains module.getRoot then "" else toString module
  | _, _ => ""

def unproved : ConstantInfo → ConstantInfo
  | .thmInfo info => .axiomInfo { info.toConstantVal with isUnsafe := false }
  | info => info

/--
Lean lets two modules state the same theorem, and makes some, such as `f.eq_1`, in each that needs
them. The second gets another name, so that the kernel checks it too. `none`: the name is taken.
-/
def withFreeName (env : Environment) (part : Part) (mayRepeat : Bool) (info : ConstantInfo) :
    Option ConstantInfo :=
  match env.find? info.name, info with
  | none, _ => some info
  | some other, .thmInfo own =>
    let name := Name.str info.name s!"again in {part.name}"
    if mayRepeat && other.type == own.type then some (.thmInfo { own with name, all := [name] }) else none
  | _, _ => none

def isAuxiliary (name : Name) : Bool :=
  ((privateToUserName? name).getD name).components.any fun
    | .str _ part => part.startsWith "_" || part.startsWith "match_"
    | _ => false

/-- Also describes the imported auxiliaries that it mentions, since those count by their meaning. -/
partial def sayConstant (info : ConstantInfo) (more : List (String × Json)) : StateT State IO Unit := do
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
  let state ← get
  let ((fields, mentioned), _) ← (withTransparency .all (describe info)).run'.toIO context { env := state.visible }
  let origins := Json.mkObj (mentioned.map fun name => (toString name, text (state.moduleOf name)))
  say (("origins", origins) :: more ++ fields)
  for name in mentioned do
    if isAuxiliary name && !state.own.contains name && !(← get).auxiliaries.contains name then
      modify fun state => { state with auxiliaries := state.auxiliaries.insert name }
      if let some other := state.env.find? name then sayConstant other []

unsafe def readPart (exact : Bool) (part : Part) : StateT State IO Unit := do
  let state ← get
  unless part.imports.all state.read.contains do return
  let data ← readModule part.file
  let ranges := rangesIn data
  let some infos := data.constants.mapM fun info =>
      withFreeName state.visible part (exact || !ranges.contains info.name) info
    | say [("clash", text part.name)]
  let checked := replay state.env infos
  -- A definition may compute with a proof, so doing without the proofs can fail.
  match ← (if part.checked then checked else replay state.env (infos.map unproved) <|> checked).toBaseIO with
  | .error error => say [("refused", text part.name), ("why", text error)]
  | .ok env =>
    let own := data.constants.foldl (fun own info => own.insert info.name (info, part.name)) state.own
    set { state with env, visible := withVisible state.visible env infos, own, read := state.read.push part.name }
    for info in data.constants do
      let range := (ranges.find? info.name).map fun found =>
        #[found.range.pos, found.range.endPos, found.selectionRange.pos].map positionJson
      sayConstant info [("module", text part.name), ("range", toJson range)]
    say [("read", text part.name)]

def State.find? (state : State) (name : Name) : Option ConstantInfo :=
  (state.own.find? name).map (·.1) <|> state.env.find? name

/-- For each constant that the parts reach, those that use it. Lean's own are not looked into. -/
def State.users (state : State) : PersistentHashMap Name (List Name) := Id.run do
  let mut todo := state.own.toList.map (·.1)
  let mut found : PersistentHashMap Name (List Name) := todo.foldl (fun found name => found.insert name []) {}
  repeat
    let name :: rest := todo | break
    todo := rest
    if state.moduleOf name == "" then continue
    for used in ((state.find? name).map references).getD #[] do
      if !found.contains used then todo := used :: todo
      found := found.insert used (name :: (found.find? used).getD [])
  return found

def dependents (users : PersistentHashMap Name (List Name)) (start : Name) : NameSet := Id.run do
  let mut (todo, found) := ([start], ({} : NameSet))
  repeat
    let name :: rest := todo | break
    todo := rest
    unless found.contains name do
      (todo, found) := ((users.find? name).getD [] ++ todo, found.insert name)
  return found

def State.sayBases (state : State) : IO Unit := do
  let users := state.users
  let report (key : String) (name : Name) : IO Unit :=
    let under := (dependents users name).toList.filter state.own.contains
    say [(key, text name), ("module", text (state.moduleOf name)), ("under", toJson (under.map toString))]
  for (name, _) in users.toList do
    if name != ``sorryAx && ((state.find? name).map kindOf).getD "axiom" == "axiom" then report "axiom" name
  for holder in (users.find? ``sorryAx).getD [] do report "sorry" holder

def readLine [FromJson α] : IO α := do
  IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)

unsafe def run : IO Unit := do
  initSearchPath (← findSysroot)
  let imports : Array (List String) ← readLine
  let env ← importModules (imports.map fun parts => { module := parts.foldl Name.str .anonymous }) {} 0
  let request : Request ← readLine
  let (_, state) ← (request.parts.forM (readPart request.exact)).run { env }
  state.sayBases
  say [("done", toJson true)]
  (← IO.getStdout).flush
  IO.Process.exit 0  -- Freeing the environment would take as long as all the rest.

end Summary
