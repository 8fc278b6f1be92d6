import Hive.Suggest.Suggestion

/-! Finds a witness for an `∃`: a small term that makes it true in every test. -/
open Lean Meta

namespace Hive

/-- `n + 1` for `1 + n`. -/
private def numeralLast (e : Expr) : Expr :=
  match e.getAppFnArgs with
  | (``HAdd.hAdd, #[_, _, _, _, a, b]) => if a.nat?.isSome then mkApp2 e.appFn!.appFn! b a else e
  | _ => e

def witnesses (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let (``Exists, #[type, property]) := target.getAppFnArgs | return #[]
  let type ← whnfR type
  unless ← isDataType type do return #[]
  -- Large values too, or any large enough constant would pass for a bound.
  let small ← Table.ofContext target 20 1500000
  let large ← Table.extend { interpreter := small.interpreter } small.variables 8 150
  let isShort (row : Row) := row.all fun value => value.number?.isSome || value.weight < 100
  let table := { small with rows := small.rows ++ large.rows.filter isShort }
  if table.rows.isEmpty then return #[]
  let variables ← table.variables.filterM fun x => do isDataType (← inferType x)
  let stated ← (← hypotheses).flatMapM fun decl => do dataIn (← instantiateMVars decl.type)
  let lengths ← variables.filterMapM fun x => observing? (mkAppM ``List.length #[x] <|> mkAppM ``Array.size #[x])
  let seeds := distinct (variables ++ lengths ++ (← constantsOf type) ++ (← dataIn target) ++ stated)
  let mut operators ← Operator.basic type
  let mut numerals := #[]
  if isNumber type then
    operators := operators ++ (← #[``HSub.hSub, ``HDiv.hDiv].filterMapM (Operator.named? · #[type, type]))
    numerals ← (Array.range 128).mapM (mkNumeral type)
  let terms := (← (table.thin 10).enumerate seeds operators 1200).filter (·.type == type)
  let mut found := #[]
  for witness in terms.map (numeralLast ·.expr) ++ numerals do
    if found.size < 3 && (← table.holds (property.beta #[witness])) then
      found := found.push { tactic := s!"refine ⟨{← oneLine witness}, ?_⟩" }
  return found

end Hive
