import Lean
import Kernel.Replay

/-!
The parts of Lean's front end that change between releases, behind a few stable names.
Porting the worker to another Lean should mean editing this file. Where releases differ,
`by first | exact … | exact …` takes the first spelling that this one accepts, newest first.
-/
open Lean Elab

namespace Hive

/-- A file's text and how its project compiles it. -/
structure Source where
  path : String
  module : String
  text : String
  options : Array (String × String)
  dynlibs : Array String
  /-- Each is a path, and perhaps the name of the function that starts it. -/
  plugins : Array (String × Option String)
  deriving FromJson

/-- A half-open range of UTF-8 offsets. -/
structure Span where
  start : Nat
  stop : Nat
  deriving BEq, Hashable, Inhabited, FromJson, ToJson

def Span.has (span : Span) (offset : Nat) : Bool := span.start ≤ offset && offset < span.stop

def Span.covers (outer inner : Span) : Bool := outer.start ≤ inner.start && inner.stop ≤ outer.stop

def Span.read (span : Span) (bytes : ByteArray) : String :=
  String.fromUTF8! (bytes.extract span.start span.stop)

def spanOf? (stx : Syntax) : Option Span :=
  stx.getRange?.map fun range => ⟨range.start.byteIdx, range.stop.byteIdx⟩

/-- An error that Lean reported, and its offset. -/
structure Problem where
  offset : Nat
  text : String
  deriving Inhabited

/-- What Lean's structured message says that it is. -/
def tagOf (message : MessageData) : String :=
  if message.hasTag (· == unknownIdentifierMessageTag) then "unknown_identifier"
  else if message.hasTag (· == `Tactic.unsolvedGoals) then "unsolved_goals"
  else if message.hasTag (`runtime).isPrefixOf then "timeout"
  else "error"

/-- The elaborator's state at the moment when it met a `sorry`. -/
structure Moment where
  context : Core.Context
  state : Core.State
  declaration : Name
  levelNames : List Name
  /-- The section's variables. In a hole's goal, only those that its declaration does not take. -/
  sectionVariables : Array FVarId

/-- One elaborated command. `span` runs up to the start of the next one. -/
structure Step where
  stx : Syntax
  span : Span
  parser : Parser.ModuleParserState
  before : Command.State
  after : Command.State
  errors : Array Problem
  /-- Where Lean warns that a declaration uses `sorry`. -/
  admissions : Array Nat
  /-- All that Lean said of it, if the plan was to keep that. -/
  messages : Array Message
  garbled : Bool
  trees : Array InfoTree
  moments : Std.HashMap Nat Moment

structure File where
  source : Source
  bytes : ByteArray
  input : Parser.InputContext
  imported : Environment
  steps : Array Step

def File.env (file : File) : Environment := (file.steps.back?.map (·.after.env)).getD file.imported

def File.position (file : File) (offset : Nat) : Position := file.input.fileMap.toPosition ⟨offset⟩

def File.offset (file : File) (position : Position) : Nat :=
  (file.input.fileMap.ofPosition position).byteIdx

/-- From 4.36 a context's options cannot be replaced directly: it caches flags from them. -/
def Moment.withOptions (moment : Moment) (change : Options → Options) : Moment :=
  let options := change moment.context.options
  let context : Core.Context := by
    first
    | exact moment.context.setOptions options
    | exact { moment.context with options }
  { moment with context }

/-- What a process keeps between files. -/
structure Frontend where
  imports : IO.Ref (Array (String × Environment))
  moments : IO.Ref (Std.HashMap Nat Moment)
  /-- In a gate, the last file that it accepted. -/
  accepted : IO.Ref (Option File)
  /-- Its original, if that was read in brief, and the offset after which proofs were skipped. -/
  original : IO.Ref (Option (File × Nat))
  /-- What it adds to the imports. -/
  extend : Environment → Environment := id

def Frontend.new : IO Frontend := do
  initSearchPath (← findSysroot)
  return { imports := ← IO.mkRef #[], moments := ← IO.mkRef {}, accepted := ← IO.mkRef none
           original := ← IO.mkRef none }

/--
Notes the state at each `sorry`, then lets Lean elaborate it as usual. An info tree will not do:
its environment can already hold the theorem that is being proved.
-/
private def Frontend.watchSorries (frontend : Frontend) (env : Environment) : Environment :=
  Term.termElabAttribute.ext.addEntry env {
    key := ``Parser.Term.sorry, declName := `Hive.watchSorries, isBuiltin := true
    value := fun stx _ => do
      if let some span := spanOf? stx then
        let moment : Moment := {
          context := ← readThe Core.Context
          state := { ← getThe Core.State with infoState := {}, messages := {}, cache := {} }
          declaration := (← Term.getDeclName?).getD .anonymous
          levelNames := ← Term.getLevelNames
          sectionVariables := (← read).sectionFVars.foldl (fun found _ x => found ++ x.fvarId?.toArray) #[] }
        frontend.moments.modify (·.insert span.start moment)
      throwUnsupportedSyntax }

/-- An environment in which syntax of this kind is a tactic. -/
def withTactic (env : Environment) (kind : Name) (tactic : Tactic.Tactic) : Environment :=
  Tactic.tacticElabAttribute.ext.addEntry env { key := kind, declName := kind, isBuiltin := true, value := tactic }

private def problems (input : Parser.InputContext) (log : MessageLog) : IO (Array Problem) :=
  (log.toArray.filter (·.severity matches .error)).mapM fun message =>
    return ⟨(input.fileMap.ofPosition message.pos).byteIdx, ← message.data.toString⟩

/-- Before 4.31 a plugin was just a path. -/
private def importHeader (source : Source) (input : Parser.InputContext) (header : HeaderSyntax) :
    IO (Environment × MessageLog) := by
  first
  | exact processHeader header {} {} input 1024 (leakEnv := true)
      (source.plugins.map fun (path, start) => { path := ⟨path⟩, initFn? := start : Lean.Plugin })
  | exact processHeader header {} {} input 1024 (leakEnv := true)
      (source.plugins.map fun (path, _) => System.FilePath.mk path)

/-- Parses a file's header, and loads its imports unless they are loaded. Throws if they do not. -/
def Frontend.loadImports (frontend : Frontend) (source : Source) :
    IO (Parser.InputContext × Parser.ModuleParserState × Environment) := do
  let input := Parser.mkInputContext source.text source.path (normalizeLineEndings := false)
  let (header, start, log) ← Parser.parseHeader input
  if let some problem := (← problems input log)[0]? then throw (.userError problem.text)
  let header : HeaderSyntax := header
  let key := s!"{header.isModule} {toJson header.imports}"
  if let some (_, env) := (← frontend.imports.get).find? (·.1 == key) then return (input, start, env)
  for path in source.dynlibs do loadDynlib path
  unsafe enableInitializersExecution
  let (env, log) ← importHeader source input header
  if let some problem := (← problems input log)[0]? then throw (.userError problem.text)
  let env := frontend.extend (frontend.watchSorries env)
  frontend.imports.modify (·.push (key, env))
  return (input, start, env)

def parserContext (state : Command.State) : Parser.ParserModuleContext :=
  let scope := state.scopes.head!
  { env := state.env, options := scope.opts, currNamespace := scope.currNamespace
    openDecls := scope.openDecls }

/-- Elaborates one command, and gives its errors and all of its messages. -/
def runCommand (input : Parser.InputContext) (stx : Syntax) (state : Command.State)
    (withInfo := false) : IO (Command.State × Array Problem × Array Message) := do
  let start := stx.getPos?.getD 0
  let ref ← IO.mkRef { state with infoState := { enabled := withInfo }, messages := {} }
  let context : Command.Context :=
    { cmdPos := start, fileName := input.fileName, fileMap := input.fileMap
      snap? := none, cancelTk? := none }
  let (_, outcome) ← IO.FS.withIsolatedStreams
    ((Command.elabCommandTopLevel stx : Command.CommandElabM Unit).run context ref).toBaseIO
  let state ← ref.get
  let logs := #[state.messages] ++ state.snapshotTasks.flatMap (·.get.getAll.map (·.diagnostics.msgLog))
  let mut errors ← logs.flatMapM (problems input)
  if let .error exception := outcome then
    unless exception.isInterrupt && !errors.isEmpty do
      errors := errors.push ⟨start.byteIdx, ← exception.toMessageData.toString⟩
  return ({ state with snapshotTasks := #[], messages := {} }, errors, logs.flatMap (·.toArray))

/-- A warning, and the text that it is about. -/
structure Warning extends Span where
  text : String
  deriving ToJson

/-- What Lean makes of one command. -/
structure Measurement where
  /-- In thousands, the kernel's check included. -/
  heartbeats : Nat
  errors : Array String
  warnings : Array Warning
  deriving ToJson

/--
Runs a command as it is in `text`, a version of the file that differs only within that command.
Most linters need `lint`, and their work then counts among the heartbeats.
-/
def File.measure (file : File) (step : Step) (text : String) (lint : Bool) : IO Measurement := do
  let input := Parser.mkInputContext text file.source.path (normalizeLineEndings := false)
  -- The step may start with text that the parser skipped after an earlier error.
  let pos := step.stx.getPos?.getD ⟨step.span.start⟩
  let (stx, _, log) := Parser.parseCommand input (parserContext step.before) { pos } {}
  let start ← IO.getNumHeartbeats
  let (_, errors, messages) ← runCommand input stx step.before lint
  let heartbeats := ((← IO.getNumHeartbeats) - start) / 1000
  let offset (position : Position) := (input.fileMap.ofPosition position).byteIdx
  let warnings ← (messages.filter (·.severity matches .warning)).mapM fun message =>
    return ⟨⟨offset message.pos, offset (message.endPos.getD message.pos)⟩, ← message.data.toString⟩
  return { heartbeats, errors := ((← problems input log) ++ errors).map (·.text), warnings }

/-- The text that Lean and its linters warn of in some tactics, given the state that those left. -/
def warningsIn (stx : Syntax) (context : Core.Context) (state : Core.State) : IO (Array Span) := do
  let ref ← IO.mkRef { Command.mkState state.env state.messages context.options with
    infoState := state.infoState.substituteLazy.get }
  let linting : Command.Context :=
    { cmdPos := 0, fileName := context.fileName, fileMap := context.fileMap
      snap? := none, cancelTk? := none }
  discard ((Command.runLinters stx).run linting ref).toBaseIO
  let offset (position : Position) := (context.fileMap.ofPosition position).byteIdx
  let warnings := (← ref.get).messages.toArray.filter fun message => !(message.severity matches .information)
  return warnings.map fun message => ⟨offset message.pos, offset (message.endPos.getD message.pos)⟩

/-- How to elaborate a file. -/
structure Plan where
  /-- Commands already elaborated from the same leading text. -/
  reuse : Array Step := #[]
  /-- Commands that start after this offset are left out. -/
  last : Option Nat := none
  /-- Sees each command before it runs, and may throw. Says whether to keep its info trees. -/
  inspect : Syntax → IO Bool
  /-- Sees each command after it has run, with the environments before and after it. May throw. -/
  review : Syntax → Environment → Environment → IO Unit := fun _ _ _ => pure ()
  /-- What runs in a command's place. -/
  standIn : Syntax → Syntax := id
  keepsMessages := false
  /-- Sees each command's outcome, and says whether to read on. -/
  goesOnAfter : Step → IO Bool := fun _ => pure true
  /-- The outcome of the command at this index, if that very command has run from the same state. -/
  known : Nat → Syntax → Option Step := fun _ _ => none

/-- Elaborates a file as `lean` does, one command at a time. Throws if its imports do not load. -/
def Frontend.elaborate (frontend : Frontend) (source : Source) (plan : Plan) : IO File := do
  let (input, start, loaded) ← frontend.loadImports source
  let imported := loaded.setMainModule source.module.toName
  let given := source.options.foldl (init := ({} : Options)) fun options (name, value) =>
    options.set name.toName value
  let options ← Language.Lean.reparseOptions given
  let mut steps := plan.reuse
  let mut (parser, state) := match steps.back? with
    | some step => (step.parser, step.after)
    | none => (start, Command.mkState imported {} options)
  while plan.last.all (parser.pos.byteIdx ≤ ·) do
    let (stx, next, log) := Parser.parseCommand input (parserContext state) parser {}
    -- Linters read the info trees, and their warnings matter where they are errors.
    let withInfo := (← plan.inspect stx) || warningAsError.get state.scopes.head!.opts
    let garbled := log.hasErrors || parser.recovering
    let span : Span := ⟨parser.pos.byteIdx, next.pos.byteIdx⟩
    let step : Step ← match (plan.known steps.size stx).filter fun _ => !garbled with
      | some step => pure { step with stx, span, parser := next }
      | none => do
        frontend.moments.set {}
        let (after, errors, messages) ← runCommand input (plan.standIn stx) state withInfo
        let admissions := (messages.filter (·.data.hasTag (· == `hasSorry))).map fun message =>
          (input.fileMap.ofPosition message.pos).byteIdx
        plan.review stx state.env after.env
        pure {
          stx, span, parser := next, before := state, after := { after with infoState := {} }
          errors := (← problems input log) ++ errors, garbled, admissions
          messages := if plan.keepsMessages then log.toArray ++ messages else #[]
          trees := after.infoState.substituteLazy.get.trees.toArray, moments := ← frontend.moments.get }
    (steps, parser, state) := (steps.push step, next, step.after)
    if !(← plan.goesOnAfter step) || Parser.isTerminalCommand stx then break
  return { source, bytes := source.text.toUTF8, input, imported, steps }

/-- The commands that an edit at `offset` cannot affect. A parser looks past a command's end. -/
def File.stepsBefore (file : File) (offset : Nat) : Array Step :=
  (file.steps.takeWhile fun step => step.span.stop ≤ offset && !Parser.isTerminalCommand step.stx).pop

def firstDifference (a b : ByteArray) : Nat := Id.run do
  let mut i := 0
  while i < a.size && i < b.size && a[i]! == b[i]! do i := i + 1
  return i

/-- The commands that another version of the file starts with too. -/
def File.stepsSharedWith (file : File) (text : String) : Array Step :=
  file.stepsBefore (firstDifference file.bytes text.toUTF8)

/-- Those of them that need not run again in a later job: the file that one reads may have changed. -/
def File.stepsStillValid (file : File) (text : String) : Array Step :=
  let readsFile (node : Syntax) := ["include_str", "#eval", "run_cmd"].contains node.getAtomVal
  (file.stepsSharedWith text).takeWhile fun step => (step.stx.find? readsFile).isNone

/-- The tokens in a step's text, for where the parser gave up and skipped them. -/
def File.tokens (file : File) (step : Step) : Array Syntax := Id.run do
  let mut found := #[]
  let mut offset := step.span.start
  while offset < step.span.stop do
    let state := (Parser.andthenFn Parser.whitespace (Parser.tokenFn [])).run file.input
      (parserContext step.before) (Parser.getTokenTable step.before.env)
      ((Parser.mkParserState file.source.text).setPos ⟨offset⟩)
    if !state.hasError && state.pos.byteIdx > offset then
      found := found.push state.stxStack.back
      offset := state.pos.byteIdx
    else
      offset := offset + 1
      while offset < file.bytes.size && file.bytes[offset]! &&& 0xC0 == 0x80 do offset := offset + 1
  return found

/-- Parses text that must be one tactic block and nothing more. -/
def parseTactics (context : Parser.ParserModuleContext) (text : String) : Except Problem Syntax :=
  let input := Parser.mkInputContext text "<proof>" (normalizeLineEndings := false)
  let state := (Parser.andthenFn Parser.whitespace Parser.Tactic.tacticSeq.fn).run input context
    (Parser.getTokenTable context.env) (Parser.mkParserState text)
  match state.allErrors[0]? with
  | some (position, _, error) => .error ⟨position.byteIdx, toString error⟩
  | none =>
    if state.pos.byteIdx < text.utf8ByteSize then
      .error ⟨state.pos.byteIdx, "unexpected text after the tactic block"⟩
    else .ok state.stxStack.back

/-- Parses terms between commas. Each comes with whether `⊢` or `|-` stands before it. -/
def parseQuery (context : Parser.ParserModuleContext) (text : String) :
    Except Problem (Array (Bool × Syntax)) :=
  let input := Parser.mkInputContext text "<query>" (normalizeLineEndings := false)
  let part := Parser.group (Parser.optional (Parser.unicodeSymbol "⊢" "|-") >> Parser.termParser)
  let state := (Parser.andthenFn Parser.whitespace (Parser.sepBy1 part ",").fn).run input context
    (Parser.getTokenTable context.env) (Parser.mkParserState text)
  match state.allErrors[0]? with
  | some (position, _, error) => .error ⟨position.byteIdx, toString error⟩
  | none =>
    if state.pos.byteIdx < text.utf8ByteSize then .error ⟨state.pos.byteIdx, "expected a comma"⟩
    else .ok (state.stxStack.back.getSepArgs.map fun part => (!part[0].isNone, part[1]))

/-- `header.moduleNames` would list all the modules anew. -/
def moduleOf? (env : Environment) (name : Name) : Option Name :=
  (env.getModuleIdxFor? name).bind (env.header.modules[·.toNat]?) |>.map (·.module)

/-- The constants of this file, as opposed to the imported ones. -/
def localConstants (env : Environment) : PersistentHashMap Name ConstantInfo := env.constants.map₂

/-- Adds a value to a discrimination tree, under a path that was computed before. -/
def insertPath [BEq α] (tree : Meta.DiscrTree α) (path : Array Meta.DiscrTree.Key) (value : α) :
    Meta.DiscrTree α := by
  first
  | exact tree.insertKeyValue path value
  | exact tree.insertCore path value

/-- The lines of a declaration that a person wrote. In a `module` they are kept for the server. -/
def declarationRanges? (env : Environment) (name : Name) : Option DeclarationRanges :=
  declRangeExt.find? (level := .server) env name

/-- A recursive definition as it was written, not as it was compiled. -/
def recursiveBody? (env : Environment) (name : Name) : Option Expr :=
  (Structural.eqnInfoExt.find? env name).map (·.value) <|> (WF.eqnInfoExt.find? env name).map (·.value)

/-- The position of the argument that a function recurses on, if its recursion is structural. -/
def recursionArgument? (env : Environment) (name : Name) : Option Nat :=
  (Structural.eqnInfoExt.find? env name).map (·.recArgPos)

/-- Charges the thread for work that was done elsewhere. The count was once a `UInt64`. -/
def chargeHeartbeats (count : Nat) : BaseIO Unit := by
  first
  | exact IO.addHeartbeats count
  | exact IO.addHeartbeats count.toUInt64

/-- No linter runs in this process from now on. -/
def dropLinters : IO Unit := Command.lintersRef.set #[]

/-- Ends the process at once, whatever its other threads are doing. -/
def exitNow : IO Unit := by
  first
  | exact IO.Process.forceExit 0
  | exact IO.Process.exit 0

/-- Where a `sorry` that a person wrote stands, if `e` is one. -/
def sorryLabel? (e : Expr) : Option (Name × Position) := do
  guard (e.isAppOfArity ``sorryAx 3 && !e.isSyntheticSorry)
  let place ← (← Meta.isLabeledSorry? e).module?
  return (place.module, place.range.pos)

/-- Each "Try this" edit in the trees: where it goes, and its text. -/
def suggestionsIn (trees : Array InfoTree) (map : FileMap) : Array (Span × String) :=
  trees.flatMap fun tree => tree.foldInfo (init := #[]) fun _ info found => found ++ Option.toArray do
    let .ofCustomInfo { value, .. } := info | none
    let { edit, .. } ← value.get? Meta.Tactic.TryThis.TryThisInfo
    let offset position := (map.lspPosToUtf8Pos position).byteIdx
    return (⟨offset edit.range.start, offset edit.range.end⟩, edit.newText)

/-- Runs an action outside any command, with private details of `module` files in view. -/
def inspectEnv (env : Environment) (action : MetaM α) : IO α :=
  Prod.fst <$> action.run'.toIO
    { fileName := "<gate>", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
    { env := env.setExporting false }

end Hive
