"""`check` and `verify` give a verdict on any text, whatever else is in the batch."""

import pytest

CLAIM = "theorem t (a b : Nat) (h : a ≤ b) : a < b + 1 := by"


@pytest.mark.parametrize("slow", ["sleep 2500\nomega", "sleep 2500; omega"])
def test_a_slow_proofs_verdict_does_not_depend_on_its_place(client, slow):
    wrong = [f"exact foo{number}" for number in range(15)]
    for group in ([slow, *wrong], [*wrong, slow]):
        found = client.check(f"{CLAIM}\n  sorry", group, timeout=6)
        assert [each.candidate for each in found if each.solved] == [slow]


def test_check_takes_whole_theorems_code_blocks_and_a_statement_without_sorry(client):
    expected = {
        f"theorem aux (n : Nat) : n < n + 1 := by omega\n{CLAIM} omega": "",
        f"So:\n```lean4\n{CLAIM}\n  omega\n```": "",
        "```lean\nomega\n```": "",
        "have := h\nomega": "",
        "have := h\nskip": "unsolved_goals",
        "have := h\nexact foo": "unknown_identifier",
        "theorem t : True := trivial": "gate",
        "": "syntax",
    }
    found = client.check(CLAIM, expected)
    assert [each.reason for each in found] == [*expected.values()]
    assert [each.solved for each in found] == [not reason for reason in expected.values()]
    assert found[4].goals == ("a b : Nat\nh this : a ≤ b\n⊢ a < b + 1",)


def test_verify_keeps_to_its_timeout_and_rejects_text_that_is_no_proof(client):
    original = f"{CLAIM}\n  sorry"
    slow = client.verify(original, f"{CLAIM}\n  sleep 45000\n  omega", timeout=2)
    assert slow.reason == "Lean did not answer in 2 s"
    assert not any(client.verify(original, text) for text in ("", "Sure.", "\ufeff\0"))


def test_check_many_gives_a_verdict_for_any_pair_whatever_else_is_in_the_batch(client):
    other = "def two := 2\ntheorem u : two = 2 := by sorry"
    expected = {
        (CLAIM, f"<think>Hm.</think>\n```lean4\n{CLAIM}\n  omega\n```"): "",
        (CLAIM, "```lean\nomega\n```"): "",
        (other, "rfl"): "",
        (f"import Std\n{CLAIM}", "omega"): "",
        (CLAIM, "have := two\nomega"): "unknown_identifier",
        (CLAIM, "exact nothing\nsleep 600000"): "unknown_identifier",
        (CLAIM, "sleep 600000"): "timeout",
        (CLAIM, "sorry"): "sorry",
        (CLAIM, "theorem t : True := trivial"): "gate",
        (other, "def two := 3\ntheorem u : two = 3 := rfl"): "gate",
        (other, "native_decide"): "forbidden",
        (CLAIM, "```lean\nomega"): "truncated",
        (CLAIM, None): "empty",
        (CLAIM, "\0\ud800"): "syntax",
        ("theorem v : nothing 1 := by", "rfl"): "bad_statement",
        (f"import Nowhere\n{CLAIM}", "omega"): "bad_statement",
        ("", "rfl"): "bad_statement",
    }
    for pairs in ([*expected], [*expected][::-1]):
        found = client.check_many(pairs, timeout=3)
        assert [each.reason for each in found] == [expected[pair] for pair in pairs]
        assert [each.solved for each in found] == [not expected[pair] for pair in pairs]
        assert [each.candidate for each in found] == [reply or "" for _, reply in pairs]
    assert client.check_many([]) == []
