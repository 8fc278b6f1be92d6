import Hive.Internals

/-!
Turns down syntax before it runs: whatever would run code, set an option that matters to
soundness, or trust the compiler. Names are compared once parsed, so «quoting» hides nothing.
-/
open Lean

namespace Hive

partial def nodes (stx : Syntax) (found : Array Syntax := #[]) : Array Syntax :=
  stx.getArgs.foldl (fun found child => nodes child found) (found.push stx)

def leaves (stx : Syntax) : Array Syntax :=
  (nodes stx).filter fun node => (node.isAtom || node.isIdent) && node.getHeadInfo matches .original ..

def lastPart : Name → String
  | .str _ part => part
  | _ => ""

/-- The word lists, which the portable back end reads too. -/
structure Rules where
  runsCode : Array String
  trustsCompiler : Array String
  /-- Attributes that only guide elaboration. Any other may register code for Lean to run. -/
  plainAttributes : Array String
  /-- Each stands for the options below it too, but for `unsafeOptions`, which write files. -/
  safeOptions : Array String
  unsafeOptions : Array String
  deriving FromJson

private def rules? : Option Rules := (Json.parse (include_str "../guard.json") >>= fromJson?).toOption

private def Rules.allowsOption (rules : Rules) (option : Name) : Bool :=
  let covers (listed : String) := listed.toName.isPrefixOf option
  rules.safeOptions.any covers && !rules.unsafeOptions.any covers

private def word (node : Syntax) : String :=
  if node.isIdent then lastPart node.getId else node.getAtomVal

/-- Aesop has a phase called `unsafe`, which is harmless, and a builder `tactic`, which is not. -/
private def isAesops (node : Syntax) : Bool := node.getKind.getRoot == `Aesop

/-- `decide +native` and `decide (config := { native := true })`. -/
private def nativeFlag (node : Syntax) : Bool :=
  node.isOfKind ``Parser.Tactic.decide && (leaves node).any (·.getId == `native)

/-- Why this one node may not be elaborated, if so. -/
def objection? (allowNative : Bool) (node : Syntax) : Option String := do
  let some rules := rules? | return "the guard's rules cannot be read"
  if !allowNative && (rules.trustsCompiler.contains (word node) || nativeFlag node) then
    return "it trusts the compiler, which --allow-native permits"
  if node.isIdent && word node == "sorryAx" then return "it uses `sorryAx`"
  -- A tactic evaluates its configuration, in which `unsafeIO` would run.
  if node.isIdent && ["unsafeIO", "unsafeEIO", "unsafeBaseIO", "unsafeCast"].contains (word node) then
    return s!"`{word node}` could run code"
  if node.isOfKind ``Parser.Term.attrInstance then
    let first ← (leaves node[1])[0]?
    let name := if first.isIdent then first.getId.toString else first.getAtomVal
    guard (!rules.plainAttributes.contains name)
    return s!"the attribute `{name}` could run code"
  if node.isOfKind ``Parser.Command.export then none
  for word in node.getArgs.filter (·.isAtom) |>.map (·.getAtomVal) do
    if isAesops node && word == "tactic" then return "Aesop's `tactic` builder could run code"
    if rules.runsCode.contains word && !(isAesops node && word == "unsafe") then
      return s!"`{word}` could run code"
    if word == "set_option" then
      let option := ((leaves node).find? (·.isIdent)).map (·.getId) |>.getD .anonymous
      unless rules.allowsOption option do return s!"it sets the option `{option}`"
  none

/-- The first reason to turn `stx` down, among the nodes that are not `exempt`. -/
def objectionIn? (allowNative : Bool) (stx : Syntax) (exempt : Syntax → Bool := fun _ => false) :
    Option String :=
  (nodes stx).findSome? fun node => (objection? allowNative node).filter fun _ => !exempt node

/-- Whether a tactic such as `exact?` may be there: its suggestion belongs in a file, not itself. -/
def suggests (stx : Syntax) : Bool :=
  (leaves stx).any fun leaf =>
    let letters := leaf.getAtomVal.toList
    letters.head?.any Char.isAlpha && letters.contains '?'

end Hive
