"""The actors that serve every team, as an agent reaches them."""

from dataclasses import dataclass
from typing import Self

from actors.runtime.calls import Address, Runtime
from messages.chat import Models
from messages.kernel import Kernels
from messages.pool import Lean

LEAN = Address[Lean]("pool")
MODELS = Address[Models]("gateway")
KERNELS = Address[Kernels]("kernels")


@dataclass(frozen=True)
class Services:
    lean: Lean
    models: Models
    kernels: Kernels

    @classmethod
    def on(cls, runtime: Runtime) -> Self:
        return cls(runtime.proxy(LEAN), runtime.proxy(MODELS), runtime.proxy(KERNELS))
