import Hive.Testing.Data

/-! The interpreter's values, and the functions that it computes directly instead of unfolding. -/
open Lean

namespace Hive

/-- It reads its depth, and throws where it cannot go on: at an axiom, or when out of steps. -/
abbrev Run := ReaderT Nat (EIO Unit)

def stuck : Run α := throw ()

/-- `unsafe`, because a value can hold a function on values. -/
unsafe inductive Value
  | nat (value : Nat)
  | node (constructor : Name) (position : Nat) (fields : Array Value)
  | truth (value : Bool)
  | type (name : Name) (arguments : Array Value)
  | function (body : Value → Run Value)
  /-- Computed on first use, so that no proof and no branch that is not taken ever is. -/
  | delayed (cell : IO.Ref (Run Value))
  | erased

unsafe instance : Inhabited Value := ⟨.erased⟩

namespace Value

unsafe def force : Value → Run Value
  | .delayed cell => do
    let value ← (← cell.get)
    cell.set (pure value)
    return value
  | value => pure value

unsafe def delay (action : Run Value) : Run Value := .delayed <$> IO.mkRef action

unsafe def apply (function argument : Value) : Run Value := do
  match ← function.force with
  | .function body => body argument
  | .erased => return .erased
  | _ => stuck

unsafe def applyAll (function : Value) (arguments : Array Value) : Run Value := do
  (← arguments.foldlM apply function).force

unsafe def curry (arity : Nat) (body : Array Value → Run Value) (given : Array Value := #[]) :
    Run Value :=
  if given.size ≥ arity then body given else pure (.function fun x => curry arity body (given.push x))

unsafe def toData (value : Value) : Run Data := do
  match ← value.force with
  | .nat n => return .nat n
  | .truth holds => return .truth holds
  | .node ``Quot.mk 1 #[list] => return .ofMultiset (Data.sorted ((← list.toData).items?.getD []))
  | .node ``Quot.mk .. => stuck
  | .node constructor position fields => .node constructor position <$> fields.mapM toData
  | .function _ => stuck
  | _ => return .erased

unsafe def toNat (value : Value) : Run Nat := do
  let .nat n ← value.force | stuck
  return n

unsafe def toInt (value : Value) : Run Int := do
  let .node _ position #[n] ← value.force | stuck
  (if position == 0 then Int.ofNat else Int.negSucc) <$> n.toNat

unsafe def toRat (value : Value) : Run Rat := do
  let .node ``Rat.mk' _ #[numerator, denominator, _, _] ← value.force | stuck
  let (numerator, denominator) := (← numerator.toInt, ← denominator.toNat)
  if numerator.natAbs.log2 + denominator.log2 > 4096 then stuck else return mkRat numerator denominator

unsafe def holds (value : Value) : Run Bool := do
  let .truth holds ← value.force | stuck
  return holds

/-- The items of a list, an array or a string. -/
unsafe def items (value : Value) (found : Array Value := #[]) : Run (Array Value) := do
  match ← value.force with
  | .node ``List.cons _ #[head, tail] => tail.items (found.push head)
  | .node ``List.nil .. => return found
  | .node ``Array.mk _ #[list] | .node ``String _ #[list] => list.items
  | _ => stuck

unsafe def ofItems (items : Array Value) : Value :=
  items.foldr (fun head tail => .node ``List.cons 1 #[head, tail]) (.node ``List.nil 0 #[])

unsafe def ofInt : Int → Value
  | .ofNat n => .node ``Int.ofNat 0 #[.nat n]
  | .negSucc n => .node ``Int.negSucc 1 #[.nat n]

unsafe def ofRat (q : Rat) : Value := .node ``Rat.mk' 0 #[ofInt q.num, .nat q.den, .erased, .erased]

unsafe def ofBool (holds : Bool) : Value :=
  if holds then .node ``Bool.true 1 #[] else .node ``Bool.false 0 #[]

/-- A `Decidable`. From 4.35 that is a structure, with a `Bool` and a proof about it. -/
unsafe def decided (env : Environment) (holds : Bool) : Value :=
  match env.find? ``Decidable with
  | some (.inductInfo { ctors := [only], .. }) => .node only 0 #[ofBool holds, .erased]
  | _ => if holds then .node `Decidable.isTrue 1 #[.erased] else .node `Decidable.isFalse 0 #[.erased]

end Value

open Value

/-- An arity, and what to do with that many arguments. -/
unsafe abbrev Builtin := Nat × (Array Value → Run Value)

private unsafe def binary (read : Value → Run α) (wrap : β → Value) (f : α → α → β) : Builtin :=
  (2, fun xs => return wrap (f (← read xs[0]!) (← read xs[1]!)))

/-- Numbers of more than 4,096 bits are refused, so that no single step is slow. -/
private unsafe def growing (bits f : Nat → Nat → Nat) : Builtin := (2, fun xs => do
  let (a, b) := (← xs[0]!.toNat, ← xs[1]!.toNat)
  if bits a b > 4096 then stuck else return .nat (f a b))

private unsafe def fix (step x : Value) : Run Value :=
  step.applyAll #[x, .function fun y => pure (.function fun _ => fix step y)]

/-- A `while` loop: its monad, its state, and its body. -/
private unsafe def repeatFrom (monad state body : Value) : Run Value := do
  let field (value : Value) (number : Nat) : Run Value := do
    let .node _ _ fields ← value.force | stuck
    return fields[number]!
  let next := Value.function fun step => do
    let .node _ position #[state] ← step.force | stuck
    if position == 1 then repeatFrom monad state body
    else (← field (← field (← field monad 0) 1) 0).applyAll #[.erased, state]
  let step ← body.applyAll #[.node ``PUnit.unit 0 #[], state]
  (← field (← field monad 1) 0).applyAll #[.erased, .erased, step, next]

private unsafe def string (items : Array Value) : Value := .node ``String 0 #[ofItems items]

unsafe def builtin? (env : Environment) : Name → Option Builtin
  | `Nat.zero => some (0, fun _ => pure (.nat 0))
  | `Nat.succ => some (1, fun xs => return .nat ((← xs[0]!.toNat) + 1))
  | `Nat.log2 => some (1, fun xs => return .nat (← xs[0]!.toNat).log2)
  | `Nat.add => binary toNat .nat (· + ·)
  | `Nat.sub => binary toNat .nat (· - ·)
  | `Nat.div => binary toNat .nat (· / ·)
  | `Nat.mod => binary toNat .nat (· % ·)
  | `Nat.gcd => binary toNat .nat Nat.gcd
  | `Nat.land => binary toNat .nat Nat.land
  | `Nat.lor => binary toNat .nat Nat.lor
  | `Nat.xor => binary toNat .nat Nat.xor
  | `Nat.shiftRight => binary toNat .nat (· >>> ·)
  | `Nat.mul => growing (·.log2 + ·.log2) (· * ·)
  | `Nat.pow => growing (fun a b => (a.log2 + 1) * b) (· ^ ·)
  | `Nat.shiftLeft => growing (·.log2 + ·) (· <<< ·)
  | `Nat.beq => binary toNat ofBool (· == ·)
  | `Nat.ble => binary toNat ofBool (· ≤ ·)
  | `Nat.decEq => binary toNat (decided env) (· == ·)
  | `Nat.decLe => binary toNat (decided env) (· ≤ ·)
  | `Nat.decLt => binary toNat (decided env) (· < ·)
  | `Nat.le => binary toNat .truth (· ≤ ·)
  | `Nat.lt => binary toNat .truth (· < ·)
  | `Int.add => binary toInt ofInt (· + ·)
  | `Int.sub => binary toInt ofInt (· - ·)
  | `Int.decEq => binary toInt (decided env) (· == ·)
  | `Int.decLe => binary toInt (decided env) (· ≤ ·)
  | `Int.decLt => binary toInt (decided env) (· < ·)
  | `Int.le => binary toInt .truth (· ≤ ·)
  | `Int.lt => binary toInt .truth (· < ·)
  | `Rat.add => binary toRat ofRat (· + ·)
  | `Rat.sub => binary toRat ofRat (· - ·)
  | `Rat.mul => binary toRat ofRat (· * ·)
  | `Rat.blt => binary toRat ofBool (· < ·)
  | `Rat.inv => some (1, fun xs => return ofRat (1 / (← xs[0]!.toRat)))
  | `Rat.pow => some (2, fun xs => do
    let exponent ← xs[1]!.toNat
    if exponent > 64 then stuck else return ofRat ((← xs[0]!.toRat) ^ exponent))
  | `Quot.mk => some (3, fun xs => pure (.node ``Quot.mk 0 #[xs[2]!]))
  | `Quot.lift | `Quot.rec => some (6, fun xs => do
    let .node ``Quot.mk _ #[inner] ← xs[5]!.force | stuck
    xs[3]!.applyAll #[inner])
  | `Multiset => some (1, fun xs => pure (.type `Multiset xs))
  | `Multiset.ofList => some (2, fun xs => pure (.node ``Quot.mk 1 #[xs[1]!]))
  | `Eq => some (3, fun xs => return .truth ((← xs[1]!.toData) == (← xs[2]!.toData)))
  | `And => some (2, fun xs => .truth <$> (xs[0]!.holds <&&> xs[1]!.holds))
  | `Or => some (2, fun xs => .truth <$> (xs[0]!.holds <||> xs[1]!.holds))
  | `Iff => binary holds .truth (· == ·)
  | `Classical.propDecidable => some (1, fun xs => decided env <$> xs[0]!.holds)
  | `List.length => some (2, fun xs => return .nat (← xs[1]!.items).size)
  | `List.Mem => some (3, fun xs => return .truth ((← (← xs[2]!.items).mapM toData).contains (← xs[1]!.toData)))
  | `List.Perm => some (3, fun xs => do
    let bag (list : Value) := return Data.sorted (← (← list.items).mapM toData).toList
    return .truth ((← bag xs[1]!) == (← bag xs[2]!)))
  | `String.mk | `String.ofList | `List.asString => some (1, fun xs => string <$> xs[0]!.items)
  | `String.toList | `String.data => some (1, fun xs => ofItems <$> xs[0]!.items)
  | `String.length => some (1, fun xs => return .nat (← xs[0]!.items).size)
  | `String.isEmpty => some (1, fun xs => return ofBool (← xs[0]!.items).isEmpty)
  | `String.push => some (2, fun xs => return string ((← xs[0]!.items).push xs[1]!))
  | `String.append => binary items string (· ++ ·)
  | `String.decEq => binary toData (decided env) (· == ·)
  | `WellFounded.fix => some (6, fun xs => fix xs[4]! xs[5]!)
  | `WellFounded.Nat.fix => some (5, fun xs => fix xs[3]! xs[4]!)
  | `Lean.Loop.forIn => some (6, fun xs => repeatFrom xs[2]! xs[4]! xs[5]!)
  | _ => none

end Hive
