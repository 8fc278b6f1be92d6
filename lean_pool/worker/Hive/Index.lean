import Hive.Holes

/-! The theorems of a set of imports, each with the symbols in its statement. -/
open Lean Meta

namespace Hive

/-- `left` and `right` are the symbols on each side of the conclusion, or in the whole of it. -/
structure Entry where
  name : Name
  symbols : Array Name
  left : Array Name
  right : Array Name
  deriving Inhabited

def symbolsOf (env : Environment) (e : Expr) : Array Name :=
  e.getUsedConstants.filter fun name =>
    !isInstanceCore env name && !isMatcherCore env name && !(lastPart name).startsWith "_" &&
      name != ``OfNat.ofNat && name != ``Eq && name != ``Iff && name != ``optParam &&
      name != ``autoParam

def sides? (e : Expr) : Option (Expr × Expr) :=
  (e.eq?.map (·.2)) <|> e.iff? <|> (e.heq?.map fun (_, a, _, b) => (a, b))

private def generated : List String :=
  ["injEq", "inj", "sizeOf_spec", "eq_def", "eq_unfold", "congr_simp", "noConfusion", "brecOn"]

/-- Parts of the library that exist for tactics to cite, not people. -/
private def machinery : List Name := [
  `Lean, `Std.Tactic, `Int.Linear, `Nat.Linear, `Int.Internal, `Nat.Internal, `Int.OfNat,
  `Nat.ToInt, `Nat.SOM, `Nat.Simproc, `Mathlib.Tactic, `Mathlib.Meta, `Aesop]

def entry? (env : Environment) (info : ConstantInfo) : Option Entry := do
  let shown := (privateToUserName? info.name).getD info.name
  -- A `module` sees the theorems that it imports as axioms.
  guard (info matches .thmInfo _ || info matches .axiomInfo _ && !info.type.getForallBody.isSort)
  guard (!shown.isInternalDetail && !generated.contains (lastPart shown) && info.name != ``sorryAx)
  guard (!machinery.any (·.isPrefixOf shown) && !Linter.isDeprecated env info.name)
  let conclusion := info.type.getForallBody.cleanupAnnotations
  let (left, right) := match sides? conclusion with
    | some (left, right) => (symbolsOf env left, symbolsOf env right)
    | none => (symbolsOf env conclusion, #[])
  return { name := info.name, symbols := symbolsOf env info.type, left, right }

/-- The words of a name: `List.getElem?_map` has `list`, `getelem?` and `map`. -/
def words (name : Name) : Array String :=
  ((privateToUserName? name).getD name).components.toArray.flatMap fun part =>
    (((lastPart part).toLower.splitOn "_").filter (!·.isEmpty)).toArray

/-- One module's theorems and, for each symbol, the numbers of those that mention it. -/
structure ModuleIndex where
  entries : Array Entry
  postings : Array (Name × Array Nat)

/-- The theorems that mention a symbol: for each module, its first theorem's number and theirs. -/
structure Posting where
  count : Nat := 0
  modules : Array (Nat × Array Nat) := #[]

structure Index where
  entries : Array Entry := #[]
  postings : Std.HashMap Name Posting := {}

def Index.count (index : Index) (symbol : Name) : Nat := (index.postings.getD symbol {}).count

/-- The numbers of about `most` theorems that mention a symbol, from the last modules imported. -/
def Index.mentioning (index : Index) (symbol : Name) (most : Nat) : Array Nat :=
  (index.postings.getD symbol {}).modules.foldr (init := #[]) fun (first, numbers) found =>
    if found.size < most then found ++ numbers.map (first + ·) else found

/-- `Nat.toFloat` goes through big numbers, which is too slow for ranking lemmas. -/
def float (n : Nat) : Float := n.toUInt64.toFloat

/-- Rare symbols say more about a goal than common ones. -/
def Index.weight (index : Index) (symbol : Name) : Float :=
  Float.log (float (index.entries.size + 2000) / float (index.count symbol + 8))

def Index.total (index : Index) (symbols : Array Name) : Float :=
  symbols.foldl (· + index.weight ·) 0

private def indexModule (env : Environment) (data : ModuleData) : ModuleIndex := Id.run do
  let entries := (data.constants.filter (!isPrivateName ·.name)).filterMap (entry? env)
  let mut postings : Std.HashMap Name (Array Nat) := {}
  for number in [:entries.size] do
    for symbol in entries[number]!.symbols do
      postings := postings.alter symbol fun known => (known.getD #[]).push number
  return { entries, postings := postings.toArray }

/-- Changes when the module does. Lake leaves a hash beside what it builds. -/
private def versionOf (module : Name) (data : ModuleData) : IO String := do
  if [`Init, `Std, `Lean, `Lake].contains module.getRoot then return toString data.constants.size
  let olean ← findOLean module
  let content ← IO.FS.readBinFile (olean.addExtension "hash") <|> IO.FS.readBinFile olean
  return s!"{data.constants.size}-{hash content}"

/-- Several projects may use several versions of one module. Older ones are deleted. -/
private def keptVersions := 4

private def saveIndex (path : System.FilePath) (index : ModuleIndex) : IO Unit := do
  let folder := path.parent.getD "."
  IO.FS.createDirAll folder
  let others ← (← folder.readDir).mapM fun file => return ((← file.path.metadata).modified, file.path)
  for (_, old) in (others.qsort (·.1 > ·.1)).extract (keptVersions - 1) others.size do
    IO.FS.removeFile old
  let draft := path.addExtension (toString (← IO.Process.getPID))
  unsafe saveModuleData draft (.mkSimple path.toString) (unsafeCast index)
  IO.FS.rename draft path

private unsafe def readIndex (path : System.FilePath) : IO ModuleIndex :=
  return unsafeCast (← readModuleData path).1

private def loadModule (env : Environment) (cache : System.FilePath) (module : Name)
    (data : ModuleData) : IO ModuleIndex := do
  let path := cache / toString module / (← versionOf module data)
  try unsafe readIndex path
  catch _ =>
    let index := indexModule env data
    saveIndex path index <|> pure () -- A cache that cannot be written only costs time.
    return index

/-- Each module is indexed once, into a file in `cache` that all workers map. -/
def Index.load (env : Environment) (cache : System.FilePath) : IO Index := do
  let mut entries := #[]
  let mut postings : Std.HashMap Name Posting := {}
  for module in env.header.moduleNames, data in env.header.moduleData do
    if data.constants.isEmpty then continue
    let part ← loadModule env cache module data
    let first := entries.size
    for (symbol, numbers) in part.postings do
      postings := postings.alter symbol fun known =>
        let { count, modules } := known.getD {}
        some { count := count + numbers.size, modules := modules.push (first, numbers) }
    entries := entries ++ part.entries
  return { entries, postings }

/-- A declaration above the hole, and its proof if that is a tactic block. -/
structure Neighbour where
  step : Nat
  entry : Entry
  proof : Option (Span × Array Span)
  /-- The names that its proof mentions. -/
  mentions : Array Name

/-- The tactics of a block, at any depth. -/
def tacticsIn (stx : Syntax) : Array Syntax :=
  (nodes stx).flatMap fun node =>
    if node.isOfKind ``Parser.Tactic.tacticSeq1Indented then node[0].getSepArgs else #[]

def File.neighbours (file : File) : Array Neighbour := Id.run do
  let env := file.env
  let mut found := #[]
  for (name, info) in localConstants env do
    let some entry := entry? env info | continue
    let some ranges := declarationRanges? env name | continue
    let offset := file.offset ranges.selectionRange.pos
    let some step := file.steps.findIdx? (·.span.has offset) | continue
    let some command := file.steps[step]? | continue
    let value := (command.stx.find? (·.isOfKind ``Parser.Command.declValSimple)).getD .missing
    let proof := do
      guard (value[1].isOfKind ``Parser.Term.byTactic && !hasSites value)
      return (← spanOf? value[1][1], (tacticsIn value[1][1]).filterMap spanOf?)
    let mentions := (leaves value).filterMap fun leaf => if leaf.isIdent then leaf.getId else none
    found := found.push { step, entry, proof, mentions }
  return found.qsort (·.step < ·.step)

end Hive
