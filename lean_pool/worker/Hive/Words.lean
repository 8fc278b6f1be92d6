import Hive.Premises

/-! Finds lemmas for a person's words: parts of names, constants, and words of docstrings. -/
open Lean Meta

namespace Hive

private def bigrams (text : String) : Array String :=
  let letters := text.toLower.toList
  ((letters.zip letters.tail).map fun (a, b) => "".push a |>.push b).toArray

/-- `notMem` has two words, as `not_mem` does. -/
private def humps (name : Name) : Array String :=
  words <| (toString (citedAs name)).foldl (init := "") (fun text letter =>
    (if letter.isUpper then text.push '_' else text).push letter) |>.toName

private def has (text part : String) : Bool := (text.splitOn part).length > 1

/-- `spelt` is the query in the words that lemmas' names use for it. -/
def Library.find (library : Library) (query spelt : String) (count : Nat) : MetaM (Array Premise) := do
  let env ← getEnv
  let split (text : String) := ((text.splitOn " ").filter (!·.isEmpty)).toArray
  let (parts, wanted) := (split query, (split spelt).flatMap (humps ·.toName))
  let constants ← parts.flatMapM fun part =>
    return ((← resolveGlobalName part.toName).filter (·.2.isEmpty)).toArray.map (·.1) |>.filter env.contains
  let own := (library.neighbours.map (·.entry)).filter (env.contains ·.name)
  let entries := library.index.entries.filter (·.isShown constants) ++ own
  let mut scored := #[]
  for entry in entries do
    let byName := max (overlap wanted (humps entry.name)) (overlap wanted (humps (.mkSimple (lastPart entry.name))))
    let mut score := 2 * byName + float (constants.filter entry.symbols.contains).size / float (parts.size + 1)
    if let some doc ← findSimpleDocString? env entry.name then
      let doc := doc.toLower
      let found := parts.filter fun word => word.length > 2 && has doc word.toLower
      score := score + float found.size / float parts.size + if parts.size > 1 && has doc query.toLower then 0.7 else 0
    if score > 0 then
      scored := scored.push (score + 0.05 * Float.log (float (library.index.cited entry.name + 1)), entry.name)
  let letters := bigrams (if parts.size == 1 then query else spelt)
  if scored.isEmpty && parts.size == 1 then -- Its only word may be misspelt.
    scored := entries.filterMap fun entry =>
      let score := overlap letters (bigrams (lastPart entry.name))
      if score > 0.6 then some (score, entry.name) else none
  let weight : Float := if parts.size == 1 then 1 else 0.2
  scored := (best scored 3000).map fun (score, name) =>
    (score + weight * overlap letters (bigrams (toString name)), name)
  let exact := constants.filter fun name => parts.size == 1 && (env.find? name).any (entry? env · |>.isSome)
  (best (exact.map (9.0, ·) ++ scored.filter (!exact.contains ·.2)) count).mapM fun (score, name) =>
    withDetails library name { name := "", score } true

/--
The constants that have a name's last part in another namespace, and the definitions that are spelt
most like it. The index has neither: it holds lemmas alone, by their words.
-/
def relatives (name : Name) : MetaM (Array String) := do
  let (env, last) := (← getEnv, lastPart name)
  let (letters, first) := (bigrams last, last.front)
  let scored := env.constants.fold (init := #[]) fun found other info =>
    match other with
    | .str space own =>
      if own == last then found.push (2.0, other)
      else if info matches .thmInfo _ then found
      else if (space == name.getPrefix && !space.isAnonymous) || (own.front == first && own.back == last.back) then
        found.push (overlap letters (bigrams own), other)
      else found
    | _ => found
  let shown := scored.filter fun (_, other) => !other.isInternalDetail && !Linter.isDeprecated env other
  (best shown 12).mapM fun (_, other) => shortName other

end Hive
