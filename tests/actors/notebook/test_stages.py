import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.notebook import tools
from messages.events import Summary
from messages.kernel import CellRun, Confinement
from messages.log import Commit
from messages.notebook import events as e
from messages.notebook.checks import digest, gaps, leaks
from messages.settings import Settings
from supervisors.ledger import Ledger
from supervisors.notebook.team import TEAM

LOCKED = e.NotebookCell(id="locked", type="code", source="x = 1", locked=True)
CELLS = (
    e.NotebookCell(id="text", type="markdown", source="# A"),
    LOCKED,
    e.NotebookCell(id="a", type="code", source="x"),
)
OPENED = e.Opened(
    job="j",
    settings=Settings(iterations=60, stagnation=60),
    task="t",
    cells=CELLS,
    confinement=Confinement(python=sys.executable),
    folder="",
)
CELL = st.sampled_from(["text", "locked", "a", "added-1", "x"])
SOURCE = st.sampled_from(["x", "x + 1", "fails()", "", "# TODO", "!pip install x"])
CALLS = st.one_of(
    st.builds(tools.EditCell, cell=CELL, source=SOURCE),
    st.builds(tools.InsertCell, source=SOURCE),
    st.builds(tools.DeleteCell, cell=CELL),
    st.just(tools.Refuse(reasons="no")),
    st.sampled_from([tools.Approve(), "run"]),
)
# Most turns end well, or few runs would get as far as an approval.
ENDS = st.sampled_from([["run", tools.Approve()]] * 4 + [[tools.Approve()], []])
TURNS = st.lists(
    st.tuples(st.lists(CALLS, max_size=2), ENDS, st.integers(0, 9)), min_size=4, max_size=14
)


def ran(state, role):
    runs = {c.id: CellRun(status="error" if "fails" in c.source else "ok") for c in state.cells}
    return e.Ran(by=role, digest=digest(state.cells), runs=runs)


def play(turns):
    """Every deed is sent, allowed or not, and now and then in another role's name."""
    ledger, reviewed = Ledger(TEAM), []
    turn = ledger.open("0", OPENED, 0)
    for calls, end, luck in turns:
        if not turn.sent:
            break
        role, events, state = turn.sent.recipient, [], ledger.runs["0"].state
        by = "reviewer" if luck == 9 else role
        for call in (*calls, *end):
            try:
                events.append(ran(state, by) if call == "run" else tools._deed(state, by, call))
            except LookupError:
                continue
            reviewed += [state.cells] * (call == "run" and role == "reviewer")
            state = state.after(events[-1]) if by == role else state
        commit = Commit(
            run="0", cause=turn.sent.id, agent=role, payload=Summary(), events=tuple(events)
        )
        (turn,) = ledger.commit(commit, 0)
    return ledger.runs["0"].state, reviewed


def test_no_calls_reach_validated_without_a_clean_run_of_the_final_cells():
    stages = set()

    @settings(max_examples=400)
    @given(TURNS)
    def check(turns):
        state, reviewed = play(turns)
        stages.add(state.stage)
        assert LOCKED in state.cells and not any(list(leaks(cell)) for cell in state.cells)
        if state.stage == "validated":
            assert state.ended == "validated" and reviewed[-1] == state.cells
            code = [cell.source for cell in state.cells if cell.type == "code"]
            assert set(code) <= {"", "x", "x + 1", "x = 1"}
            edit = e.Edited(by="admin", cell="text", source="later")
            assert state.after(edit) == state

    check()
    assert stages >= {"specified", "implemented", "tested", "validated"}


def test_an_edit_of_the_admins_sends_a_tested_notebook_back():
    well, edit = ([], ["run", tools.Approve()], 0), tools.EditCell(cell="text", source="# B")
    state, _ = play([well, well, well, ([edit], [tools.Approve()], 0)])
    assert (state.stage, state.corrections) == ("specified", 1)


def test_the_admin_leaves_no_placeholder_that_the_coder_could_not_remove():
    todo = e.NotebookCell(id="text", type="markdown", source="YOUR ANSWER HERE")
    state = play([])[0].model_copy(update={"cells": (todo,)})
    assert "placeholder" in state.objection(e.Passed(by="admin"))
    assert "placeholder" in state.objection(e.Edited(by="admin", cell="text", source="{{MORE}}"))


def test_a_pattern_must_match_one_cell_or_the_matches_are_listed():
    state, _ = play([])
    assert tools.find(state, r"= \d").id == "locked"
    with pytest.raises(LookupError, match=r"2 cells match.*\n\[locked\] x = 1\n\[a\] x"):
        tools.find(state, "x")


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        ("open('/home/me/a.csv')", ["path"]),
        (r"open(r'C:\Users\me\a.csv')", ["path"]),
        ("read('/projects/me/a.csv')", ["path"]),
        ("read(base + '/data/a.csv'); get('/api/v1/items')", []),
        ("%pip install -q x", ["install"]),
        ("!{sys.executable} -m pip install x", ["install"]),
        ("subprocess.run([sys.executable, '-m', 'pip', 'install', 'x'])", ["install"]),
        ("api_key = 'a1b2c3d4e5f6g7h8i9'", ["key"]),
        ("x = 1  # TODO: more", ["placeholder"]),
        ("# nothing", ["empty"]),
        ("print('Run pip install x first')  # https://example.org/home/x", []),
        ("z = f'{folder}/data/a.csv'; todo = ['TODO']", []),
        ("print('Totals:\\nNord\\tSud'); key = os.environ['API_KEY']", []),
    ],
)
def test_what_does_not_belong_in_a_cell(source, kinds):
    cell = e.NotebookCell(id="a", type="code", source=source)
    assert [kind for kind, _ in (*leaks(cell), *gaps(cell))] == kinds
