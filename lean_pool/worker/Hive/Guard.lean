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

private def runsCode : List String := [
  "run_tac", "run_conv", "run_cmd", "run_elab", "run_meta", "by_elab", "eval%", "#eval", "#eval!",
  "#guard", "#guard_expr", "unsafe", "include_str", "elab", "elab_rules", "macro", "macro_rules",
  "simproc", "dsimproc", "simproc_decl", "dsimproc_decl", "simproc_pattern%", "cbv_simproc",
  "initialize", "builtin_initialize", "extern", "export", "binder_predicate",
  "declare_simp_like_tactic", "grind_propagator", "meta", "polyrith", "#leansearch", "#loogle"]

/-- Attributes that only guide elaboration. Any other may register code for Lean to run. -/
private def plainAttributes : List String := [
  "simp", "grind", "grind!", "grind?", "ext", "refl", "symm", "trans", "congr", "norm_cast",
  "push_cast", "reducible", "semireducible", "irreducible", "implicit_reducible", "inline",
  "instance", "expose", "elab_as_elim", "induction_eliminator", "cases_eliminator", "defeq",
  "match_pattern", "specialize", "deprecated", "aesop", "gcongr", "mono", "fun_prop", "simps",
  "to_additive", "continuity", "measurability", "coe"]

private def safeOptions : List Name := [
  `maxHeartbeats, `maxRecDepth, `synthInstance.maxHeartbeats, `synthInstance.maxSize,
  `exponentiation.threshold, `autoImplicit, `relaxedAutoImplicit, `tactic.hygienic]

private def trustsCompiler (node : Syntax) : Bool :=
  match node with
  | .atom _ word => ["native_decide", "bv_decide", "bv_decide?", "bv_check"].contains word
  | .ident _ _ name _ => ["ofReduceBool", "ofReduceNat", "trustCompiler"].contains (lastPart name)
  | _ => false

/-- `decide +native` and `decide (config := { native := true })`. -/
private def nativeFlag (node : Syntax) : Bool :=
  node.isOfKind ``Parser.Tactic.decide && (leaves node).any (·.getId == `native)

/-- Why this one node may not be elaborated, if so. -/
def objection? (allowNative : Bool) (node : Syntax) : Option String := do
  if !allowNative && (trustsCompiler node || nativeFlag node) then
    return "it trusts the compiler, which --allow-native permits"
  if node.isIdent && lastPart node.getId == "sorryAx" then return "it uses `sorryAx`"
  if node.isOfKind ``Parser.Term.attrInstance then
    let first ← (leaves node[1])[0]?
    let name := if first.isIdent then first.getId.toString else first.getAtomVal
    guard (!plainAttributes.contains name)
    return s!"the attribute `{name}` could run code"
  if node.isOfKind ``Parser.Command.export then none
  for word in node.getArgs.filter (·.isAtom) |>.map (·.getAtomVal) do
    if runsCode.contains word then return s!"`{word}` could run code"
    if word == "set_option" then
      let option := ((leaves node).find? (·.isIdent)).map (·.getId) |>.getD .anonymous
      unless safeOptions.contains option || [`linter, `pp].contains option.getRoot do
        return s!"it sets the option `{option}`"
  none

/-- The first reason to turn `stx` down, among the nodes that are not `exempt`. -/
def objectionIn? (allowNative : Bool) (stx : Syntax) (exempt : Syntax → Bool := fun _ => false) :
    Option String :=
  (nodes stx).findSome? fun node => (objection? allowNative node).filter fun _ => !exempt node

/-- Whether a tactic such as `exact?` is there: its suggestion belongs in a file, not itself. -/
def suggests (stx : Syntax) : Bool :=
  (leaves stx).any fun leaf =>
    let letters := leaf.getAtomVal.toList
    letters.head?.any Char.isAlpha && letters.contains '?'

end Hive
