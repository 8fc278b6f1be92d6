"""A miss says what stood in the way."""

from tests.command import objects

BITS = """
    import Std.Tactic.BVDecide
    example (x y : BitVec 8) : (x &&& y) + (x ||| y) = x + y := by
      sorry
    """


def test_a_proof_that_would_change_its_definitions_arguments_ends_the_run_early(hive):
    start = "variable {x : Nat} (hx : 0 < x)\ndef f"
    hive.write("A.lean", f"{start} : {{y : Nat // 0 < y}} := ⟨x, by sorry⟩")
    hive.write("B.lean", f"{start} : {{y : Fin x // 0 < x}} := ⟨⟨0, hx⟩, by sorry⟩")
    unused, used = hive.prove("A.lean", "B.lean")
    assert "needs the section variable `hx`" in unused["reason"] and not unused["gate_rejections"]
    assert used["status"] == "solved"


def test_the_error_of_a_users_tactic_is_given_and_no_lemma_for_a_variable(hive):
    hive.write("A.lean", "example (x : Nat) : x + 1 = 1 + x := sorry")
    (result,) = hive.prove("A.lean", "--no-search", "--try", "exact Nat.add_comm a 1")
    assert "your `exact Nat.add_comm a 1` failed: Unknown identifier `a`" in result["reason"]
    assert result["lemmas"] == []


def test_bv_decide_is_used_only_when_allowed_and_else_the_flag_is_named(hive):
    hive.write("A.lean", BITS)
    (refused,) = hive.prove("A.lean", "--no-search", "--try", "bv_decide")
    assert "--allow-native" in refused["reason"]
    assert hive.prove("A.lean", "--allow-native")[0]["proof"] == "bv_decide"


def test_a_definition_that_a_module_hides_is_named(hive):
    hive.write("p/lakefile.toml", 'name = "p"\n[[lean_lib]]\nname = "P"')
    hive.write("p/P/Price.lean", "module\npublic def price (n : Nat) := 3 * n")
    hive.write("p/P.lean", "module\nimport P.Price\nexample (n : Nat) : n ≤ price n := sorry")
    (result,) = hive.prove("p/P.lean", "--timeout", "2")
    assert "`price` is not exposed" in result["reason"] and result["sketch"] is None


def test_words_and_patterns_see_the_same_theorems(hive):
    text = "def price (n : Nat) := 3 * n\nexample : price 1 = 3 := sorry"
    hive.write(
        "A.lean", f"namespace Shop\n{text}\ntheorem price_two : price 2 = 6 := rfl\nend Shop"
    )
    for query in ("price_two", "price _ = _"):
        assert (
            objects(hive("search", query, "--at", "A.lean", "--json").stdout)[0]["name"]
            == "price_two"
        )


def test_lemmas_that_share_only_common_symbols_with_the_goal_are_not_said_to_help(hive):
    hive.write("A.lean", "opaque f : Int → Int\nexample (a b : Int) : f a = f b := sorry")
    (result,) = hive.prove("A.lean", "--timeout", "2")
    assert result["lemmas_found"] > 0 and result["lemmas"] == []
