"""The base of the RISC-V system's peripherals that take one word of its bus."""

from typing import Any

from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ..gateware.soc_library import MemoryMap, wishbone


class OneWord(wiring.Component):
    """A component with `members`, and a Wishbone `bus` whose only word is called `name`."""

    bus: Any

    def __init__(self, name: str, members: dict[str, Any]) -> None:
        signature = wishbone.Signature(addr_width=0, data_width=32, granularity=8)
        super().__init__({"bus": In(signature), **members})
        memory_map = MemoryMap(addr_width=2, data_width=8)
        memory_map.add_resource(self, name=(name,), addr=0, size=4)
        self.bus.memory_map = memory_map
