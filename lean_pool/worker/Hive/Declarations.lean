import Hive.Definitions
import Hive.Premises

/-! Declarations as a reader needs them: with their bodies, fields and constructors. -/
open Lean Meta

namespace Hive

private def signature (name : Name) : MetaM Format := return (← PrettyPrinter.ppSignature name).fmt

private def printed (name : Name) : MetaM String := withLCtx {} #[] do
  let (env, info, head) := (← getEnv, ← getConstInfo name, ← signature name)
  let below (lines : List Format) := Format.nest 2 (.join (lines.map ("\n" ++ ·)))
  let text : Format ← match info with
    | .inductInfo type =>
      if isStructure env name then
        let fields := (getStructureFields env name).toList.filterMap (getProjFnForField? env name)
        pure f!"structure {head} where{below (← (type.ctors ++ fields).mapM signature)}"
      else pure f!"inductive {head} where{below (← type.ctors.mapM fun ctor => return f!"| {← signature ctor}")}"
    | .defnInfo definition =>
      if ← isProp info.type then pure f!"theorem {head}" else
        let body := (recursiveBody? env name).getD definition.value
        pure f!"def {name} : {← ppExpr info.type} :={below [← ppExpr body]}"
    | _ => pure head
  return text.pretty 100

/-- A name such as `f.eq_def` stands for a theorem that Lean makes only when it is asked for. -/
def declarationNamed (name : Name) : MetaM (Option String) := do
  let found := (← realizeGlobalName name).filter (·.2.isEmpty)
  let texts ← found.mapM fun (name, _) => do
    let text ← printed name
    return if (← collectAxioms name).contains ``sorryAx then s!"{text}\n-- It rests on a `sorry`." else text
  return if texts.isEmpty then none else "\n\n".intercalate texts

/-- The project's definitions and types that a goal reaches: the imported ones, and then the file's. -/
def definitionTexts (file : File) (mvar : MVarId) : MetaM (Array String) := do
  let env ← getEnv
  let reached ← ownReached (← statements mvar) fun name => do
    let info ← getConstInfo name
    if ← isProp info.type then return none
    return some ((info.type.getUsedConstants ++ (← calledBy name)) ++ match info with
      | .inductInfo type => (type.ctors.toArray.filterMap env.find?).flatMap (·.type.getUsedConstants)
      | _ => #[])
  let instances := (← statements mvar).flatMap (·.getUsedConstants) |>.filter (isInstanceCore env)
  let (own, imported) := (reached ++ (← instances.filterM isOwn)).toList.eraseDups.partition
    (localConstants env).contains
  let isPart (name : Name) := (env.find? name).any (· matches .ctorInfo _) || env.isProjectionFn name || name.isInternalDetail
  let spans := own.filterMap fun name => do
    let ranges ← declarationRanges? env name
    spanOf? (← file.steps.find? (·.span.has (file.offset ranges.range.pos))).stx
  return (← (imported.filter (!isPart ·)).reverse.toArray.mapM printed) ++
    (spans.eraseDups.toArray.qsort (·.start < ·.start)).map (·.read file.bytes)

end Hive
