import Lean

/-!
Copies the process, so that whatever the copy runs leaves no trace in the original. Only a compiled
worker can. The C calls are declared pure, since that is called alike in every release, and are
made through `IO.lazyPure`, which keeps them in order.
-/

namespace Hive

@[never_extract, extern c inline "({ extern int fork(void); (uint32_t) fork(); })"]
private opaque fork (_ : Unit) : UInt32

@[never_extract, extern c inline
  "({ extern int waitpid(int, int *, int); int status = 0; waitpid(#1, &status, 0); (uint32_t) status; })"]
private opaque wait (child : UInt32) : UInt32

@[never_extract, extern c inline "({ extern unsigned alarm(unsigned); alarm(#1); })"]
private opaque alarm (seconds : UInt32) : UInt32

/-- A copy has only the thread that made it, and would wait for ever on the others' tasks. -/
@[never_extract, extern c inline "(lean_init_task_manager_using(#1), 0)"]
private opaque replaceTaskManager (threads : UInt32) : UInt32

/-- In the copy, this gives nothing at once. In the original, it gives the copy's wait status. -/
def forkAndWait : IO (Option UInt32) := do
  let child ← IO.lazyPure fork
  if child == 0 then
    discard <| IO.lazyPure fun _ => replaceTaskManager 1
    return none
  if child == 0 - 1 then throw (.userError "the system cannot start another process")
  some <$> IO.lazyPure fun _ => wait child

/-- The system ends the process after this long, even if its owner is gone. 0 takes that back. -/
def endAfter (seconds : Nat) : IO Unit := discard <| IO.lazyPure fun _ => alarm seconds.toUInt32

end Hive
