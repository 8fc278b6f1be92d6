import Hive.Citations
import Hive.Holes

/-! The theorems of a set of imports, each with the symbols in its statement and what its proof cites. -/
open Lean Meta

namespace Hive

/-- `left` and `right` are the features on each side of the conclusion, or in the whole of it. -/
structure Entry where
  name : Name
  symbols : Array Name
  left : Array Name
  right : Array Name
  /-- Those that it assumes an instance of. They are not among its `symbols`. -/
  classes : Array Name
  /-- The types that it is about. A goal with none of them has no use for it. -/
  types : Array Name
  /-- It is part of a tactic's implementation, and its `types` are that tactic's own notions. -/
  isInternal : Bool := false
  cites : Array Name := #[]
  /-- Of its source, the first and the last, counting from 0. -/
  lines : Option (Nat × Nat) := none
  deriving Inhabited

def symbolsOf (env : Environment) (e : Expr) : Array Name :=
  e.getUsedConstants.filter fun name =>
    !isInstanceCore env name && !isMatcherCore env name && !(lastPart name).startsWith "_" &&
      name != ``OfNat.ofNat && name != ``Eq && name != ``Iff && name != ``optParam &&
      name != ``autoParam && name != ``False

private def pairMark := `_pair

/-- Each function together with one that is applied right below it, as a symbol of its own. -/
private partial def pairsOf (env : Environment) (e : Expr) (above : Name := .anonymous) (found : Array Name := #[]) :
    Array Name :=
  if found.size > 60 then found else match e with
  | .lam _ _ body _ | .mdata _ body => pairsOf env body above found
  | .forallE _ domain body info =>
    pairsOf env body .anonymous (if info.isInstImplicit then found else pairsOf env domain .anonymous found)
  | .app .. | .const .. =>
    let name := e.getAppFn.constName?.getD .anonymous
    let result := (env.find? name).map (·.type.getForallBody)
    if isInstanceCore env name || result.any fun type => type.isSort && !type.isProp then found else
      let isNumeral := name == ``OfNat.ofNat
      let pair := pairMark ++ above ++ (if isNumeral then .num .anonymous (min 2 (e.nat?.getD 2)) else name)
      let isPair := !above.isAnonymous && !name.isAnonymous && !name.hasMacroScopes && !found.contains pair
      let found := if isPair then found.push pair else found
      let name := if name == ``Eq || name == ``Iff || name.hasMacroScopes then .anonymous else name
      if isNumeral then found else e.getAppArgs.foldl (fun found argument => pairsOf env argument name found) found
  | _ => found

/-- What tells statements apart: their symbols, and how those are nested. -/
def featuresOf (env : Environment) (e : Expr) : Array Name := symbolsOf env e ++ pairsOf env e

def sides? (e : Expr) : Option (Expr × Expr) :=
  (e.eq?.map (·.2)) <|> e.iff? <|> (e.heq?.map fun (_, a, _, b) => (a, b))

private def generated : List String :=
  ["injEq", "inj", "sizeOf_spec", "eq_def", "eq_unfold", "congr_simp", "noConfusion", "brecOn"]

/-- Parts of the library that exist for tactics to cite, not people. -/
private def machinery : List Name := [
  `Lean, `Std.Tactic, `Int.Linear, `Nat.Linear, `Int.Internal, `Nat.Internal, `Int.OfNat,
  `Nat.ToInt, `Nat.SOM, `Nat.Simproc, `Mathlib.Tactic, `Mathlib.Meta, `Aesop]

/-- A `module` sees the theorems that it imports as axioms, and so too the definitions that are hidden. -/
private def isTheorem (env : Environment) (info : ConstantInfo) : Bool :=
  info matches .thmInfo _ ||
    info matches .axiomInfo _ && !info.type.getForallBody.isSort && getOriginalConstKind? env info.name != some .defn

private def isCitable (env : Environment) (name : Name) : Bool :=
  let shown := (privateToUserName? name).getD name
  !shown.isInternalDetail && !generated.contains (lastPart shown) && name != ``sorryAx &&
    !Linter.isDeprecated env name

/-- What the file itself declares is never machinery, whatever its namespace. -/
private def machineryOf? (env : Environment) (name : Name) : Option Name :=
  (env.getModuleIdxFor? name).bind fun _ => machinery.find? (·.isPrefixOf (citedAs name))

/-- Nearly every proof cites `Iff.mp` or `le_rfl`, which says nothing about its goal. -/
def isPlumbing (env : Environment) (info : ConstantInfo) : Bool :=
  (symbolsOf env info.type).all fun name =>
    [``And, ``Or, ``Not, ``Ne, ``True, ``Exists, ``HEq, ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt,
      ``LE, ``LT, `Preorder, `PartialOrder].contains name

private def binders : Expr → List (Expr × BinderInfo)
  | .forallE _ type body info => (type.cleanupAnnotations, info) :: binders body
  | _ => []

/-- Beside a variable of any type, a number is only an exponent or an index. -/
private def typesOf (env : Environment) (variables : List Expr) : Array Name :=
  let values := variables.filter fun type =>
    let result := type.getForallBody.cleanupAnnotations
    !result.isSort && !(result.getAppFn.constName?.bind env.find?).any (·.type.getForallBody.isProp)
  let heads := (values.filterMap (·.getAppFn.constName?)).eraseDups.toArray
  if values.all (·.getAppFn.isConst) then heads else heads.filter (![``Nat, ``Int, ``Bool].contains ·)

def entry? (env : Environment) (info : ConstantInfo) : Option Entry := do
  guard (isTheorem env info && isCitable env info.name)
  let conclusion := info.type.getForallBody.cleanupAnnotations
  let (left, right) := match sides? conclusion with
    | some (left, right) => (featuresOf env left, featuresOf env right)
    | none => (featuresOf env conclusion, #[])
  let (instances, variables) := (binders info.type).partition (·.2.isInstImplicit)
  let classes := (instances.filterMap (·.1.getForallBody.getAppFn.constName?)).eraseDups.toArray
  let symbols := (featuresOf env info.type).filter fun name => !classes.contains name || left.contains name
  let entry : Entry := { name := info.name, symbols, left, right, classes, types := typesOf env (variables.map (·.1)) }
  let some space := machineryOf? env info.name | return entry
  let notions := symbols.filter space.isPrefixOf
  guard !notions.isEmpty
  return { entry with types := notions, isInternal := true }

/-- Only one who speaks of a tactic's own notions wants its lemmas. -/
def Entry.isShown (entry : Entry) (asked : Array Name) : Bool :=
  !entry.isInternal || entry.types.any asked.contains

/-- What `induction x using …` can take. -/
structure Principle where
  name : Name
  /-- The head of the type of `x`, and all the symbols in that type. -/
  head : Name
  symbols : Array Name

/-- Its conclusion is a variable, applied to variables. -/
def principle? (env : Environment) (info : ConstantInfo) : Option Principle := do
  let (conclusion, all) := (info.type.getForallBody, (binders info.type).reverse.toArray)
  guard (conclusion.getAppFn.isBVar && conclusion.isApp && conclusion.getAppArgs.all (·.isBVar))
  guard (Elab.Term.elabAsElim.hasTag env info.name && isCitable env info.name)
  guard (machineryOf? env info.name).isNone
  let (type, _) ← all[conclusion.appArg!.bvarIdx!]?
  return { name := info.name, head := ← type.getAppFn.constName?, symbols := symbolsOf env type }

/-- The words of a name: `List.getElem?_map` has `list`, `getelem?` and `map`. -/
def words (name : Name) : Array String :=
  ((privateToUserName? name).getD name).components.toArray.flatMap fun part =>
    (((lastPart part).toLower.splitOn "_").filter (!·.isEmpty)).toArray

/-- One module's theorems and, for each symbol, the numbers of those that mention it. -/
structure ModuleIndex where
  entries : Array Entry
  postings : Array (Name × Array Nat)
  /-- By lemma or principle, how many of the module's declarations cite it. -/
  citations : Array (Name × Nat)
  principles : Array Principle

/-- The theorems that mention a symbol: for each module, its first theorem's number and theirs. -/
structure Posting where
  count : Nat := 0
  modules : Array (Nat × Array Nat) := #[]

structure Index where
  entries : Array Entry := #[]
  postings : Std.HashMap Name Posting := {}
  citations : Std.HashMap Name Nat := {}
  /-- The theorems that are cited most. Their symbols are often too common to find them by. -/
  popular : Array Entry := #[]
  /-- The most cited first. -/
  principles : Array Principle := #[]

def Index.cited (index : Index) (name : Name) : Nat := index.citations.getD name 0

def Index.count (index : Index) (symbol : Name) : Nat := (index.postings.getD symbol {}).count

/-- The numbers of about `most` theorems that mention a symbol, from the last modules imported. -/
def Index.mentioning (index : Index) (symbol : Name) (most : Nat) : Array Nat :=
  (index.postings.getD symbol {}).modules.foldr (init := #[]) fun (first, numbers) found =>
    if found.size < most then found ++ numbers.map (first + ·) else found

/-- `Nat.toFloat` goes through big numbers, which is too slow for ranking lemmas. -/
def float (n : Nat) : Float := n.toUInt64.toFloat

/-- Rare symbols say more about a goal than common ones. -/
def Index.weight (index : Index) (symbol : Name) : Float :=
  let count := index.count symbol
  -- A pair that no theorem has cannot be shared with one.
  let share : Float := if symbol.getRoot != pairMark then 1 else if count == 0 then 0.1 else 0.4
  share * Float.log (float (index.entries.size + 2000) / float (count + 8))

def Index.total (index : Index) (symbols : Array Name) : Float :=
  symbols.foldl (· + index.weight ·) 0

private def indexModule (env : Environment) (data : ModuleData) (written : Citations) : ModuleIndex := Id.run do
  let constants := data.constants.filter (!isPrivateName ·.name)
  let entries := (constants.filterMap (entry? env)).map fun entry =>
    { entry with cites := written.names.getD entry.name #[], lines := written.lines[entry.name]? }
  let mut postings : Std.HashMap Name (Array Nat) := {}
  for number in [:entries.size] do
    let entry := entries[number]!
    for symbol in if entry.isInternal then entry.types else entry.symbols do
      postings := postings.alter symbol fun known => (known.getD #[]).push number
  let mut citations : Std.HashMap Name Nat := {}
  for (_, names) in written.names do
    for name in names do citations := citations.alter name fun known => some (known.getD 0 + 1)
  return { entries, postings := postings.toArray, citations := citations.toArray
           principles := constants.filterMap (principle? env) }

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
    let isLemma (name : Name) := (env.find? name).any fun info =>
      isTheorem env info && isCitable env name && !isPlumbing env info || (principle? env info).isSome
    -- Lean's own implementation is large, and proves next to nothing.
    let written ← if [`Lean, `Lake].contains module.getRoot then pure {} else Citations.read module isLemma
    let index := indexModule env data written
    saveIndex path index <|> pure () -- A cache that cannot be written only costs time.
    return index

/-- Each module is indexed once, into a file in `cache` that all workers map. -/
def Index.load (env : Environment) (cache : System.FilePath) : IO Index := do
  let mut entries := #[]
  let mut postings : Std.HashMap Name Posting := {}
  let mut (citations, principles) := (({} : Std.HashMap Name Nat), #[])
  for module in env.header.moduleNames, data in env.header.moduleData do
    if data.constants.isEmpty then continue
    let part ← loadModule env cache module data
    let first := entries.size
    for (symbol, numbers) in part.postings do
      postings := postings.alter symbol fun known =>
        let { count, modules } := known.getD {}
        some { count := count + numbers.size, modules := modules.push (first, numbers) }
    for (name, count) in part.citations do citations := citations.alter name fun known => some (known.getD 0 + count)
    (entries, principles) := (entries ++ part.entries, principles ++ part.principles)
  let mostCited {α} (name : α → Name) (least : Nat) (all : Array α) : List α :=
    let counted := all.filterMap fun each => (citations[name each]?.filter (· ≥ least)).map (·, each)
    (counted.toList.mergeSort (·.1 ≥ ·.1)).map (·.2)
  return { entries, postings, citations, popular := ((mostCited (·.name) 3 entries).take 3000).toArray
           principles := (mostCited (·.name) 1 principles).toArray }

/-- A theorem above the hole. -/
structure Neighbour where
  step : Nat
  entry : Entry
  /-- With its steps. A term has none. -/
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
      guard !(hasSites value)
      unless value[1].isOfKind ``Parser.Term.byTactic do return (← spanOf? value[1], #[])
      return (← spanOf? value[1][1], (tacticsIn value[1][1]).filterMap spanOf?)
    let mentions := (leaves value).filterMap fun leaf => if leaf.isIdent then leaf.getId else none
    let written := mentions.flatMap (·.components.toArray.map lastPart)
    let used := ((info.value? (allowOpaque := true)).elim #[] (·.getUsedConstants)).map citedAs
    let named := used.filter fun name => written.contains (lastPart name) && !(env.find? name).any (isPlumbing env)
    let cites := named.toList.eraseDups.toArray
    found := found.push { step, entry := { entry with cites }, proof, mentions }
  return found.qsort (·.step < ·.step)

end Hive
