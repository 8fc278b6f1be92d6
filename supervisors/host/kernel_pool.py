"""The actors that run code in Jupyter kernels, as the host keeps them."""

import functools

from actors.runtime.calls import Address, Placement
from actors.runtime.cluster import cores
from actors.runtime.monitor import Monitor
from actors.runtime.services import KERNELS
from messages.kernel import Kernels
from supervisors.host import factories
from supervisors.host.pool import Pool

MOST_KERNELS = 8


class KernelPool(Pool):
    def __init__(self, monitor: Monitor, size: int | None, *, on_cluster: bool) -> None:
        count = size or min(cores(), MOST_KERNELS)
        self._runners = [Address[Kernels](f"kernel.{number}") for number in range(count)]
        for runner in self._runners:
            monitor.start(runner, factories.kernel_runner, Placement("Kernel"))
        dispatcher = functools.partial(factories.kernel_dispatcher, self._runners)
        monitor.start(KERNELS, dispatcher, Placement("Kernels"))

    @property
    def size(self) -> int:
        return len(self._runners)

    def names(self) -> list[str]:
        return [address.name for address in (*self._runners, KERNELS)]
