import Lean

/-! The values that tests are made of: how they vary, and how a person would write them. -/
open Lean Meta

namespace Hive

inductive Data
  | nat (value : Nat)
  /-- A constructor, its position in its type, and its fields. A string holds a list. -/
  | node (constructor : Name) (position : Nat) (fields : Array Data)
  /-- A proposition's value. -/
  | truth (value : Bool)
  /-- It picks one of its results by its argument's hash. With none, it is the identity. -/
  | function (results : Array Data)
  /-- A function that has one result at one argument, and another at all others. -/
  | except (argument result usual : Data)
  /-- A type or an instance, as a closed term. -/
  | term (e : Expr)
  /-- A proof. -/
  | erased
  deriving BEq, Hashable, Inhabited

namespace Data

def ofInt : Int → Data
  | .ofNat n => .node ``Int.ofNat 0 #[.nat n]
  | .negSucc n => .node ``Int.negSucc 1 #[.nat n]

def ofRat (q : Rat) : Data := .node ``Rat.mk' 0 #[ofInt q.num, .nat q.den, .erased, .erased]

/-- The smallest first. -/
def rationals : Array Rat := #[0, 1, -1, 2, 1 / 2, -2, 3, -1 / 2, 1 / 3, 4, -3, 3 / 2, 5, 10, 1 / 10]

def ofList (items : List Data) : Data :=
  items.foldr (fun head tail => .node ``List.cons 1 #[head, tail]) (.node ``List.nil 0 #[])

/-- The second kind of quotient: all others have position 0, and cannot be compared. -/
def ofMultiset (items : List Data) : Data := .node ``Quot.mk 1 #[ofList items]

def ofFinset (items : List Data) : Data := .node `Finset.mk 0 #[ofMultiset items, .erased]

def ofChar (c : Char) : Data :=
  let fin := Data.node ``Fin.mk 0 #[.nat c.toNat, .erased]
  .node ``Char.mk 0 #[.node ``UInt32.ofBitVec 0 #[.node ``BitVec.ofFin 0 #[fin]], .erased]

def ofChars (chars : Data) : Data := .node ``String 0 #[chars]

partial def items? : Data → Option (List Data)
  | .node ``List.nil .. => some []
  | .node ``List.cons _ #[head, tail] => (head :: ·) <$> tail.items?
  | _ => none

/-- The number in a value of any of the number types, or in a character. -/
partial def number? : Data → Option Int
  | .nat n => some n
  | .node ``Int.negSucc _ #[.nat n] => some (.negSucc n)
  | .node _ 0 #[inner] | .node _ 0 #[inner, .erased] => inner.number?
  | _ => none

partial def weight : Data → Nat
  | .nat n => n
  | .node _ position fields => fields.foldl (· + ·.weight) (position + 1)
  | .function results => results.foldl (· + ·.weight) 1
  | .except argument result usual => argument.weight + result.weight + usual.weight + 1
  | _ => 0

def sorted (items : List Data) : List Data :=
  let rank (item : Data) := item.number?.getD (hash item).toNat
  items.mergeSort (rank · ≤ rank ·)

/-- The values that differ from this one by one small change. -/
partial def neighbours : Data → Array Data
  | .nat n => #[0, n - 1, n + 1, n + 2].map .nat
  | .truth value => #[.truth !value]
  | .node ``Bool.true .. => #[.node ``Bool.false 0 #[]]
  | .node ``Bool.false .. => #[.node ``Bool.true 1 #[]]
  | .node ``Char.mk .. => #['a', 'b'].map ofChar
  | .node ``Rat.mk' .. => (rationals.extract 0 7).map ofRat
  | .node ``Quot.mk _ #[list] => list.neighbours.map fun list => ofMultiset (sorted (list.items?.getD []))
  | .node `Finset.mk _ #[.node _ _ #[list], _] =>
    list.neighbours.map fun list => ofFinset (sorted (list.items?.getD [])).eraseDups
  | .node ``Fin.mk _ #[.nat n, _] => #[0, n / 2, n - 1].map fun n => .node ``Fin.mk 0 #[.nat n, .erased]
  | data@(.node constructor position fields) => Id.run do
    if constructor.getPrefix == ``Int then
      let n := data.number?.getD 0
      return #[0, n - 1, n + 1, -n].map ofInt
    let mut found := #[]
    if constructor == ``List.cons then
      found := #[fields[1]!, .node constructor position #[fields[0]!, data]]
    for i in [:fields.size] do
      found := found ++ fields[i]!.neighbours.map fun field => .node constructor position (fields.set! i field)
    return found
  | _ => #[]

private def char? (data : Data) : Option Char := data.number?.map (Char.ofNat ·.toNat)

/-- The value as a term of a type. Throws if it has no short spelling. -/
partial def toTerm (data : Data) (type : Expr) : MetaM Expr := do
  let (stated, type) := (type, ← whnfD type)
  match data with
  | .node ``Rat.mk' _ #[numerator, .nat denominator, _, _] =>
    let n := numerator.number?.getD 0
    let size ← mkNumeral stated n.natAbs
    let top ← if n < 0 then mkAppM ``Neg.neg #[size] else pure size
    if denominator == 1 then return top else mkAppM ``HDiv.hDiv #[top, ← mkNumeral stated denominator]
  | .node `Finset.mk _ #[items, _] => items.toTerm stated
  | .node ``Quot.mk _ #[list] =>
    let collection ← whnfR stated
    let item := collection.appArg!
    let items : List Expr ← (list.items?.getD []).mapM (·.toTerm item)
    let last :: others := items.reverse
      | mkAppOptM ``EmptyCollection.emptyCollection #[collection, none]
    others.foldlM (fun set x => mkAppM ``Insert.insert #[x, set])
      (← mkAppOptM ``Singleton.singleton #[some item, some collection, none, some last])
  | .nat n => return mkNatLit n
  | .term e => return e
  | .truth value => return mkConst (if value then ``True else ``False)
  | .erased => mkDecideProof type
  | .function results =>
    let .forallE _ domain range _ := type | failure
    guard (results.size ≤ 1 && !range.hasLooseBVars)
    return mkLambda `x .default domain (← (← results[0]?.mapM (·.toTerm range)).getDM (pure (.bvar 0)))
  | .except argument result usual =>
    let .forallE _ domain range _ := type | failure
    guard !range.hasLooseBVars
    withLocalDeclD `x domain fun x => do
      mkLambdaFVars #[x] (← mkAppM ``ite #[← mkEq x (← argument.toTerm domain), ← result.toTerm range, ← usual.toTerm range])
  | .node ``Char.mk .. => return toExpr (← data.char?.getDM failure)
  | .node ``String _ #[chars] =>
    return mkStrLit (((chars.items?.getD []).filterMap char?).foldl String.push "")
  | .node ``Array.mk _ #[list] =>
    mkArrayLit type.appArg! (← (list.items?.getD []).mapM (·.toTerm type.appArg!))
  | .node constructor _ fields =>
    if constructor.getPrefix == ``Int then return toExpr (data.number?.getD 0)
    if [``Fin, ``BitVec, ``UInt8, ``UInt16, ``UInt32, ``UInt64].contains constructor.getPrefix then
      return ← mkNumeral type (data.number?.getD 0).toNat
    let parameters := type.getAppArgs.extract 0 (← getConstInfoCtor constructor).numParams
    fields.foldlM (init := mkAppN (mkConst constructor type.getAppFn.constLevels!) parameters)
      fun e field => return e.app (← field.toTerm (← whnfD (← inferType e)).bindingDomain!)

end Data

/-- A seeded source of random choices, so that a search can be repeated. -/
abbrev Random := IO.Ref UInt64

def Random.below (random : Random) (bound : Nat) : BaseIO Nat :=
  random.modifyGet fun seed =>
    let next := seed * 6364136223846793005 + 1442695040888963407
    ((next >>> 33).toNat % max bound 1, next)

def Random.pick [Inhabited α] (random : Random) (choices : Array α) : BaseIO α :=
  return choices[← random.below choices.size]?.getD default

end Hive
