import pytest

from lean_pool.text.guard import admits, objection


@pytest.mark.parametrize(
    "proof",
    [
        "run_tac pure ()",
        "exact (0xf)run_tac",
        "exact 0xfunsafe x",
        'have := " -- "; run_tac pure ()',
        "exact ({x : Int //- x = 0}, by_elab pure default) -/",
        "set_option «debug».skipKernelTC true in rfl",
        "set_option /- pp -/ debug.skipKernelTC true in rfl",
        'set_option trace.profiler.output "f" in rfl',
        "decide +native",
        "exact «sorryAx» _ false",
        "simp (config := unsafeBaseIO x)",
        "aesop (add safe tactic mine)",
        "@[simp, implemented_by g] def f := 1",
    ],
)
def test_refused(proof):
    assert objection(proof, allow_native=False)


@pytest.mark.parametrize(
    "proof",
    [
        "aesop (add unsafe 50% foo)",
        "@[aesop unsafe 50% apply] theorem t : p := h",
        "set_option grind.warning false in grind",
        "simp [Foo.meta, is_unsafe] -- no macro here\n/- nor /- run_tac -/ here -/",
        "@[simp (1, 2), local ext] theorem t : p := h",
    ],
)
def test_allowed(proof):
    assert objection(proof, allow_native=False) is None


def test_giving_up_is_told_from_a_name():
    assert all(map(admits, ("first | rfl | sorry", "stop\nomega", "intro h\n· admit")))
    assert not any(map(admits, ("exact h_sorry", "cases stop\nsimp [stop]", "rfl -- sorry")))
