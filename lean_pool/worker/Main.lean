import Hive.Files
import Hive.Fork
import Hive.Session

/-!
The worker. It reads one JSON request per line from the file that its first argument names, and
writes the answers to its second. Stdin and stdout will not do: a file's `#eval` can start a program
that uses them.

A request has an `op` and an `id`. Its last line of answer is `{"id", "result"}` or
`{"id", "error"}`; `run` sends `{"id", "item"}` for each candidate before that. Requests are answered
in turn, but one with `background` gets a thread of its own.

| op | fields | result |
| --- | --- | --- |
| `open` | `key`, `source`, `base`, `last` | the file's holes and errors |
| `imports` | `key` | the compiled files that it loaded from outside the toolchain |
| `index` | `key`, `cache` | loads the lemma index of the file's imports |
| `close` | `key` | frees the file |
| `release` | | frees every goal that `run` saved |
| `interrupt` | | stops the requests that are running in the background |
| `run` | `state`, `tactics`, `limits`, `keep`, `detailed`, `first` | an item for each tactic |
| `advance` | `state`, `path`, `tactics`, `limits` | an item for each tactic, run after those of the path |
| others | `state`, and more: see `Session.ask` | facts about one goal |
| `load` | `source` | loads the imports ahead of a ruling |
| `patch` | `source`, `text`, `patches`, `policy`, `brief` | the gate's ruling |
| `refute` | `source`, `claims` | the gate's ruling |

The gate answers only in a process that has done nothing but load imports and accept patches.

A worker whose third argument is `files` is the gate for whole files. It has no other thread, so it can
fork. It takes `open` and `imports`, and these. A request with `seconds` ends the process if it takes longer.

| op | fields | result |
| --- | --- | --- |
| `fork` | | an item from the copy, which then takes the requests; at last, its wait status |
| `share` | `key`, `candidate` | runs the steps that the next candidates start with |
| `verify` | `key`, `candidate`, `detailed` | the ruling on a version of an open file; the process then ends |
| `exit` | | none |
-/
open Lean Hive

def gate? (frontend : Frontend) (request : Json) : String → Option (GateM Unit)
  | "patch" => some do
    checkPatches frontend (← field request "source") (← field request "text")
      (← field request "patches") (← field request "policy") (← field request "brief")
  | "refute" => some do checkRefutations frontend (← field request "source") (← field request "claims")
  | _ => none

def answer (session : Session) (op : String) (request : Json) (send : Json → IO Unit) : IO Json := do
  match op with
  | "open" => session.open request
  | "imports" => session.imports request
  | "index" => session.loadIndex request
  | "load" =>
    let source : Source ← field request "source"
    discard (session.frontend.loadImports source)
    return .null
  | "run" => session.run request send
  | "advance" => session.advance request send
  | "close" =>
    session.files.modify (·.erase (← field request "key"))
    return .null
  | "release" =>
    session.states.set #[]
    return .null
  | "interrupt" =>
    session.alarm.interruptAll
    return .null
  | _ => session.ask op request

def send (output : IO.FS.Handle) (request : Json) (name : String) (value : Json) : IO Unit := do
  output.putStr ((Json.mkObj [("id", request.getObjValD "id"), (name, value)]).compress ++ "\n")
  output.flush

def reply (session : Session) (output : IO.FS.Handle) (request : Json) : IO Unit := do
  let send := send output request
  try send "result" (← answer session (← field request "op") request (send "item"))
  catch error => send "error" (toString error)

/-- Says whether the process may still be a gate: that is, whether it accepted a patch. -/
def rule (check : GateM Unit) (output : IO.FS.Handle) (request : Json) (fresh : Bool) : IO Bool := do
  try
    unless fresh do throw (.userError "the gate needs a fresh process")
    let (_, ruling) ← check.run {}
    send output request "result" (toJson ruling)
    return request.getObjValD "op" == "patch" && ruling.faults.isEmpty
  catch error =>
    send output request "error" (toString error)
    return false

def isBackground (request : Json) : Bool := request.getObjValD "background" == true

/--
Reads on a thread of its own, so that a busy worker too ends when its owner is gone, and starts
background requests meanwhile. The first of those is left to `main`, which then sets `starter`:
what threads share is slower to use, so a worker that never needs to share its session does not.
-/
def requests (input : IO.FS.Handle) (starter : IO.Ref (Option (Json → IO Unit))) :
    IO (Std.Channel.Sync Json) := do
  let queue ← Std.Channel.Sync.new
  discard <| IO.asTask (prio := .dedicated) do
    repeat
      let .ok request := Json.parse (← input.getLine) | exitNow
      match ← starter.get, isBackground request with
      | some start, true => start request
      | _, _ => queue.send request
  return queue

def verifyFiles (input output : IO.FS.Handle) : IO Unit := do
  let (records, shared, session) := (← Records.new, ← IO.mkRef none, ← Session.new (← IO.mkRef {}))
  let session := { session with frontend.extend := records.install }
  let start (request : Json) : IO Start := do
    let original := (← session.held (← field request "key")).file
    return { frontend := session.frontend, records, original, shared := ← shared.get }
  repeat
    let .ok request := Json.parse (← input.getLine) | exitNow
    let (op, send) := (← field (α := String) request "op", send output request)
    let seconds : Option Nat ← field request "seconds"
    seconds.forM endAfter
    try
      match op with
      | "open" | "imports" => reply session output request
      | "fork" =>
        let some status ← forkAndWait | send "item" .null
        output.putStr "\n" -- The copy may have been ended in the middle of a line.
        send "result" (toJson status.toNat)
      | "share" =>
        shared.set (← (← start request).share (← field request "candidate"))
        send "result" .null
      | "verify" =>
        send "result" (← (← start request).verify (← field request "candidate") (← field request "detailed"))
      | _ => exitNow
    catch error => send "error" (toString error)
    if op == "verify" then exitNow
    seconds.forM fun _ => endAfter 0

def serve (input output : IO.FS.Handle) : IO Unit := do
  let starter ← IO.mkRef none
  let queue ← requests input starter
  let session ← Session.new (← Alarm.start)
  let start (request : Json) : IO Unit :=
    discard <| IO.asTask (prio := .dedicated) (reply session output request)
  let mut fresh := true
  repeat
    let request ← queue.recv
    let op : String ← field request "op"
    if let some check := gate? session.frontend request op then
      fresh ← rule check output request fresh
    else if isBackground request then
      fresh := false
      starter.set (some start)
      start request
    else
      fresh := fresh && op == "load"
      reply session output request

def main (arguments : List String) : IO UInt32 := do
  let input ← IO.FS.Handle.mk arguments[0]! .read
  let output ← IO.FS.Handle.mk arguments[1]! .write
  -- A copy whose owner is gone fails to write, and would then wait for threads that it lacks.
  if arguments[2]! == "files" then try verifyFiles input output finally exitNow
  else serve input output
  return 0
