import Hive.Facts
import Hive.Testing.Interpreter

/-! Tests for a goal: values for its variables that satisfy its hypotheses. -/
open Lean Meta

namespace Hive

abbrev Row := Array Data

/-- Each row has a value for each variable. -/
structure Table where
  interpreter : Interpreter
  variables : Array Expr := #[]
  rows : Array Row := #[#[]]
  /-- What each type variable is, with that type's instances. -/
  type : Expr := mkConst ``Nat

/-- A term, made ready to be computed in many rows. -/
def Table.compile (table : Table) (e : Expr) : Expr := e.abstract table.variables

def Table.test (table : Table) (code : Expr) (row : Row) : BaseIO (Option Bool) := do
  let some (.truth holds) ← table.interpreter.value code row | return none
  return holds

def Table.passes (table : Table) (code : Expr) (row : Row) : BaseIO Bool :=
  return (← table.test code row) == some true

def Table.holds (table : Table) (claim : Expr) : BaseIO Bool :=
  table.rows.allM (table.passes (table.compile claim))

def Table.column (table : Table) (e : Expr) : BaseIO (Option (Array Data)) :=
  let code := table.compile e
  (table.rows.mapM fun row => OptionT.mk (table.interpreter.value code row)).run

def Table.filter (table : Table) (claim : Expr) : BaseIO Table :=
  return { table with rows := ← table.rows.filterM (table.passes (table.compile claim)) }

/-- Up to `count` rows, spread evenly. -/
def Table.thin (table : Table) (count : Nat) : Table :=
  let size := table.rows.size
  if size ≤ count then table
  else { table with rows := (Array.range count).map fun i => table.rows[size - 1 - i * size / count]! }

/-- How a variable gets its value. Its terms are compiled against the variables before it. -/
private inductive Origin
  | fixed (value : Data)
  | defined (value : Expr)
  /-- `alike` lists the earlier variables of the same type. -/
  | sampled (type : Expr) (alike : Array Nat)
  /-- `free` lists the variables that it speaks of. `solved` is `x` and `e`, if it is `x = e`. -/
  | assumed (claim : Expr) (free : Array Nat) (solved : Option (Nat × Expr))
  deriving Inhabited

/-- The type in the universe of a type variable. -/
def lifted (type : Expr) (level : Level) : MetaM Expr := do
  let level := (← decLevel? level).getD .zero
  return if level.isZero then type else .app (mkConst ``ULift [level, .zero]) type

private def origins (chosen : Expr) (all : Array Expr) (first : Nat) (row : Row) : MetaM (Array Origin) := do
  let mut (found, closed) := (row.map Origin.fixed, all.extract 0 first)
  for i in [:first] do
    if let .term e := row[i]! then closed := closed.set! i e
  for i in [first:all.size] do
    let (decl, before) := (← all[i]!.fvarId!.getDecl, all.extract 0 i)
    let type := (← instantiateMVars decl.type).cleanupAnnotations
    let fixed? ← match ← whnfR type with
      | .sort .zero => pure none
      | .sort level => some <$> lifted chosen level
      | _ =>
        if (← isClass? type).isNone then pure none
        else pure ((← observing? (synthInstance (type.replaceFVars before closed))).filter (!·.hasFVar))
    closed := closed.push (fixed?.getD all[i]!)
    let isSampled (j : Nat) := found[j]! matches .sampled ..
    let origin : MetaM Origin := do
      if let some e := fixed? then return .fixed (.term e)
      if ← isProp type then
        let free := (Array.range i).filter fun j => isSampled j && type.containsFVar all[j]!.fvarId!
        let solved := type.eq?.bind fun (_, a, b) => [(a, b), (b, a)].findSome? fun (x, e) =>
          (free.find? (all[·]! == x)).map (·, e.abstract before)
        return .assumed (type.abstract before) free solved
      if let some value := decl.value? then return .defined ((← instantiateMVars value).abstract before)
      let alike ← (Array.range i).filterM fun j => pure (isSampled j) <&&> ((· == type) <$> inferType all[j]!)
      return .sampled (type.abstract before) alike
    found := found.push (← origin)
  return found

/--
Fills in a row. When a hypothesis fails, one of its variables is drawn again. A hypothesis that
cannot be computed counts as true, and as a guess.
-/
private def fill (interpreter : Interpreter) (all : Array Expr) (origins : Array Origin) (start : Row)
    (size : Nat) : BaseIO (Option Row) := do
  let mut kept : Array (Option Data) := all.map fun _ => none
  for attempt in [:24] do
    let mut row := start
    for i in [start.size:all.size] do
      match origins[i]! with
      | .fixed value => row := row.push value
      | .defined value => row := row.push ((← interpreter.value value row).getD .erased)
      | .sampled type alike =>
        let draw : BaseIO (Option Data) := do
          if alike.isEmpty || (← interpreter.random.below 4) > 0 then
            interpreter.sample type row (size + attempt / 4)
          else
            let other := row[← interpreter.random.pick alike]!
            some <$> interpreter.random.pick (other.neighbours.push other)
        -- A value whose type depends on others is not kept, since they may have changed.
        let old := kept[i]!.filter fun _ => !type.hasLooseBVars
        let some value ← old.elim draw (pure ∘ some) | break
        (row, kept) := (row.push value, kept.set! i value)
      | .assumed claim free solved =>
        let verdict ← interpreter.value claim row
        if verdict == some (.truth false) then
          if free.isEmpty then return none
          kept ← match solved with
            | some (j, e) => pure (kept.set! j (← interpreter.value e row))
            | none => pure (kept.set! (← interpreter.random.pick free) none)
          break
        if verdict.isNone then interpreter.guessed.set true
        row := row.push .erased
    if row.size == all.size then return row
  return none

/-- Adds variables and hypotheses, in up to `count` rows that grow to `size`. -/
def Table.extend (table : Table) (variables : Array Expr) (count : Nat) (size := 5) : MetaM Table := do
  let all := table.variables ++ variables
  let some first := table.rows[0]? | return { table with variables := all }
  let origins ← origins table.type all table.variables.size first
  let mut (rows, seen, misses) := (#[], ({} : Std.HashSet Row), 0)
  for n in [:count] do
    if misses > 8 + 4 * rows.size then break
    let start := table.rows[n % table.rows.size]!
    match ← fill table.interpreter all origins start (n * (size + 1) / count) with
    | none => misses := misses + 1
    | some row => unless seen.contains row do (rows, seen) := (rows.push row, seen.insert row)
  return { table with variables := all, rows }

def localVariables : MetaM (Array Expr) :=
  return (← getLCtx).foldl (init := #[]) fun found decl =>
    if decl.isImplementationDetail then found else found.push decl.toExpr

/-- Those in the local context, in a claim, and in the project's definitions that they lead to. -/
private def literals (claim : Expr) : MetaM Literals := do
  let env ← getEnv
  let stated := (← (← localVariables).mapM fun x => do instantiateMVars (← inferType x)).push claim
  let bodies := (← ownDefinitions stated).filterMap fun name =>
    recursiveBody? env name <|> (env.find? name).bind (·.value?)
  let parts := (stated ++ bodies).flatMap subterms
  return { numbers := (parts.filterMap (·.nat?)).filter (· > 2), characters := parts.filterMap fun e =>
    if e.isAppOfArity ``Char.ofNat 1 then e.appArg!.rawNatLit?.map Char.ofNat else none }

/-- A table with no variable yet. `steps` bounds all that is ever computed with it. -/
def Table.new (claim : Expr) (steps : Nat) : MetaM Table :=
  return { interpreter := ← Interpreter.new (← getEnv) (← literals claim) steps }

/-- A table for the local context, to test a claim with. -/
def Table.ofContext (claim : Expr) (count steps : Nat) (size := 5) : MetaM Table := do
  (← Table.new claim steps).extend (← localVariables) count size

/-- The hypotheses among the variables, and the equations of those that `let` defines, compiled. -/
def Table.assumptions (table : Table) : MetaM (Array Expr) := table.variables.filterMapM fun x => do
  let type ← instantiateMVars (← inferType x)
  if ← isProp type then return if (← isClass? type).isSome then none else table.compile type
  (← x.fvarId!.getValue?).mapM fun value => return table.compile (← instantiateMVars (← mkEq x value))

end Hive
