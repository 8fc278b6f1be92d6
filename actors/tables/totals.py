"""Finds the rows of a table that only add up others, wherever they stand."""

import numpy as np
import pandas as pd

from actors.tables.loading import convert

WORDS = r"(?:sub-?|grand |zwischen|sous-)?(?:totals?|totaal|totale|sum|summe|gesamt|somme)"
LABEL = rf"(?i)^(?:{WORDS}|all|overall)\b|\b{WORDS}\W*$"
LABEL_COLUMNS = 3


def _adds_up(numbers: np.ndarray, total: int, parts: np.ndarray) -> bool:
    """In some column, to within the rounding of each part. Others may hold a mean or a share."""
    given = numbers[total]
    slack = np.where(given % 1 == 0, 0, 0.005 * len(parts)) + 1e-9 * abs(given)
    is_sum = abs(np.nansum(numbers[parts], axis=0) - given) <= slack
    return len(parts) > 0 and bool((is_sum & (given != 0)).any())


def totals(rows: pd.DataFrame) -> tuple[list[int], list[int]]:
    """Of the rows that are labelled as totals, those that are sums and those that are not.

    A sum is of the rows from the last such label or up to the next, or of all above or below.
    """
    labels = (
        rows.iloc[:, at].str.contains(LABEL) for at in range(min(LABEL_COLUMNS, rows.shape[1]))
    )
    is_labelled = np.logical_or.reduce([each.to_numpy(bool) for each in labels])
    places, plain = np.flatnonzero(is_labelled), np.flatnonzero(~is_labelled)
    if not 0 < len(places) <= min(len(plain), 2000):
        return [], []
    columns = [convert(rows.iloc[:, at], mark) for at in range(rows.shape[1]) for mark in ".,"]
    numbers = np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])
    edges, sums = [-1, *places, len(rows)], []
    for before, place, after in zip(edges, edges[1:], edges[2:], strict=False):
        ranges = ((before, place), (place, after), (-1, place), (place, len(rows)))
        parts = (plain[slice(*np.searchsorted(plain, each))] for each in ranges)
        if any(_adds_up(numbers, place, each) for each in parts):
            sums.append(int(place))
    is_bare = rows.iloc[places].apply(lambda c: c.str.fullmatch(rf"(?i){WORDS}\W*")).any(axis=1)
    return sums, [int(place) for place in places[is_bare.to_numpy(bool)] if place not in sums]
