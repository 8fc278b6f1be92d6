"""How the host runs the counting team."""

from actors.counting import AGENT
from messages.counting import Opened

from actors.runtime.monitor import Monitor
from supervisors.host.hosting import Hosting
from supervisors.host.pool import Pool
from supervisors.host.single import single_run


class NoPool(Pool):
    """Counting needs no checker. A team that runs code would use KernelPool."""

    def __init__(self, monitor: Monitor, size: int | None, *, on_cluster: bool) -> None:
        pass

    @property
    def size(self) -> int:
        return 1

    def names(self) -> list[str]:
        return []


HOSTING = Hosting(agent=AGENT, pool=NoPool, work=single_run(Opened), title="Counting")
