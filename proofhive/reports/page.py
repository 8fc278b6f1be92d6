"""A report as one HTML file. The page may run only its own script, and may load nothing."""

import base64
import gzip
import hashlib
import json
import time
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from messages.sweeps import SEARCH
from proofhive.render.results import AUTHORS
from proofhive.reports import plots
from proofhive.reports.advice import shown_outcome
from proofhive.reports.data import ReportData
from proofhive.sweeps.comparison import HEADINGS

CELLS_PER_PART = 50


def _packed(value: Any) -> str:
    """Unpacked only when it is looked at, so that a large report opens at once."""
    return base64.b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()


def _own(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hashed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def as_html(data: ReportData) -> str:
    cells = [*data.cells, *data.apart]
    arms = {arm: n for n, arm in enumerate([*data.arms, SEARCH] if data.apart else data.arms)}
    targets = {name: n for n, name in enumerate(dict.fromkeys(cell.target for cell in cells))}
    grid = {
        "arms": list(arms),
        "targets": list(targets),
        "cells": [
            [targets[cell.target], arms[cell.arm], cell.seed, shown_outcome(cell)] for cell in cells
        ],
        "part": CELLS_PER_PART,
        "successes": data.successes,
    }
    details = [
        cell.model_dump(exclude={"kind", "arm", "target", "seed", "outcome", "snapshot"})
        | data.advice(cell)._asdict()
        | {"author": cell.proved_by and AUTHORS[cell.proved_by]}
        | {"goal": data.goals.get(cell.target), "runs": data.stories.get(cell.run, {})}
        for cell in cells
    ]
    parts = (details[at : at + CELLS_PER_PART] for at in range(0, len(cells), CELLS_PER_PART))
    style, script = _own("page.css"), _own("page.js")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_own("page.html")).render(
        data=data,
        found=data.comparison,
        when=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(data.header.at)),
        headings=HEADINGS,
        plots=plots.plots(data),
        frame=plots,
        policy="default-src 'none'; img-src data:; "
        f"style-src {_hashed(style)}; script-src {_hashed(script)}",
        style=Markup(style),
        script=Markup(script),
        grid=_packed(grid),
        parts=map(_packed, parts),
    )
