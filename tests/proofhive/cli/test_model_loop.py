"""What a model is shown and told, on real Lean."""

import itertools
import json

import pytest

from tests.command import objects
from tests.scripted import Say, call, local

LIBRARY = """
    def ins (a : Nat) : List Nat → List Nat
      | [] => [a]
      | b :: l => if a ≤ b then a :: b :: l else b :: ins a l
    inductive Sorted : List Nat → Prop
      | nil : Sorted []
      | one (a) : Sorted [a]
    def Correct (f : Nat → List Nat → List Nat) := ∀ a, Sorted (f a [])
    """
DIAGONAL = "theorem above (f : Nat → Nat → Nat) : ∃ g : Nat → Nat, ∀ n, ∃ k, f n k + 7 < g k"
OPEN = "opaque p : Prop\ntheorem t (n : Nat) : p ∧ n + 0 = n := by\n  sorry\n"


@pytest.fixture
def prove(hive, server):
    def prove(text, *flags):
        hive.write("A.lean", text)
        return hive.prove("A.lean", *local(server), "--samples", "1", *flags)[-1]

    return prove


def answers(request):
    return [each["content"] for each in request.body["messages"] if each["role"] == "tool"]


def test_imported_definitions_are_shown_and_any_name_can_be_looked_up(prove, hive, server):
    hive.write("lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "Srt"\n')
    hive.write("Srt/Defs.lean", LIBRARY)
    hive.write("Srt.lean", "import Srt.Defs\ntheorem t : Correct ins := by\n  sorry\n")
    names = "ins.eq_def", "ins.eq_2", "Sorted", "Nat.mul_commm", "«", "Prod"
    looking = [
        *(("check_lemma_type", {"name": n}) for n in names),
        ("search_lemmas", {"query": names[0]}),
    ]
    server.script = [Say(calls=looking), "exact fun a => .one a"]
    (result,) = hive.prove("Srt.lean", *local(server), "--samples", "1", "--no-search")
    assert (result["status"], result["proved_by"]) == ("solved", "model")
    for shown in (
        "if a ≤ b then a :: b :: l",
        "| Sorted.one (a : Nat) : Sorted [a]",
        "def Correct",
    ):
        assert shown in server.requests[0].text
    equation, second, sorted_, near, nothing, structure, _ = answers(server.requests[1])
    assert "match x" in equation and "ins a (b :: l) =" in second and "Sorted.nil" in sorted_
    assert near.split("\n")[1].startswith("Nat.mul_comm : ") and nothing.startswith("Nothing has")
    assert "Prod.snd" in structure


@pytest.mark.parametrize("backend", ["native", "portable"])
def test_try_step_reports_every_error_goal_and_suggestion(prove, server, backend):
    steps = """have a : n = n := by exact foo
have b : n ≤ n + 1 := by exact?
have c : n < n := by exact bar
constructor
· sorry
· skip"""
    server.script = [
        Say(calls=[("try_step", {"tactics": steps}), ("check_lemma_type", {"name": "id"})]),
        "no",
    ]
    prove(OPEN, "--no-search", "--iterations", "1", "--backend", backend)
    said, definition = answers(server.requests[1])
    assert "Line 1 (`have a" in said and "`foo`" in said and "Line 3" in said and "`bar`" in said
    assert "Try this" in said and "⊢ n + 0 = n" in said and ":=" in definition
    assert "Line 5: this `sorry` is open." in said and "⊢ p" in said


def test_try_step_has_the_search_prove_each_sorry(prove, server):
    sketch = "refine ⟨fun k => f k k + {}, fun n => ⟨n, ?_⟩⟩\n"
    sketch += "have h : ∀ k, k + 7 < k + {} := sorry\nsorry"
    server.script = [call("try_step", tactics=sketch.format(n, n)) for n in (7, 8)]
    result = prove(f"{DIAGONAL} := by\n  sorry", "--timeout", "40", "--without", "witness")
    assert (result["status"], result["proved_by"], len(server.requests)) == ("solved", "both", 2)
    assert "Line 2: this `sorry` cannot be proved: false for" in server.requests[1].text


def test_a_first_sketch_starts_children_that_branch_from_the_conversation(prove, hive, server):
    server.script = [
        call("submit_proof", proof="constructor\n· sorry\n· sorry"),
        lambda r: "omega" if "⊢ n + 0" in answers(r)[-1] else "exact h",
    ]
    result = prove(OPEN.replace(": p ∧", "(h : p) : p ∧"), "--no-search")
    assert (result["status"], result["proved_by"], len(server.requests)) == ("solved", "model", 3)
    first = server.requests[0].body["messages"]
    assert all(each.body["messages"][: len(first)] == first for each in server.requests)


HELPERS = {
    "by cases": "theorem aux : ∀ l : List Nat, l ++ [] = l\n  | [] => rfl\n"
    "  | a :: l => congrArg (a :: ·) (aux l)\n{} := aux l",
    "a universe": "universe u\ntheorem aux {{α : Type u}} (l : List α) : l ++ [] = l := by simp\n"
    "{} := aux l",
    "a definition": "def g (l : List Nat) := l ++ []\n{} := by\n  show g l = l\n  simp [g]",
    "a simp lemma": "@[simp] theorem aux (l : List Nat) : l ++ [] = l := List.append_nil l\n"
    "{} := by\n  simp [-List.append_nil]",
    "its own cases": "{} := by\n  match l with\n  | [] => rfl\n  | _ :: _ => simp",
}


@pytest.mark.parametrize("reply", HELPERS.values(), ids=HELPERS)
def test_a_reply_that_compiles_is_not_broken(prove, hive, server, reply):
    claim = "theorem t (l : List Nat) : l ++ [] = l"
    hive.write("Reply.lean", reply.format(claim))
    assert hive.complaints("Reply.lean") == []
    server.script = [f"```lean\n{reply.format(claim)}\n```"]
    assert (
        prove(f"{claim} := by\n  sorry", "--no-search", "--iterations", "1")["status"] == "solved"
    )


def test_the_model_hears_how_its_reply_was_altered_and_what_is_unproved(prove, server):
    server.script = [
        "```lean\ntheorem aux : p := by simp\n"
        "theorem t (n : Nat) : p ∧ n + 0 = n := ⟨aux, rfl⟩\n```"
    ]
    prove(
        OPEN.replace("theorem t", "theorem open_one : p := sorry\ntheorem t"),
        "--no-search",
        "--iterations",
        "2",
        "--jobs",
        "1",
    )
    ours = [each.text for each in server.requests if "theorem t " in each.text]
    assert "- open_one : p -- unproved" in ours[0] and ours[0].count("\n- ") <= 8
    assert "your reply was altered: `aux`" in ours[1]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "mistral"])
def test_each_request_extends_an_earlier_one(hive, server, provider):
    hive.write("A.lean", OPEN)
    numbers = itertools.count()
    server.script = [
        lambda _: [call("submit_proof", proof=f"exact a{(n := next(numbers))}"), f"exact b{n}"][
            n % 2
        ]
    ]
    flags = "--provider", provider, "--model", "m", "--base-url", server.url, "--no-search"
    hive.prove("A.lean", *flags, "--iterations", "4", **{f"{provider.upper()}_API_KEY": "key"})

    def said(request):
        text = json.dumps(
            [request.body["tools"], request.body.get("messages") or request.body["input"]]
        )
        return text.replace(', "cache_control": {"type": "ephemeral"}', "").rstrip("]")

    texts = [*dict.fromkeys(map(said, server.requests))]
    assert len(server.requests) == 7 and "Write a sketch" in texts[2]
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(texts))


def test_a_full_conversation_goes_on_from_a_summary(prove, server):
    talk = "Let me think. " * 150
    server.script = [
        call("check_lemma_type", name="Nat.add_zero"),
        lambda _: f"{talk}\n```lean\nexact a{len(server.requests)}\n```",
    ]
    prove(
        OPEN, "--no-search", "--iterations", "3", "--sketch-depth", "0", "--prompt-tokens", "1500"
    )
    assert [len(each.body["messages"]) for each in server.requests] == [2, 4, 6, 2]
    assert all(
        part in server.requests[-1].text for part in ("⊢ p ∧", "exact a3", "Nat.add_zero (n")
    )


def test_progress_names_the_round_and_the_wait(hive, server):
    hive.write("A.lean", "theorem t : 1 = 1 := sorry")
    server.script = [Say("rfl", seconds=7)]
    run = hive("prove", "A.lean", *local(server), "--no-search", "--json")
    assert "no reply yet; t: round 1, waiting for the model" in run.stderr
    assert objects(run.stdout)[0]["proved_by"] == "model"
