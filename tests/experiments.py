"""Runs code on the sales example in a fresh process, which starts sooner than a kernel."""

import json
import multiprocessing

import pandas as pd

from actors.analyst import alterations, probes, provenance
from actors.analyst.provenance import Trial
from tests.sales import sales

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def _trial(code, path, data):
    names = {"pd": pd, "path": f"{path}.gone"} | ({"df": sales(), "path": path} if data else {})
    alterations.alter(names, ["df"] if data == "altered" else [])
    try:
        exec(code, names) if data else alterations.run_without_data(names, code)
        return Trial(True, json.loads(json.dumps(probes._plain(names["answer"]))))
    except Exception:
        return Trial()


def fault(code, question, folder):
    """Why the code's answer is turned down, if it is. `path` names the table as a file."""
    path = str(folder / "sales.csv")
    sales().to_csv(path, index=False)
    with PROCESSES.Pool(1, maxtasksperchild=1) as pool:
        runs = [(code, path, data) for data in ("own", "own", "altered", None)]
        first, *trials = pool.starmap(_trial, runs, chunksize=1)
    assert first.is_set
    return provenance.fault(code, question, {*sales().region}, first, tuple(trials))
