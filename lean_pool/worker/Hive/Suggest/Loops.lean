import Hive.Suggest.Suggestion

/-!
Finds the loops in a goal: calls of the project's recursive functions, folds, `for` and `while`.
Each is described by its state, and knows the proof that an invariant for it takes.
-/
open Lean Meta

namespace Hive

structure Loop where
  /-- The loop as it stands in the goal. -/
  call : Expr
  /-- New variables for its state, and the terms that they start as. -/
  state : Array Expr
  start : Array Expr
  /-- The loop's value when it goes on from that state. -/
  rest : Expr
  /-- The states that follow a row's. The row ends with the state. -/
  successors : Row → BaseIO (Option (Array Row))
  /-- Makes a row that was changed at random consistent again. -/
  repair : Row → BaseIO Row := pure
  /-- What holds of every state with no need to say it. -/
  given : Array Expr := #[]
  /-- What every invariant must say. -/
  required : Array Expr := #[]
  /-- What an invariant should say if it holds. -/
  usual : Array Expr := #[]
  /-- Its body at that state, and what it may return from there. -/
  body : Expr
  results : Array Expr
  /-- Terms that count its rounds, each with its first value. -/
  counters : Array (Expr × Expr) := #[]
  /-- A list that it walks through, and the part of it that is done. -/
  walked : Option (Expr × Expr) := none
  /-- It is a `while` loop, so its proof needs a number that goes down. -/
  needsMeasure : Bool := false
  suggest : (invariant : Array Expr) → (measure : Expr) → MetaM Suggestion

/-- The closed applications that are computed whichever way the goal's branches go. -/
private partial def unconditional (env : Environment) (e : Expr) : Array Expr :=
  match e with
  | .app .. =>
    let arguments := e.getAppArgs
    let inner :=
      if e.isAppOf ``ite || e.isAppOf ``dite || e.isAppOf ``cond then arguments.extract 1 2 else arguments
    (if e.hasLooseBVars then #[] else #[e]) ++ inner.flatMap (unconditional env)
  | .lam _ a b _ | .forallE _ a b _ | .letE _ _ a b _ => unconditional env a ++ unconditional env b
  | .mdata _ a | .proj _ _ a => unconditional env a
  | _ => #[]

/-- The terms that a function's body returns without calling it again. -/
private partial def exits (name : Name) (body : Expr) : MetaM (Array Expr) := do
  let branches ← match body.getAppFnArgs with
    | (``ite, #[_, _, _, a, b]) | (``dite, #[_, _, _, a, b]) | (``cond, #[_, _, a, b]) => pure #[a, b]
    | (head, arguments) => pure <| ((← getMatcherInfo? head).map fun info =>
      arguments.extract info.getFirstAltPos (info.getFirstAltPos + info.numAlts)).getD #[]
  if body.isLambda then exits name body.bindingBody!
  else if body.isMData then exits name body.mdataExpr!
  else if !branches.isEmpty then branches.flatMapM (exits name)
  else return if body.hasLooseBVars || (body.find? (·.isConstOf name)).isSome then #[] else #[body]

/-- Which arguments some recursive call changes, and the function's names for all of them. -/
private def varying (name : Name) (written : Expr) (arity : Nat) : MetaM (Array Nat × Array Name) := do
  forallBoundedTelescope (← inferType written) arity fun xs _ => do
    let calls := (subterms (← zetaReduce (written.beta xs))).filter (·.isAppOf name)
    let changed := (Array.range xs.size).filter fun i => calls.any (·.getAppArgs[i]? != xs[i]?)
    return (changed, ← xs.mapM (·.fvarId!.getUserName))

private partial def withState (call : Expr) (changed : Array Nat) (names : Array Name)
    (action : Array Expr → Expr → MetaM α) (head := call.getAppFn) (state : Array Expr := #[]) : MetaM α := do
  let i := head.getAppNumArgs
  let some argument := call.getAppArgs[i]? | action state head
  unless changed.contains i do return ← withState call changed names action (head.app argument) state
  withVariable names[i]! (← whnfD (← inferType head)).bindingDomain!.cleanupAnnotations fun x =>
    withState call changed names action (head.app x) (state.push x)

/-- The statement that the goal holds from any state that satisfies the invariant, and its use. -/
private def byInduction (target : Expr) (isWhole : Bool) (call rest : Expr) (state ghosts : Array Expr) (start : Array Expr)
    (invariant : Array Expr) : MetaM Suggestion := do
  let function ← shortName call.getAppFn.constName!
  -- The statement would only be the goal again.
  if isWhole && invariant.isEmpty && ghosts.isEmpty && start.all (·.isFVar) && distinct start == start then
    return { tactic := s!"fun_induction {← callText call}", function, prepares := true }
  let claim := replaceAll target call rest
  let key := freshName (← takenNames) `key false
  let mut (taken, facts) := (← takenNames, "")
  for _ in invariant do
    taken := taken.push (freshName taken `h true)
    facts := s!"{facts} {taken.back!}"
  let later := String.join (← ghosts.toList.mapM fun x => (" " ++ ·) <$> namesOf #[x]) ++ facts
  let intros := if later.isEmpty then "" else s!" <;> intro{later}"
  let arguments ← start.mapM fun e => (" " ++ ·) <$> withOptions (pp.proofs.set · true) (bracketed e)
  let applied := String.join (arguments.toList ++ invariant.toList.map fun _ => " ?_")
  return {
    tactic := ← stating key (← mkForallFVars (state ++ ghosts) (implication invariant claim))
    function
    openings := #[s!"intro {← namesOf state}\nfun_induction {← callText rest}{intros}"]
    uses := #[if isWhole then s!"refine {key}{applied} <;> clear {key}" else s!"specialize {key}{applied}"] }

private def recursion (table : Table) (target : Expr) (isWhole : Bool) (call : Expr) (action : Loop → MetaM (Array α)) :
    MetaM (Array α) := do
  let (name, arguments) := (call.getAppFn.constName!, call.getAppArgs)
  let some written := recursiveBody? (← getEnv) name | return #[]
  if (← typeOf call).isForall then return #[]
  let (changed, names) ← varying name written arguments.size
  let written := written.instantiateLevelParams (← getConstInfo name).levelParams call.getAppFn.constLevels!
  withState call changed names fun state rest => do
    let (start, inputs) := (changed.map (arguments[·]!), table.variables.size)
    let body ← zetaReduce (written.beta rest.getAppArgs)
    let states (code : Expr) (row : Row) : BaseIO (Option (Array Row)) :=
      return (← table.interpreter.calls name code row).map fun calls =>
        (calls.extract 1 calls.size).map fun call => row.extract 0 inputs ++ changed.map (call[·]!)
    let loop : Loop := {
      call, state, start, rest, body, results := ← exits name body
      successors := states (rest.abstract (table.variables ++ state))
      given := ← (← state.filterM isProof).mapM inferType
      suggest := fun invariant _ => byInduction target isWhole call rest state #[] start invariant }
    let major ← (recursionArgument? (← getEnv) name).bindM fun i => do
      let some x := rest.getAppArgs[i]? | return none
      return if (← typeOf x).isAppOf ``List && x.isFVar then some (x, arguments[i]!, changed.idxOf i) else none
    let some (list, whole, position) := major | action loop
    -- The items that are done are no argument of the function, so the invariant gets a variable for them.
    withVariable `done (← typeOf list) fun done => do
      let (code, all) := (rest.abstract (table.variables ++ state.push done), table.compile whole)
      let itemsOf (row : Row) : BaseIO (List Data) :=
        return ((← table.interpreter.value all (row.extract 0 inputs)).bind (·.items?)).getD []
      let start := start.push (← mkListLit (← typeOf list).appArg! [])
      action { loop with
        state := state.push done, start, walked := (whole, done)
        required := #[← mkEq whole (← mkAppM ``HAppend.hAppend #[done, list])]
        counters := #[(← mkAppM ``List.length #[done], mkNatLit 0)]
        suggest := fun invariant _ => byInduction target isWhole call rest state #[done] start invariant
        repair := fun row => do
          let (items, done) := (← itemsOf row, (row.back!.items?.getD []).length)
          let done ← table.interpreter.random.pick #[done, done, done + 1, items.length]
          return (row.pop.push (.ofList (items.take done))).set! (inputs + position) (.ofList (items.drop done))
        successors := fun row => do
          let items ← itemsOf row
          return (← states code row).map (·.map fun next =>
            next.push (.ofList (items.take (items.length - (next[inputs + position]!.items?.getD []).length)))) }

private def foldRule (item state : String) : String := s!"\
have loop \{xs : List {item}} \{f s} \{post : {state} → Prop} (inv : Nat → {state} → Prop)
    (start : inv 0 s)
    (next : ∀ i s (h : i < xs.length), inv i s → inv (i + 1) (f s xs[i]))
    (stop : ∀ s, inv xs.length s → post s) : ∀ r, xs.foldl f s = r → post r := by
  rintro _ rfl
  rw [← List.foldl_toArray]
  exact stop _ (Array.foldl_induction inv start fun i s => next i s i.2)"

private def forRule (item state : String) : String := s!"\
have loop \{xs : List {item}} \{f : _ → _ → Id (ForInStep {state})} \{s} \{post : _ → Prop}
    (inv : Nat → _ → Prop) (start : inv 0 s)
    (next : ∀ i s t (h : i < xs.length), inv i s → Id.run (f xs[i] s) = .yield t → inv (i + 1) t)
    (exit : ∀ i s t (h : i < xs.length), inv i s → Id.run (f xs[i] s) = .done t → post t)
    (stop : ∀ s, inv xs.length s → post s) : ∀ r, Id.run (forIn xs s f) = r → post r := by
  induction xs generalizing s inv with
  | nil => exact fun _ run => run ▸ stop s start
  | cons x xs ih =>
    rw [List.forIn_cons, Id.run_bind]
    cases step : (f x s).run with
    | done t => exact fun _ run => run ▸ exit 0 s t (by simp) start step
    | yield t =>
      exact ih (fun i => inv (i + 1)) (next 0 s t (by simp) start step)
        (fun i s t h => next (i + 1) s t (Nat.succ_lt_succ h))
        (fun i s t h => exit (i + 1) s t (Nat.succ_lt_succ h)) stop"

private def whileRule (state : String) : String := s!"\
have loop \{f : Unit → _ → Id (ForInStep {state})} \{s} \{post : _ → Prop}
    (inv : _ → Prop) (size : _ → Nat) (start : inv s)
    (next : ∀ s t, inv s → Id.run (f () s) = .yield t → inv t ∧ size t < size s)
    (exit : ∀ s t, inv s → Id.run (f () s) = .done t → post t) :
    ∀ r, Id.run (forIn Lean.Loop.mk s f) = r → post r := by
  induction n : size s using Nat.strongRecOn generalizing s with | _ _ ih
  rw [forIn, Lean.instForInLoopUnitOfMonad]
  dsimp only
  rw [Lean.Loop.forIn_eq_of_monadTail, Id.run_bind]
  cases step : (f () s).run with
  | done t => exact fun _ run => run ▸ exit s t start step
  | yield t => exact ih _ (n ▸ (next s t start step).2) (next s t start step).1 rfl"

/-- Applies a rule named `loop` to the loop that `pattern` matches, and leaves its premises. -/
private def byRule (rule pattern : String) (arguments : Array Expr) (premises : Nat) : MetaM Suggestion := do
  let result := freshName (← takenNames) `r false
  let given ← arguments.toList.mapM fun e => do
    let text ← source e
    return s!"{text.takeWhile Char.isWhitespace}({text.dropWhile Char.isWhitespace})"
  let holes := String.join (List.replicate premises " ?_")
  return { tactic := s!"{rule}\ngeneralize run : {pattern} = {result}\nrevert {result}\n\
    refine loop{String.join given}{holes} <;> clear loop" }

/-- A `do` block keeps what an early `return` gives in the first part of its state. -/
private def unreturned (s start : Expr) : MetaM Expr := do
  let (constructor, #[_, _, first, _]) := start.getAppFnArgs | return s
  unless first.isAppOf ``Option.none do return s
  mkAppM constructor #[first, ← mkAppM (constructor.getPrefix ++ `snd) #[s]]

private def notReturned (s start : Expr) : MetaM (Array Expr) := do
  let (constructor, #[_, _, first, _]) := start.getAppFnArgs | return #[]
  unless first.isAppOf ``Option.none do return #[]
  return #[← mkEq (← mkAppM (constructor.getPrefix ++ `fst) #[s]) first]

/-- `step x s` is a `ForInStep`, and `resume xs s` the same loop on another list and state. -/
private def overList (table : Table) (call list start : Expr) (isFold : Bool)
    (step resume : Expr → Expr → MetaM Expr) (action : Loop → MetaM (Array α)) : MetaM (Array α) := do
  let (item, type) := ((← typeOf list).appArg!, ← typeOf call)
  withVariables [(`i, mkConst ``Nat), (`s, type)] fun state => do
    let (i, s) := (state[0]!, state[1]!)
    let ahead ← mkAppM ``List.drop #[i, list]
    let next ← withLocalDeclD `x item fun x => do
      mkAppM ``Option.map #[← mkLambdaFVars #[x] (← step x s), ← mkAppM ``List.head? #[ahead]]
    let next := next.abstract (table.variables ++ state)
    let first? := match list.getAppFnArgs with
      | (``List.range, _) => some (mkNatLit 0)
      | (``List.range', #[first, _, stride]) => if stride.nat? == some 1 then some first else none
      | _ => none
    let counter ← tidy (mkNatAdd (first?.getD (mkNatLit 0)) i)
    let holder := if list.isAppOf ``Array.toList then list.appArg! else list
    let current ← if first?.isSome then pure (some counter) else observing? (mkAppM ``getElem! #[holder, i])
    let (item, shown, sigma) := (← bracketed item, ← bracketed list, ← bracketed type)
    action {
      call, state, start := #[mkNatLit 0, start], rest := ← resume ahead s
      given := #[← mkAppM ``LE.le #[i, ← mkAppM ``List.length #[list]]]
      body := ← (← current.mapM (step · s)).elim (pure s) tidy, results := #[← unreturned s start]
      usual := ← notReturned s start, counters := #[(counter, first?.getD (mkNatLit 0))]
      walked := (some (list, ← mkAppM ``List.take #[i, list])).filter fun _ => first?.isNone
      successors := fun row => return (← table.interpreter.value next row).map fun
        | .node _ 1 #[.node ``ForInStep.yield _ #[s]] =>
          #[row.pop.pop ++ #[.nat ((row[row.size - 2]!.number?.getD 0).toNat + 1), s]]
        | _ => #[]
      suggest := fun invariant _ => do
        let inv ← mkLambdaFVars state (conjunction invariant.toList)
        if isFold then byRule (foldRule item sigma) s!"List.foldl _ (_ : {sigma}) {shown}" #[inv] 3
        else byRule (forRule item sigma) s!"Id.run (forIn {shown} (_ : {sigma}) _)" #[inv] 4 }

private def whileLoop (table : Table) (call start body : Expr) (resume : Expr → Expr)
    (action : Loop → MetaM (Array α)) : MetaM (Array α) := do
  withVariable `s (← typeOf call) fun s => do
    let step := body.beta #[mkConst ``Unit.unit, s]
    let (next, sigma) := (step.abstract (table.variables.push s), ← bracketed (← typeOf call))
    action {
      call, state := #[s], start := #[start], rest := resume s, needsMeasure := true
      usual := ← notReturned s start
      body := ← tidy step, results := #[← unreturned s start]
      successors := fun row => return (← table.interpreter.value next row).map fun
        | .node ``ForInStep.yield _ #[s] => #[row.pop.push s]
        | _ => #[]
      suggest := fun invariant measure => do
        let arguments ← #[conjunction invariant.toList, measure].mapM (mkLambdaFVars #[s])
        byRule (whileRule sigma) s!"Id.run (forIn Lean.Loop.mk (_ : {sigma}) _)" arguments 3 }

/-- The loops of a goal that are not inside another, leaving out the functions that are `done`. -/
def loopsIn (target : Expr) (done : Array String) : MetaM (Array Expr) := do
  let env ← getEnv
  let all ← (distinct (unconditional env target)).filterM fun call => do
    let some name := call.getAppFn.constName? | return false
    if name == ``Id.run then return call.appArg!.isAppOf ``forIn
    if ← isProp call then return false
    return name == ``List.foldl ||
      (recursiveBody? env name).isSome && (← isOwn name) && !done.contains (← shortName name)
  return all.filter fun call => !all.any fun other => other != call && includes other call

/-- Runs an action with a loop's state in scope. `target` is the part of the goal that is about it. -/
def withLoop (table : Table) (target : Expr) (isWhole : Bool) (call : Expr) (action : Loop → MetaM (Array α)) :
    MetaM (Array α) := do
  match call.getAppFnArgs with
  | (``List.foldl, #[_, _, f, start, list]) =>
    let resume xs s := pure (mkApp2 call.appFn!.appFn! s xs)
    overList table call list start true (fun x s => mkAppM ``ForInStep.yield #[f.beta #[s, x]]) resume action
  | (``Id.run, #[_, inner]) =>
    unless inner.isAppOf ``forIn && inner.getAppNumArgs > 3 do return #[]
    let (head, range) := (inner.appFn!.appFn!.appFn!, inner.appFn!.appFn!.appArg!)
    let (start, f) := (inner.appFn!.appArg!, inner.appArg!)
    let resume range s := call.appFn!.app (mkApp3 head range s f)
    let type ← typeOf range
    if type.isConstOf `Lean.Loop then whileLoop table call start f (resume range) action
    else if type.isAppOf ``List then
      overList table call range start false (fun x s => pure (f.beta #[x, s])) (pure <| resume · ·) action
    else return #[]
  | _ => recursion table target isWhole call action

end Hive
