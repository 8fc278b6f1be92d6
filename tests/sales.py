"""The sales example: 200 seeded rows, in which Ouest has the highest mean revenue, 2800.62."""

import numpy as np
import pandas as pd


def sales():
    random = np.random.default_rng(42)
    return pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=200),
            "product": random.choice(list("ABCD"), 200),
            "region": random.choice(["Nord", "Sud", "Est", "Ouest"], 200),
            "revenue": random.uniform(100, 5000, 200).round(2),
            "units": random.integers(1, 100, 200),
        }
    )
