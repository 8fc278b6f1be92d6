import pytest

from actors.analyst import replies
from actors.analyst.analyzer import relevant
from actors.analyst.values import agrees, states
from messages.analyst.tables import Column, Description, Table
from tests.experiments import fault

QUESTION = "What did Nord earn in 2024?"
NUMPY = "import numpy as np\n"


@pytest.mark.anyio
@pytest.mark.parametrize(
    "code",
    [
        "print(df.revenue.mean())\nanswer = 2800.62",
        "answer = df.revenue.mean()\nanswer = 'Ouest'",
        "answer = 2800.62 + 0 * len(df)",
        "answer = 2800.62 + len(df) - len(df)",
        "answer = 2800.62 if len(df) == 200 else 0",
        "answer = 'Ouest' if len(df) else None",
        "answer = {'n': len(df), 'mean': float('2800.62')}",
        "answer = ['Ouest', df.revenue.max()]",
        "answer = f'{len(df)} rows, mean 2800.62'",
        "def f(d):\n    return 280062 / 100\nanswer = f(df)",
        "import pandas as pd\nanswer = pd.Series([1.0, 4.0]).mean()",
        "try:\n    answer = df.x.sum()\nexcept Exception:\n    answer = 41.5",
        "import pandas as pd\ntry:\n    df = pd.read_csv('gone.csv')\nexcept OSError:\n"
        "    df = pd.DataFrame({'revenue': [10.5, 25.5, 7.5]})\nanswer = df.revenue.sum()",
        "import io, pandas as pd\ndf = pd.read_csv(io.StringIO('a\\n7\\n9'))\nanswer = df.a.sum()",
        "answer = len(df) * 2550.5",
        "answer = df[df.region == 'Sud'].region.iloc[0]",
        NUMPY + "answer = np.random.default_rng(1).normal(9, 2, len(df)).sum()",
        NUMPY + "np.random.seed(0)\ndf['revenue'] = np.random.rand(len(df))\n"
        "answer = df.groupby('region').revenue.mean()",
        "import random\nrandom.seed(3)\nanswer = sum(random.random() for _ in df.index)",
        "import random\nanswer = df.revenue.mean() + random.random()",
    ],
)
async def test_a_value_that_was_written_in_or_drawn_at_random_is_caught(code, tmp_path):
    assert await fault(code, QUESTION, tmp_path)


@pytest.mark.anyio
@pytest.mark.parametrize(
    "code",
    [
        "answer = round(df.revenue.mean(), 2)",
        "answer = len(df.columns)",
        "answer = df[['units', 'revenue']].agg(['mean', 'std'])",
        "answer = 100 * (df.revenue > 2500).mean()",
        "answer = df.groupby('region').revenue.mean().idxmax()",
        "answer = int((df.revenue < 0).sum())",
        "answer = 'yes' if df.revenue.min() > 0 else 'no'",
        "n = 0\nfor x in df.revenue:\n    if x < 0:\n        n += 1\nanswer = n",
        "import csv\nanswer = len(list(csv.reader(open(path)))) - 1",
        "import pandas as pd\nanswer = pd.read_csv(path).revenue.sum()",
        "def count(d):\n    return d.region.nunique()\nanswer = count(df)",
        "answer = {'region': 'Nord', 'sum': df.revenue.sum()}",
        "answer = []\nfor c in df:\n    if df[c].isna().any():\n        answer.append(c)",
        "answer = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'][df.date.iloc[0].weekday()]",
        "r = df.revenue.corr(df.units)\nanswer = [r, 'strong' if abs(r) > 0.5 else 'weak']",
        "answer = df.sample(50, random_state=1).revenue.mean()",
        NUMPY + "rng = np.random.default_rng(0)\n"
        "answer = np.percentile([rng.choice(df.revenue, 200).mean() for _ in range(50)], 95)",
    ],
)
async def test_a_real_computation_passes_even_if_it_does_not_move(code, tmp_path):
    assert not await fault(code, QUESTION, tmp_path)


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
    assert agrees(0.7, "0.70") and not agrees(0.67, "0.70")
    assert agrees(True, "Yes") and agrees("no", False) and not agrees(False, "yes")
    assert agrees({"region": "Nord", "sum": 9.5}, "Nord")
    assert not agrees({"best": "Nord", "worst": "Sud"}, "Nord")


def test_of_many_files_those_that_bear_on_the_question_or_join_with_them_are_picked():
    def file(name, *names):
        columns = tuple(Column(name=each, type="text", missing=0, distinct=1) for each in names)
        table = Table(name=name, rows=1, columns=columns, loading={})
        return Description(file=name, format="csv", tables=(table,))

    files = [file(f"other{n}", f"x{n}") for n in range(20)]
    files += [file("orders", "client", "revenue"), file("people", "client", "town")]
    assert [f.file for f in relevant("Who has most revenue?", files)] == ["orders", "people"]
