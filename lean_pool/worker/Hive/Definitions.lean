import Hive.Index

/-! The definitions that terms lead to, and which of them are the project's own. -/
open Lean Meta

namespace Hive

def headOf (e : Expr) : String :=
  let e := e.cleanupAnnotations
  if e.isForall then "forall" else if e.isSort then "Sort" else toString (e.getAppFn.constName?.getD .anonymous)

def isOwn (name : Name) : MetaM Bool := do
  let env ← getEnv
  let some root := (moduleOf? env name).map (·.getRoot) | return true
  return root == env.mainModule.getRoot && ![`Mathlib, `Batteries].contains root

def unfoldable (name : Name) : MetaM Bool := do
  let env ← getEnv
  let some (.defnInfo info) := env.find? name | return false
  return !isAuxRecursor env name && !isNoConfusion env name && !env.isProjectionFn name &&
    !(← isProp info.type) && ![``Not, ``Ne, ``ite, ``dite, ``GE.ge, ``GT.gt, ``Decidable.decide].contains name &&
    !info.type.getForallBody.isType

/-- A definition of a proposition or of a set, which a proof rarely leaves folded. -/
def isSpecification (name : Name) : MetaM Bool := unfoldable name <&&> do
  let result := (← getConstInfo name).type.getForallBody
  return result.isProp || result.isAppOf `Set

/-- The constants in a definition's equations, not in what they are compiled to. -/
def calledBy (name : Name) : MetaM (Array Name) := do
  let env ← getEnv
  let value := recursiveBody? env name <|> (env.find? name).bind (·.value?)
  return (value.map (symbolsOf env)).getD #[]

/-- The project's own constants that terms lead to, nearest first, through those that `follow` takes. -/
def ownReached (terms : Array Expr) (follow : Name → MetaM (Option (Array Name))) :
    MetaM (Array Name) := do
  let mut (todo, found, next) := (terms.flatMap (symbolsOf (← getEnv)), #[], 0)
  while next < todo.size && found.size < 24 do
    let name := todo[next]!
    next := next + 1
    if !found.contains name && (← isOwn name) then
      if let some more ← follow name then (todo, found) := (todo ++ more, found.push name)
  return found

def ownDefinitions (terms : Array Expr) : MetaM (Array Name) :=
  ownReached terms fun name => do if ← unfoldable name then calledBy name else pure none

/-- The project's inductive predicates in some terms, in their definitions and in each other. -/
def ownPredicates (terms : Array Expr) : MetaM (Array Name) := do
  let env ← getEnv
  let isPredicate (name : Name) := isInductivePredicate name <&&> pure (!isClass env name)
  let reached ← ownReached terms fun name => do
    if ← unfoldable name then return ← calledBy name
    unless ← isPredicate name do return none
    let constructors ← (← getConstInfoInduct name).ctors.toArray.mapM getConstInfo
    return constructors.flatMap (symbolsOf env ·.type)
  reached.filterM isPredicate

private def plainHeads := [``And, ``Or, ``Exists, ``Iff, ``Eq, ``Ne, ``Not, ``LT.lt]

/-- The statement that a definition stands for, if a few steps lead to a connective or a comparison. -/
partial def meaning? (claim : Expr) (steps := 16) : MetaM (Option Expr) := do
  let some name := claim.getAppFn.constName? | return none
  if steps == 0 || (← isRecursiveDefinition name) then return none
  let some next ← (← unfoldDefinition? claim).mapM whnfCore | return none
  -- Sets and functions are compared element by element.
  if next.isAppOf ``LE.le then return ((← meaning? next (steps - 1)).filter (·.isForall)).getD next
  if next.isForall || plainHeads.any next.isAppOf then return next
  meaning? next (steps - 1)

end Hive
