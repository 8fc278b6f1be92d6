import Hive.Suggest.Atoms

/-!
Chooses a loop's invariant by testing. Every candidate holds in the states that the loop reaches.
Other states are made by changing those a little. One is bad if the goal fails from it, or if it
leads out of the invariant; a few candidates that rule out all the bad states are kept.
-/
open Lean Meta

namespace Hive

private structure Atom where
  claim : Expr
  code : Expr
  cost : Nat
  /-- Whether it fails in each bad state so far. -/
  excludes : Array Bool := #[]
  isChecked : Bool := false
  deriving Inhabited

/-- A bad state, and the candidate that fails after it, if that is what is bad about it. -/
private abbrev Bad := Row × Option Expr

private def maxRounds := 7

private partial def textSize : Expr → Nat
  | e@(.app ..) => (e.getAppArgs.extract (e.getAppNumArgs - 2) e.getAppNumArgs).foldl (· + textSize ·) 1
  | .lam _ _ body _ => textSize body
  | .forallE _ type body _ => 1 + textSize type + textSize body
  | _ => 0

/--
A fact about single positions is easier to prove with than one about a whole prefix, or one that
compares two runs of a function.
-/
private def cost (claim : Expr) : Nat :=
  let compares := claim.eq?.any fun (_, a, b) => a.getAppFn == b.getAppFn && a.getAppNumArgs > 2 && textSize a > 2
  12 + textSize claim + (if compares then 15 else 0) +
    20 * ([``List.Pairwise, ``List.Perm, ``List.reverse].filter claim.getUsedConstants.contains).length

/-- The states from each of the table's inputs, as far as a dozen rounds. -/
private def Loop.reach (loop : Loop) (table : Table) : BaseIO Table := do
  let start := loop.start.map table.compile
  let mut rows := #[]
  for input in table.rows do
    let mut todo := [input ++ (← start.mapM fun code => return (← table.interpreter.value code input).getD .erased)]
    let mut seen := #[]
    while seen.size < 12 do
      let row :: others := todo | break
      todo := others
      if seen.contains row then continue
      let some next ← loop.successors row | break
      (seen, todo) := (seen.push row, todo ++ next.toList)
    rows := rows ++ seen
  return { table with variables := table.variables ++ loop.state, rows }

/-- A row with one or two values changed a little, or taken from another row. -/
private def mutate (random : Random) (pool : Array Row) (inputs : Nat) : BaseIO Row := do
  let mut row ← random.pick pool
  for _ in [:1 + (← random.below 2)] do
    let i ← if (← random.below 4) == 0 then random.below row.size else (inputs + ·) <$> random.below (row.size - inputs)
    let near := row[i]!.neighbours
    let value ← if near.isEmpty || (← random.below 4) == 0 then (·[i]!) <$> random.pick pool else random.pick near
    row := row.set! i value
  return row

/-- The cheapest candidates, in a greedy order, that exclude the bad states in `left`. -/
private partial def cover (atoms : Array Atom) (left : Array Nat) : Array Nat :=
  let gain (atom : Atom) := (left.filter (atom.excludes[·]!)).size * 1000 / atom.cost
  let best := (Array.range atoms.size).foldl (fun best i => if gain atoms[i]! > gain atoms[best]! then i else best) 0
  if atoms.isEmpty || gain atoms[best]! == 0 then #[]
  else #[best] ++ cover atoms (left.filter (!atoms[best]!.excludes[·]!))

private def withoutRedundant (atoms : Array Atom) (count : Nat) (chosen : Array Nat) : Array Nat :=
  (chosen.qsort (atoms[·]!.cost > atoms[·]!.cost)).foldl (init := chosen) fun kept i =>
    let others := kept.erase i
    let needed := (Array.range count).any fun bad =>
      atoms[i]!.excludes[bad]! && !others.any (atoms[·]!.excludes[bad]!)
    if needed then kept else others

/-- Chooses until every chosen candidate has been checked in all the states reached. -/
private partial def choose (reached : Table) (atoms : Array Atom) (count : Nat) :
    MetaM (Array Atom × Array Atom) := do
  let chosen := withoutRedundant atoms count (cover atoms (Array.range count))
  let some i := chosen.find? (!atoms[·]!.isChecked) | return (atoms, (chosen.qsort (· < ·)).map (atoms[·]!))
  let atom := atoms[i]!
  if (← reached.holds atom.claim) && (← isTypeCorrect atom.claim) then
    choose reached (atoms.set! i { atom with isChecked := true }) count
  else choose reached (atoms.eraseIdx! i) count

private def Loop.learn (loop : Loop) (reached : Table) (assumptions : Array Expr) (post : Expr)
    (candidates fixed : Array Expr) : MetaM (Option (Array Expr × Array Row)) := do
  let inputs := reached.variables.size - loop.state.size
  let atomOf (claim : Expr) : Atom := { claim, code := reached.compile claim, cost := cost claim }
  let always := (loop.given ++ loop.required).map reached.compile
  let mut (atoms, chosen, fixed) := (candidates.map atomOf, #[], fixed.map atomOf)
  let mut (bads, pool) : Array Bad × Array Row := (#[], reached.rows)
  for _ in [:maxRounds] do
    let invariant := fixed ++ chosen
    let satisfies (row : Row) := invariant.allM (reached.passes ·.code row)
    pool := reached.rows ++ (← (pool.extract reached.rows.size pool.size).filterM (satisfies ·))
    let mut (fresh, seen) : Array Bad × Std.HashSet Row := (#[], .ofArray pool)
    for _ in [:700] do
      if fresh.size ≥ 24 then break
      let row ← loop.repair (← mutate reached.interpreter.random pool inputs)
      if seen.contains row then continue
      seen := seen.insert row
      unless ← always.allM (reached.passes · row) <&&> satisfies row <&&>
        assumptions.allM (fun code => (· != some false) <$> reached.test code row) do continue
      let some holds ← reached.test post row | continue
      let next := ((← loop.successors row).getD #[]).extract 0 2
      let broken ← invariant.findM? fun atom => next.anyM fun row => (· == some false) <$> reached.test atom.code row
      if !holds then fresh := fresh.push (row, none)
      else if let some atom := broken then fresh := fresh.push (row, atom.claim)
      else pool := pool.push row
    if ← reached.interpreter.isSpent then return none
    if fresh.isEmpty then return some ((fixed ++ chosen).map (·.claim), pool)
    atoms ← atoms.mapM fun atom => return { atom with
      excludes := atom.excludes ++ (← fresh.mapM fun (row, _) => (· == some false) <$> reached.test atom.code row) }
    bads := bads ++ fresh
    repeat
      (atoms, chosen) ← choose reached atoms bads.size
      let some bad := (Array.range bads.size).find? fun bad => !chosen.any (·.excludes[bad]!) | break
      -- Nothing rules this state out, so the candidate that fails after it cannot be kept.
      let some culprit := bads[bad]!.2 | return none
      let kept := (Array.range bads.size).filter (bads[·]!.2 != some culprit)
      atoms := (atoms.filter (·.claim != culprit)).map fun atom => { atom with excludes := kept.map (atom.excludes[·]!) }
      (bads, fixed) := (kept.map (bads[·]!), fixed.filter (·.claim != culprit))
  return some ((fixed ++ chosen).map (·.claim), pool)

/-- A number that goes down in every round, from each of these states. -/
private def Loop.measure? (loop : Loop) (words : Vocabulary) (states : Table) : MetaM (Option Expr) := do
  let numbers ← (words.parts.map (·.1) ++ words.sizes).filterM fun e => return (← typeOf e).isConstOf ``Nat
  let differences := numbers.flatMap fun a => numbers.flatMap fun b => #[mkNatSub a b, mkNatSub (mkNatAdd a (mkNatLit 1)) b]
  let rounds ← states.rows.flatMapM fun row => return ((← loop.successors row).getD #[]).map (row, ·)
  ((numbers ++ differences).filter loop.mentions).findM? fun measure => rounds.allM fun (before, after) => do
    let size := states.interpreter.value (states.compile measure)
    let (some (.nat old), some (.nat new)) := (← size before, ← size after) | return false
    return new < old

private def Loop.suggestions (loop : Loop) (table : Table) (about : Expr) : MetaM (Array Suggestion) := do
  let reached ← loop.reach table
  let post := replaceAll about loop.call loop.rest
  -- With any other recursion than a loop's, the goal does not hold of the inner calls.
  if reached.rows.size ≤ table.rows.size || !(← (reached.thin 40).holds post) then return #[]
  let words ← loop.vocabulary about
  let candidates ← loop.atoms words about reached
  -- A counter's bound is rarely needed for the invariant to be true, but often to prove it.
  let bounds ← words.counters.filterMapM fun (i, _) => candidates.findM? fun e =>
    pure (loop.given.isEmpty && loop.required.isEmpty && e.isAppOfArity ``LE.le 4 && e.getArg! 2 == i &&
      words.conditions.contains (less i e.appArg!))
    <&&> reached.holds e
  let starts := (words.counters.filter (·.2.isFVar)).map fun (i, first) => mkNatLE first i
  -- Tests seldom show that a part of the goal which holds all along is needed.
  let lasting := ((← loop.claims words about).flatMap conjuncts).filter fun e =>
    loop.mentions e && [`List.Nodup, ``List.Pairwise].any e.isAppOf
  let usual := distinct (bounds ++ (← (starts ++ loop.usual ++ lasting).filterM (reached.holds ·)))
  let assumptions := (← table.assumptions).map (·.liftLooseBVars 0 loop.state.size)
  let learn (candidates : Array Expr) := loop.learn reached assumptions (reached.compile post) candidates usual
  let some (invariant, states) ← learn candidates | return #[]
  let measure? ← if loop.needsMeasure then loop.measure? words { reached with rows := states } else pure (some default)
  let some measure := measure? | return #[]
  -- An equation between counters may be true for a deep reason, where the goal's own terms give a plain one.
  let isDeep (e : Expr) := e.isEq && #[e.getArg! 1, e.appArg!].all fun side =>
    words.counters.any (·.1 == side) || words.cuts.any (·.2 == side) || loop.walked.any (·.2 == side)
  let other ← if invariant.any isDeep then learn (candidates.filter (!isDeep ·)) else pure none
  (#[invariant] ++ (other.map (·.1)).toArray).mapM fun facts => loop.suggest (loop.required ++ facts) measure

/-- A variable for a loop's long argument, if the goal still passes its tests. It is then shorter and faster to test. -/
private def generalisation? (table : Table) (target call : Expr) : MetaM (Option Suggestion) :=
  call.getAppArgs.findSomeM? fun argument => do
    let type ← typeOf argument
    unless (type.isAppOf ``List || type.isAppOf ``Array) && (argument.find? (·.isLambda)).isSome do return none
    withVariable `xs type fun xs => do
      let general := replaceAll target argument xs
      unless ← isTypeCorrect general <&&> (← table.extend #[xs] 60).holds general do return none
      return some { tactic := s!"generalize {← oneLine argument} = {← namesOf #[xs]}", prepares := true }

/-- A hypothesis that gives a loop's result, as in `h : find xs = some i`, belongs in the goal. -/
private def reversions (done : Array String) : MetaM (Array Suggestion) := do
  (← hypotheses).filterMapM fun decl => do
    let type := (← instantiateMVars decl.type).cleanupAnnotations
    let some (_, left, right) := type.eq? | return none
    if (← loopsIn type done).isEmpty then return none
    let isNamed := left.isFVar || right.isFVar || left.getAppFn == right.getAppFn && (← isConstructorApp left)
    return some { tactic := s!"{if isNamed then "cases" else "revert"} {decl.userName}", prepares := true }

/-- `done` names the functions that already have an invariant. -/
def invariants (done : Array String) (mvar : MVarId) : MetaM (Array Suggestion) := withNames fun _ => do
  let target := (← instantiateMVars (← mvar.getType)).cleanupAnnotations
  let calls ← loopsIn target done
  if calls.isEmpty then return ← reversions done
  let table ← (← Table.ofContext target 100 16000000).filter target
  if table.rows.size < 4 then return #[]
  let left ← (conjuncts target).filterM fun part => not <$> part.getUsedConstants.anyM (done.contains <$> shortName ·)
  calls.flatMapM fun call => do
    if let some suggestion ← generalisation? table target call then return #[suggestion]
    let parts := left.filter (includes · call)
    let isWhole := parts.size == (conjuncts target).size
    let about := if isWhole then target else conjunction parts.toList
    withLoop table about isWhole call (·.suggestions table about)

end Hive
