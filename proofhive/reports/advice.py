"""Why a run ended as it did, and what its reader can do next, in words. Pure."""

from typing import NamedTuple

from messages.sweeps import SweepCell

UNFINISHED = "unfinished"


class Advice(NamedTuple):
    why: str
    next: str = ""
    """JOB stands for the job's id."""


RESUME = "`proofhive resume JOB` goes on from here."
MEND = "Mend what Lean reports, and run the command again."
SPLIT = "state a step or a lemma with `sorry`"
NOT_PROVED = "The reply is no proof: "
BUDGET = Advice(
    "The budget was spent before this was done.", "Give it a larger --max-cost or --max-tokens."
)

# By the first word of a reason, or else by the outcome. The prover's runs go by HOLES first.
ANY_TEAM = {
    "interrupted": Advice(
        "The job was stopped, by Ctrl-C or --time-limit, before this ended.", RESUME
    ),
    "not_run": Advice("The sweep was stopped before this cell began.", RESUME),
    "provider": Advice("The model's provider did not answer.", f"Once it does, {RESUME}"),
    "crash": Advice("A process failed, so there is no verdict.", RESUME),
    "kernel": Advice(
        "The code could not be run.", f"`proofhive doctor` looks for the cause. {RESUME}"
    ),
    "input": Advice("The input could not be read.", "Mend it, and run the command again."),
    "max_cost": BUDGET,
    "max_tokens": BUDGET,
    "timeout": Advice("The time ran out.", "Give it a longer --timeout, or a smaller task."),
    "iteration_limit": Advice(
        "The rounds ran out.", "Give it more --iterations, or another model."
    ),
    "stagnation": Advice(
        "Its last rounds brought nothing new.", "Say more of what you want, or try another model."
    ),
    "wrong_answer": Advice(
        "Its answer is not the expected one.", "The timeline has the code that gave it."
    ),
    "ambiguous": Advice(
        "A file can be read in two ways, and the answer differs between them.",
        "Ask again with the flag that the reason names.",
    ),
    "no_parts": Advice(
        "No part of the question was answered.", "The timeline shows where each one stopped."
    ),
    "no_data": Advice(
        "The files have nothing to compute this from.",
        "`proofhive describe FILE` shows what they hold.",
    ),
    "answered": Advice(
        "Code computed this answer, and gave it again in a fresh kernel.",
        "Read the code in the timeline, to see that it answers your question.",
    ),
    "validated": Advice(
        "The notebook ran from top to bottom in a fresh kernel.", "It is in the job's folder."
    ),
    "solved": Advice("It gave the expected answer."),
}
HOLES = {
    "solved": Advice(
        "The gate accepted this proof.",
        "`proofhive apply JOB` writes it into your file, unless --write has.",
    ),
    "sorry_decreased": Advice(
        "The gate accepted this proof, but it rests on a `sorry` elsewhere.",
        "Prove the declarations that it rests on.",
    ),
    "disproved": Advice(
        "The statement is false, and Lean has checked the counterexample.",
        "Mend the statement: it may lack a hypothesis.",
    ),
    "timeout": Advice(
        "No proof was found in the time that it had.",
        f"Give it a longer --timeout or a model, or {SPLIT}.",
    ),
    "iteration_limit": Advice(
        "No proof was found in the rounds that it had.", f"Give it more --iterations, or {SPLIT}."
    ),
    "stagnation": Advice(
        "All that it could try has failed.",
        f"Start from the open goals: {SPLIT}, or give it a stronger model.",
    ),
    "gate": Advice(
        "Proofs were found, but the gate refused them.",
        "The reason above says what stands in the way.",
    ),
    "section_variable": Advice(
        "The proof needs a variable of the section.", "Make that an argument, and prove again."
    ),
    "rests_on_disproved": Advice(
        "Its proof rested on a statement that is false.", "Mend that statement, and prove again."
    ),
    "nothing_shorter": Advice("No clearly shorter proof was found, so yours stays."),
    "true_placeholder_goal": Advice(
        "Its statement is only `True`, a placeholder, so a proof would say nothing.",
        "Write the real statement.",
    ),
    "data_hole": Advice(
        "This `sorry` stands for a value, and not for a proof.",
        "Write the value yourself, and prove again.",
    ),
    "hidden_sorry": Advice(
        "A tactic or a macro here stands for a `sorry`.", "Write `sorry` in its place."
    ),
    "not_repairable": Advice(
        "The error is outside any proof, and statements are never edited.", MEND
    ),
    "lean": Advice("Lean could not get as far as this goal.", MEND),
}
REPLIES = {
    "solved": Advice("The gate accepted the reply's last code block."),
    "truncated": Advice(
        "The reply was cut off, which is a loss.", "If many are, raise --reply-tokens."
    ),
    "empty": Advice("The reply has no code, which is a loss."),
    "error": Advice(f"{NOT_PROVED}Lean reports an error."),
    "syntax": Advice(f"{NOT_PROVED}Lean cannot parse it."),
    "unknown_identifier": Advice(f"{NOT_PROVED}it cites a name that does not exist."),
    "unsolved_goals": Advice(f"{NOT_PROVED}it leaves goals."),
    "sorry": Advice(f"{NOT_PROVED}it rests on a `sorry`."),
    "axiom": Advice(f"{NOT_PROVED}it rests on an axiom that is not allowed."),
    "statement": Advice("The reply does not prove the row's own statement."),
    "kernel": Advice(f"{NOT_PROVED}Lean's kernel refuses it."),
    "timeout": Advice(
        "Lean ran out of time on the reply, which is a loss.", "If many do, raise --timeout."
    ),
    "policy": Advice(
        "The reply uses what is not allowed, so it was not run.",
        "--allow-native accepts `native_decide`.",
    ),
    "no_completion": Advice(
        "No completion was given for this attempt.", "Add one with this row's name."
    ),
    "lean": Advice("The row's own statement does not compile, so it is in no figure.", MEND),
    "max_cost": Advice(BUDGET.why, "`proofhive resume JOB --max-cost USD` goes on with more."),
    "max_tokens": Advice(BUDGET.why, "`proofhive resume JOB --max-tokens N` goes on with more."),
}


def shown_outcome(cell: SweepCell) -> str:
    """A run that was only stopped has met no error."""
    return UNFINISHED if cell.reason.startswith("interrupted") else cell.outcome


def advice(cell: SweepCell, *, is_prover: bool, is_evaluation: bool, is_sweep: bool) -> Advice:
    known = ANY_TEAM | (REPLIES if is_evaluation else HOLES if is_prover else {})
    code = cell.reason.partition(":")[0].replace(" ", "_")
    found = known.get(cell.outcome) or known.get(code) or Advice("")
    if is_sweep and cell.is_missing:
        return Advice(f"{found.why} The cell is missing, and no loss.".strip(), RESUME)
    return Advice(found.why) if is_sweep and cell.outcome == "solved" else found
