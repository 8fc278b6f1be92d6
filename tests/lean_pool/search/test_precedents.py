import pytest

from lean_pool.search.rules.precedents import single_steps


@pytest.mark.parametrize(
    ("step", "singles"),
    [
        ("rw [a, ← b ⟨x, y⟩,\n  c [1, 2]]", ("rw [a]", "rw [← b ⟨x, y⟩]", "rw [c [1, 2]]")),
        ("rw [a, b] at h", ("rw [a, b] at h",)),
        ("rw [a, b] <;> simp [c]", ("rw [a, b] <;> simp [c]",)),
    ],
)
def test_each_item_of_a_plain_rw_is_a_step(step, singles):
    assert single_steps((step,)) == singles
