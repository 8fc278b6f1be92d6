"""Runs code on the sales example in a fresh process, which starts sooner than a kernel."""

import json
import multiprocessing

from actors.analyst import alterations, probes
from actors.analyst.provenance import FAILED, Experiment, Inquiry
from tests.sales import sales

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])


def _answer(code, path, experiment):
    names = {"df": sales(), "path": path}
    if experiment.data:
        alterations.alter(names, experiment.data, ["df"], [path])
    if experiment.reseeded:
        alterations.reseed()
    try:
        exec(experiment.code or code, names)
        return json.dumps(probes._plain(names["answer"]))
    except (Exception, SystemExit):
        return None


async def fault(code, question, folder):
    """Why the code's answer is turned down, if it is. `path` names the table as a file."""
    path = str(folder / "sales.csv")
    sales().to_csv(path, index=False)

    async def run(experiment):
        with PROCESSES.Pool(1) as pool:
            found = pool.apply(_answer, (code, path, experiment))
        return FAILED if found is None else json.loads(found)

    answer = await run(Experiment())
    assert answer is not FAILED
    return await Inquiry(code, question, answer, run).fault()
