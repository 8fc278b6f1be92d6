"""Finds the rows of a table that are called totals, and checks whether they add up."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from actors.tables.loading import Kind, convert

TOTAL = (
    "(?:sub[- ]?|grand |zwischen|gesamt|sous-)?(?:tota+l[es]?|sum|summe|gesamt|somme)(?: général)?"
)
ALONE = rf"(?i)(?:{TOTAL}|all|overall|insgesamt|average|mean|合計|合计|итого)[ :*]*"
WITHIN = rf"(?i){TOTAL}[ :(].*|.* {TOTAL}:?"
LABEL_COLUMNS, SAMPLE = 3, 1000


def _adds_up(numbers: np.ndarray, places: np.ndarray, is_part: np.ndarray) -> np.ndarray:
    """By total and column: whether it is the sum of the rows up to a total, or of all on a side."""
    parts = np.where(is_part[:, None], np.nan_to_num(numbers, posinf=0, neginf=0), 0)
    sums = np.vstack([np.zeros(numbers.shape[1]), parts.cumsum(axis=0)])
    counts, edges = np.append(0, is_part.cumsum()), np.r_[0, places, len(numbers)]
    given, top, end = numbers[places], 0 * places, 0 * places + len(numbers)
    best = np.zeros(given.shape, bool)
    for start, stop in ((edges[:-2], places), (places, edges[2:]), (top, places), (places, end)):
        size = (counts[stop] - counts[start])[:, None]
        rounding = np.where(given % 1 == 0, 0, 0.005 * size) + 1e-11 * abs(sums[stop])
        fits = (abs(sums[stop] - sums[start] - given) <= rounding) & (size > 0)
        best = np.where((fits.sum(axis=1) > best.sum(axis=1))[:, None], fits, best)
    return best


def _numbers(column: pd.Series) -> np.ndarray:
    """Either mark adds up alike, as long as each value has as many decimals."""
    has_commas = column.head(SAMPLE).str.contains(r",(?:\d\d?|\d{4,})(?:\D|$)").any()
    kind = Kind("number", decimal="," if has_commas else ".")
    return np.asarray(convert(column, kind).to_numpy(float, na_value=np.nan))


def totals(rows: pd.DataFrame, left_out: Collection[int]) -> tuple[list[int], list[int]]:
    """Those that add up in every numeric column, and those that may be totals all the same."""
    numeric = [at for at, x in rows[:SAMPLE].items() if x.str.match(r"\W*\d").mean() > 0.5]
    alone, within = np.zeros((2, len(rows)), bool)
    for _, column in rows.iloc[:, :LABEL_COLUMNS].items():
        if not (is_word := column >= "A").any():
            continue
        words = pd.Series((column if is_word.all() else column[is_word]).unique())
        for marked, pattern in ((alone, ALONE), (within, WITHIN)):
            if len(labels := words[words.str.fullmatch(pattern)]):
                marked |= column.isin(labels).to_numpy(bool)
    unnamed = np.zeros(len(rows), bool)  # A last row may be a total with no label.
    unnamed[-1:] = len(rows) > 2 and not rows.iat[-1, 0] and not (alone | within)[-1]
    is_data = (
        ~rows.index.isin(left_out) if (is_named := alone | within | unnamed).any() else is_named
    )
    places, is_part = np.flatnonzero(is_named & is_data), is_data & ~is_named
    if not (len(places) and is_part.any() and numeric):
        return [], []
    numbers = np.column_stack([_numbers(rows[at]) for at in numeric])
    given, parts = numbers[places], pd.DataFrame(numbers[is_part])
    in_some = ((fits := _adds_up(numbers, places, is_part)) & (given != 0)).any(axis=1)
    in_all = in_some & (fits | np.isnan(given)).all(axis=1)
    # The total of some other rows is the largest value, and that of rates lies among them.
    is_largest = (given > parts.max().to_numpy()).any(axis=1)
    is_rate = ((abs(given - parts.mean().to_numpy()) <= 0.5) | (given % 1 > 0)).any(axis=1)
    is_rate |= ["%" in "".join(row) for row in rows.iloc[places].to_numpy()]
    may_be = np.where(unnamed[places], in_all, in_some | is_largest | (alone[places] & is_rate))
    is_sure = in_all & ~unnamed[places]
    return rows.index[places[is_sure]].tolist(), rows.index[places[may_be & ~is_sure]].tolist()
