import Hive.Screen

/-! Keeps what works in a failed proof, and turns each failing step into a hole. -/
open Lean

namespace Hive

private def blocks (stx : Syntax) : Array (Array Span) :=
  (nodes stx).filterMap fun node =>
    if node.isOfKind ``Parser.Tactic.tacticSeq1Indented then
      some (node[0].getSepArgs.filterMap spanOf?) |>.filter (!·.isEmpty)
    else none

private def splice (text : String) (span : Span) (put : String) : String :=
  let bytes := text.toUTF8
  Span.read ⟨0, span.start⟩ bytes ++ put ++ Span.read ⟨span.stop, bytes.size⟩ bytes

/-- Ends a block with a hole for the goals that it leaves. -/
private def extend (text : String) (block : Array Span) : String :=
  let column := ((FileMap.ofString text).toPosition ⟨block[0]!.start⟩).column
  splice text ⟨block.back!.stop, block.back!.stop⟩ ("\n".pushn ' ' column ++ "all_goals sorry")

/-- Edits that may mend a failure, the least destructive first. -/
private def repairs (text : String) (stx : Syntax) (failure : Failure) : Array String := Id.run do
  let all := blocks stx
  let mut found := #[]
  -- Lean reports unsolved goals just before the block that left them.
  if failure.tag == "unsolved_goals" then
    found := (all.find? (·[0]!.start > failure.offset)).toArray.map (extend text)
  for block in all.reverse do
    let some i := block.findIdx? (·.has failure.offset) | continue
    let (step, stop) := (block[i]!, block.back!.stop)
    let tactic := (nodes stx).find? fun node =>
      node.isOfKind ``Parser.Term.letIdDecl && (spanOf? node).any fun s => step.covers s && s.has failure.offset
    if let some value := (tactic.bind (spanOf? ·[4])).filter (·.has failure.offset) then
      found := found.push (splice text value "sorry")
    if i > 0 then found := found.push (splice text ⟨block[i - 1]!.stop, stop⟩ "")
    found := found.push (splice text ⟨step.start, stop⟩ "all_goals sorry")
  return found.filter (· != text)

/-- The longest leading lines that parse. -/
private def parsable (goal : Goal) (text : String) : Option String :=
  let lines := text.splitOn "\n"
  (List.range lines.length).findSome? fun dropped =>
    let kept := "\n".intercalate (lines.take (lines.length - dropped))
    if (goal.parse kept).isOk then kept else none

/-- A version of `text` that closes the goal once its `sorry`s are filled, if one can be had. -/
partial def Goal.salvage (goal : Goal) (alarm : Alarm) (limits : Limits) (text : String)
    (rounds := 16) : IO (Option String) := do
  let some text := parsable goal text | return none
  let .ok stx := goal.parse text | return none
  match ← goal.run alarm limits text (sketch := true) with
  | .ok success =>
    let ending := String.join (success.goals.toList.map fun _ => "\n· sorry")
    return success.text ++ (if success.goals.size == 1 then "\nsorry" else ending)
  | .error failure =>
    if rounds == 0 || failure.tag == "forbidden" then return none
    let some mended := (repairs text stx failure).find? (goal.parse · |>.isOk) | return none
    goal.salvage alarm limits mended (rounds - 1)

end Hive
