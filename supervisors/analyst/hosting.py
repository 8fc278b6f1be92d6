"""How the host runs the analyst team."""

from actors.analyst.agent import AGENT
from actors.analyst.prompts import TEMPLATES
from messages.analyst.events import Opened
from supervisors.analyst.cells import AnalystCells
from supervisors.host.hosting import Hosting
from supervisors.host.kernel_pool import KernelPool
from supervisors.host.single import single_run

HOSTING = Hosting(
    agent=AGENT,
    pool=KernelPool,
    work=single_run(Opened),
    title="Analyst",
    templates=TEMPLATES,
    cells=AnalystCells,
)
