"""How the host runs the notebook team."""

from actors.notebook.agent import AGENT
from actors.notebook.prompts import TEMPLATES
from messages.notebook.events import Opened
from supervisors.host.hosting import Hosting
from supervisors.host.kernel_pool import KernelPool
from supervisors.host.single import single_run

HOSTING = Hosting(
    agent=AGENT, pool=KernelPool, work=single_run(Opened), title="Notebook", templates=TEMPLATES
)
