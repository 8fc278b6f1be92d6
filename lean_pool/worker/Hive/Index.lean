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

structure Index where
  entries : Array Entry
  postings : Std.HashMap Name (Array Nat)

/-- Rare symbols say more about a goal than common ones. -/
def Index.weight (index : Index) (symbol : Name) : Float :=
  Float.log ((index.entries.size + 2000).toFloat / ((index.postings.getD symbol #[]).size + 8).toFloat)

def Index.total (index : Index) (symbols : Array Name) : Float :=
  symbols.foldl (· + index.weight ·) 0

private def importedEntries (env : Environment) : Array Entry :=
  env.constants.map₁.fold (init := #[]) fun entries name info =>
    if isPrivateName name then entries else (entry? env info).elim entries entries.push

/-- `cache` is a file named after the content of the imports. It is made if it is missing. -/
def Index.load (env : Environment) (cache : System.FilePath) : IO Index := do
  let entries : Array Entry ← try unsafe do pure (unsafeCast (← readModuleData cache).1)
    catch _ => do
      let entries := (importedEntries env).qsort (·.name.quickLt ·.name)
      let draft := cache.addExtension (toString (← IO.Process.getPID))
      try
        unsafe saveModuleData draft (.mkSimple cache.toString) (unsafeCast entries)
        IO.FS.rename draft cache
      catch _ => pure () -- A cache that cannot be written only costs time.
      pure entries
  let mut postings : Std.HashMap Name (Array Nat) := {}
  for h : i in [:entries.size] do
    for symbol in entries[i].symbols do
      postings := postings.alter symbol fun known => (known.getD #[]).push i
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
    let some ranges := declRangeExt.find? (level := .server) env name | continue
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
