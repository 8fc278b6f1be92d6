import Hive.Testing.Table

/-!
Lists small terms with their values in a table's rows, and keeps one term for each list of values.
Two terms with the same values make a conjecture.
-/
open Lean Meta

namespace Hive

/-- A function whose types, instances and function arguments are already given. -/
structure Operator where
  name : Name
  function : Expr
  arguments : Array Expr
  result : Expr
  deriving Inhabited

instance : BEq Operator := ⟨(·.function == ·.function)⟩

structure Term where
  expr : Expr
  type : Expr
  size : Nat
  column : Array Data
  deriving Inhabited

def typeOf (e : Expr) : MetaM Expr := do whnfR (← instantiateMVars (← inferType e))

/-- Whether a type's values are plain data: not functions, types, proofs or instances. -/
def isDataType (type : Expr) : MetaM Bool := do
  let type ← whnfR type
  return !type.isForall && !type.isSort && !(← isProp type) && (← isClass? type).isNone

def isNumber (type : Expr) : Bool := type.isConstOf ``Nat || type.isConstOf ``Int

def Operator.ofTerm (name : Name) (xs : Array Expr) (body : Expr) : MetaM Operator :=
  return { name, function := ← mkLambdaFVars xs body, arguments := ← xs.mapM typeOf, result := ← typeOf body }

/-- The function that an application applies to its data. Those may have loose variables. -/
partial def Operator.of? (e : Expr) : MetaM (Option Operator) := do
  let some name := e.getAppFn.constName? | return none
  if name == ``OfNat.ofNat then return none
  let rec abstract (head : Expr) (xs : Array Expr) : List Expr → MetaM (Option Operator)
    | [] => do
      let result ← typeOf head
      if xs.isEmpty || xs.size > 4 || !(result.isProp || (← isDataType result)) then return none
      if xs.any (result.containsFVar ·.fvarId!) then return none
      some <$> Operator.ofTerm name xs head
    | argument :: rest => do
      let .forallE binder type _ info ← whnfD (← inferType head) | return none
      let type := type.cleanupAnnotations
      if (← isProp type) || xs.any (type.containsFVar ·.fvarId!) then return none
      -- A predicate such as `(· < v)` that the project's function is given may be any predicate.
      let isOpen ← pure (argument.hasLooseBVars && type.isArrow) <&&> isOwn name
      if info.isExplicit && (isOpen || (← isDataType type)) then
        withLocalDeclD binder type fun x => abstract (head.app x) (xs.push x) rest
      else if argument.hasLooseBVars then return none
      else abstract (head.app argument) xs rest
  abstract e.getAppFn #[] e.getAppArgs.toList

/-- The library's function `name` on arguments of these types, if it has one. -/
def Operator.named? (name : Name) (types : Array Expr) : MetaM (Option Operator) :=
  withLocalDeclsDND (types.map (`x, ·)) fun xs =>
    observing? do Operator.ofTerm name xs (← mkAppM name xs)

/-- The usual ways to combine values of a type. -/
def Operator.basic (type : Expr) : MetaM (Array Operator) := do
  let nat := mkConst ``Nat
  let wanted := match type.getAppFnArgs with
    | (``Nat, _) | (``Int, _) => #[(``HAdd.hAdd, #[type, type]), (``HMul.hMul, #[type, type])]
    | (``Bool, _) => #[(``Bool.and, #[type, type]), (``Bool.or, #[type, type])]
    | (``List, #[item]) => #[(``HAppend.hAppend, #[type, type]), (``List.cons, #[item, type]),
        (``List.reverse, #[type]), (``List.length, #[type]), (``List.take, #[nat, type])]
    | (``Array, _) => #[(``Array.toList, #[type]), (``Array.size, #[type])]
    | _ => if type.isProp then #[(``Or, #[type, type]), (``And, #[type, type])] else #[]
  wanted.filterMapM fun (name, types) => Operator.named? name types

/-- The empty or neutral values of a type. -/
def constantsOf (type : Expr) : MetaM (Array Expr) := do
  if isNumber type then #[0, 1].mapM (mkNumeral type)
  else if type.isAppOf ``List then return #[← mkListLit type.appArg! []]
  else return #[]

/-- Each way to choose terms of these types whose sizes add up to `size`, up to `limit` ways. -/
private def choices (terms : Std.HashMap (Expr × Nat) (Array Term)) (limit : Nat) :
    List Expr → Nat → Array (List Term)
  | [], size => if size == 0 then #[[]] else #[]
  | type :: types, size => Id.run do
    let mut found := #[]
    for first in [1:size + 1] do
      let some heads := terms[(type, first)]? | continue
      for rest in choices terms limit types (size - first) do
        if found.size < limit then found := found ++ heads.map (· :: rest)
    return found

/-- Smallest first. Each seed has size 1. It stops once it has computed `limit` terms. -/
def Table.enumerate (table : Table) (seeds : Array Expr) (operators : Array Operator) (limit : Nat) :
    MetaM (Array Term) := do
  let mut (found, left) := (#[], limit)
  let mut seen : Std.HashSet (Expr × Array Data) := {}
  let mut bySize : Std.HashMap (Expr × Nat) (Array Term) := {}
  for size in [1:8] do
    let mut made : Array Term := #[]
    if size == 1 then
      made ← seeds.filterMapM fun expr => do
        (← table.column expr).mapM fun column => return { expr, type := ← typeOf expr, size, column }
    let share := left / max 1 operators.size * 2
    for operator in operators do
      let count := operator.arguments.size
      let code := mkAppN ((table.compile operator.function).liftLooseBVars 0 count)
        ((Array.range count).reverse.map .bvar)
      for arguments in choices bySize share operator.arguments.toList (size - 1) do
        left := left - 1
        let arguments := arguments.toArray
        let column? ← ((Array.range table.rows.size).mapM fun i => OptionT.mk <|
          table.interpreter.value code (table.rows[i]! ++ arguments.map (·.column[i]!))).run
        if let some column := column? then
          let expr := operator.function.beta (arguments.map (·.expr))
          made := made.push { expr, type := operator.result, size, column }
    for term in made do
      unless seen.contains (term.type, term.column) do
        (found, seen) := (found.push term, seen.insert (term.type, term.column))
        bySize := bySize.insert (term.type, size) ((bySize.getD (term.type, size) #[]).push term)
  return found

end Hive
