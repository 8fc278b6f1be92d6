import pytest

from actors.analyst import replies
from actors.analyst.analyzer import ranked
from actors.analyst.citations import checked
from actors.analyst.values import agrees, states
from messages.analyst.events import Part
from messages.analyst.tables import Column, Description, Document, Table
from tests.experiments import fault

QUESTION = "What did Nord earn in 2024?"
NUMPY = "import numpy as np\n"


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
        "print(df.head())\nt = pd.DataFrame({'a': [10.5, 25.5, 7.5]})\nanswer = t.a.sum()",
        "t = pd.Series([10.5, 25.5, 7.5])\nanswer = {'n': len(df), 'total': t.sum()}",
        "print((df.region == 'Nowhere').sum())\nanswer = 0",
        "print(df.revenue.max())\nanswer = 'no'",
        NUMPY + "df['units'] = np.random.default_rng(0).integers(1, 9, len(df))\n"
        "answer = int(df.units.sum())",
        NUMPY + "answer = np.random.default_rng(1).normal(9, 2, len(df)).sum()",
        NUMPY + "np.random.seed(0)\ndf['revenue'] = np.random.rand(len(df))\n"
        "answer = df.groupby('region').revenue.mean()",
        "import random\nrandom.seed(3)\nanswer = sum(random.random() for _ in df.index)",
        "import random\nanswer = df.revenue.mean() + random.random()",
    ],
)
def test_a_value_that_was_written_in_or_drawn_at_random_is_caught(code, tmp_path):
    assert fault(code, QUESTION, tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "answer = round(df.revenue.mean(), 2)",
        "answer = len(df.columns)",
        "answer = int((df.region == 'Nowhere').sum())",
        "answer = 'yes' if (df.region == 'Nowhere').any() else 'no'",
        "answer = 'no'\nif (df.revenue > 1e9).any():\n    answer = 'yes'",
        "answer = (df.region == 'Sud').mean()",
        "answer = len(df.head(50))",
        "answer = {'unit': 'EUR', 'level': 0.05, 'sum': df.revenue.sum()}",
        "t = df.groupby('region', as_index=False).units.count().nlargest(3, 'units')\n"
        "t.insert(0, 'rank', [1, 2, 3])\nanswer = t",
        "from sklearn.ensemble import RandomForestRegressor as Forest\nX = df[['units']]\n"
        "answer = Forest(5, random_state=4).fit(X, df.revenue).score(X, df.revenue)",
        NUMPY + "answer = np.random.default_rng(0).normal(df.units.mean(), 1, 99).max()",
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
def test_a_real_computation_passes_even_if_it_does_not_move(code, tmp_path):
    assert not fault(code, QUESTION, tmp_path)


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


def test_past_a_hundred_files_documents_come_first_and_then_those_that_bear_on_the_question():
    def file(name, *names):
        columns = tuple(Column(name=each, type="text", missing=0, distinct=1) for each in names)
        table = Table(name=name, rows=1, columns=columns, loading={})
        return Description(file=name, format="csv", tables=(table,))

    text = Document(name="manual", encoding="utf-8", length=1, start="x")
    files = [file(f"other{n}", f"x{n}") for n in range(99)] + [file("orders", "revenue")]
    assert ranked("Who has most revenue?", files) == files
    files.append(Description(file="manual", format="text", documents=(text,)))
    found = [each.file for each in ranked("Who has most revenue?", files)]
    assert found[:2] == ["manual", "orders"] and len(found) == 101


PARTS = [
    Part(
        question="Over 60?", is_answered=True, answer={"Q3": 0.4271, "fall": -12.5}, code="x > 60"
    ),
    Part(question="Is it 77?", is_answered=True, answer=1234567),
    Part(question="Why?", is_answered=False),
]


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        ("In Q3, 42.7% of those over 60 left [1].", True),
        ("It fell by 12.5, or by -12.5. [1]", True),
        ("That is $1.2 million, or 1,234,567, at 0.43 [1, 2].", True),
        ("Age matters.", True),
        ("In all, 42.7% left.", False),
        ("In all, 42.7% left [2].", False),
        ("In all, 42.9% left [1].", False),
        ("It is -42.7% [1].", False),
        ("It is 43 people [1].", False),
        ("It is 77 [2].", False),
        ("It is .45 [1].", False),
        ("It is 9x as much [1].", False),
        ("It is three times as much [1].", False),
        ("Age matters [3].", False),
        ("Age matters [4].", False),
    ],
)
def test_a_number_stays_in_a_report_only_if_a_part_that_it_cites_computed_it(sentence, is_kept):
    text, faults = checked(f"# Findings\n\n1. So. {sentence} The end.", PARTS, "Why?")
    assert text == f"# Findings\n- So. {sentence + ' ' if is_kept else ''}The end."
    assert len(faults) == (not is_kept)
