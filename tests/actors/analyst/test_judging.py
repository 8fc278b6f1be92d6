import pytest

from actors.analyst import replies
from actors.analyst.analyzer import relevant
from actors.analyst.provenance import invented
from actors.analyst.values import agrees, states
from messages.analyst.tables import Column, Description, Table

QUESTION = "What did Nord earn in 2024?"
SAME = object()


@pytest.mark.parametrize(
    ("code", "answer", "altered"),
    [
        ("print(df.revenue.mean())\nanswer = 2800.62", 2800.62, SAME),
        ("answer = df.revenue.mean()\nanswer = 'Ouest'", "Ouest", SAME),
        ("answer = 2800.62 + 0 * len(df)", 2800.62, SAME),
        ("answer = 2800.62 + len(df) - len(df)", 2800.62, SAME),
        ("answer = 2800.62 if len(df) == 200 else 0", 2800.62, 0),
        ("answer = 'Ouest' if len(df) else None", "Ouest", SAME),
        (
            "answer = {'n': len(df), 'mean': float('2800.62')}",
            {"n": 200, "mean": 2800.62},
            {"n": 171, "mean": 2800.62},
        ),
        ("answer = ['Ouest', df.revenue.max()]", ["Ouest", 9.5], ["Ouest", 12.5]),
        (
            "answer = f'{len(df)} rows, mean 2800.62'",
            "200 rows, mean 2800.62",
            "171 rows, mean 2800.62",
        ),
        ("def f(d):\n    return 280062 / 100\nanswer = f(df)", 2800.62, SAME),
        ("import pandas as pd\nanswer = pd.Series([1.0, 4.0]).mean()", 2.5, SAME),
        ("try:\n    answer = df.x.sum()\nexcept Exception:\n    answer = 41.5", 41.5, SAME),
    ],
)
def test_a_value_that_was_written_in_is_caught(code, answer, altered):
    assert invented(code, ["df"], QUESTION, answer, answer if altered is SAME else altered)[0]


@pytest.mark.parametrize(
    ("code", "answer", "altered"),
    [
        ("answer = round(df.revenue.mean(), 2)", 2, SAME),
        ("answer = len(df.columns)", 5, SAME),
        ("answer = df.groupby('region').revenue.mean().idxmax()", "Ouest", SAME),
        ("answer = int((df.revenue < 0).sum())", 0, SAME),
        ("answer = 'yes' if df.revenue.min() > 0 else 'no'", "yes", SAME),
        ("n = 0\nfor x in df.revenue:\n    if x < 0:\n        n += 1\nanswer = n", 0, SAME),
        ("import csv\nanswer = len(list(csv.reader(open('sales.csv')))) - 1", 200, SAME),
        ("def count(d):\n    return d.region.nunique()\nanswer = count(df)", 4, SAME),
        ("answer = df[df.region == 'Sud'].region.iloc[0]", "Sud", None),
        (
            "answer = {'region': 'Nord', 'sum': df.revenue.sum()}",
            {"region": "Nord", "sum": 9.5},
            {"region": "Nord", "sum": 8.5},
        ),
        (
            "answer = []\nfor c in df:\n    if df[c].isna().any():\n        answer.append(c)",
            [],
            SAME,
        ),
        ("answer = ['Mon', 'Tue'][df.date.iloc[0].weekday()]", "Mon", SAME),
    ],
)
def test_a_real_computation_passes_even_if_it_does_not_move(code, answer, altered):
    assert not invented(code, ["df"], QUESTION, answer, answer if altered is SAME else altered)[0]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("SUCCESS", "SUCCESS"),
        ("**Verdict: SUCCESS**\nIt is right.", "SUCCESS"),
        ('{"verdict": "FAILED", "reason": "no"}', "FAILED"),
        ("This is not a SUCCESS.", "NEEDS_REFINEMENT"),
        ("SUCCESS would need another step", "NEEDS_REFINEMENT"),
        ("SUCCESS\nFAILED", "NEEDS_REFINEMENT"),
        ("<think>\nSUCCESS\n</think>Looks fine to me", "NEEDS_REFINEMENT"),
    ],
)
def test_only_a_plain_success_is_one(reply, verdict):
    assert replies.verdict(reply).verdict == verdict


@pytest.mark.parametrize(
    "reply",
    ["Plan:\n1. a\n2) b", "- a\n* b", "**Step 1:** a\nStep 2. b", '```json\n["a", "b"]\n```'],
)
def test_a_plan_may_come_as_text(reply):
    assert replies.steps(reply) == ("a", "b")


def test_a_sentence_may_round_the_value_but_not_change_it():
    answer = {"region": "Ouest", "mean": 2800.6187}
    assert states("In 2024, Ouest leads with 2,800.62.", answer, QUESTION)
    assert not states("Ouest leads with 2,900.", answer, QUESTION)
    assert not states("Nord leads with 2800.62.", answer, QUESTION)


def test_an_expected_answer_holds_to_the_places_that_it_has():
    assert agrees(2800.6187, 2800.62) and agrees({"x": " ouest"}, "Ouest") and agrees(3.0, "3")
    assert not agrees(2800.61, 2800.62) and not agrees(3.4, 3) and not agrees(True, 1)
    assert agrees(3.4, 3, 0.5) and not agrees(["Ouest", "Nord"], "Ouest")


def test_of_many_files_those_that_bear_on_the_question_or_join_with_them_are_picked():
    def file(name, *names):
        columns = tuple(Column(name=each, type="text", missing=0, distinct=1) for each in names)
        table = Table(name=name, rows=1, columns=columns, loading={})
        return Description(file=name, format="csv", tables=(table,))

    files = [file(f"other{n}", f"x{n}") for n in range(20)]
    files += [file("orders", "client", "revenue"), file("people", "client", "town")]
    assert [f.file for f in relevant("Who has most revenue?", files)] == ["orders", "people"]
