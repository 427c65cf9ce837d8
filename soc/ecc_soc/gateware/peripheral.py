"""The coprocessor as a Wishbone peripheral."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from ecc_core.abi import slot_name
from ecc_core.configuration import Configuration
from ecc_core.presets import resolve
from fpmm.cells import PORTABLE, Family

from .. import registers
from ..registers import WORD_BYTES
from .block import RegisterBlock, block_members
from .bus import wishbone
from .lockstep import Lockstep
from .soc_library import MemoryMap


class _SlotResource(wiring.Component):
    """An empty component that stands for a slot, since a memory map names only components."""

    def __init__(self) -> None:
        super().__init__({})

    def elaborate(self, platform: object) -> Module:
        return Module()


class Peripheral(wiring.Component):
    """The coprocessor as a classic 32-bit Wishbone slave with byte lanes.

    It is a `WishboneAdapter` before a `RegisterBlock`, or before a `Lockstep` if it is hardened.
    Every access is acknowledged after the same time, whether or not it is carried out::

        cycle   0     1        2                 3   4           5
                stb   decode   RAM or register       read data   ack

    Parameters
    ----------
    core : str or Configuration
        A preset's name, or parameters of your own.
    family : Family
        From `fpmm.cells`.

    Members
    -------
    bus : In(wishbone.Signature)
        With a `memory_map`, ready for `wishbone.Decoder.add`.
    irq : Out
        High while an enabled event is pending.
    entropy : In(stream of 32 bits)
        Random words. Only where the core uses them. If it is unconnected, the host feeds them.
    """

    bus: Any
    irq: Signal
    entropy: stream.Interface

    def __init__(self, core: str | Configuration = "default", *, family: Family = PORTABLE) -> None:
        if not isinstance(family, Family):
            raise TypeError(f"Family must be one from fpmm.cells, not {family!r}")
        configuration = resolve(core)
        kind = Lockstep if configuration.hardened else RegisterBlock
        self._block = block = kind(configuration, family=family)
        self._slots = {slot: _SlotResource() for slot in range(configuration.microcode.slots)}
        members = {"bus": In(wishbone.SIGNATURE), **block_members(configuration)}
        del members["port"]
        super().__init__(members)

        mapped = block.primary if isinstance(block, Lockstep) else block
        memory_map = MemoryMap(addr_width=registers.ADDRESS_BITS, data_width=8)
        for entry, hardware in mapped.control.registers.items():
            name = (entry.name.lower(),)
            memory_map.add_resource(hardware, name=name, addr=entry.address, size=WORD_BYTES)
        size = WORD_BYTES << mapped.core.window_signature.word_index_bits
        for slot, resource in self._slots.items():
            name, address = ("window", slot_name(slot).lower()), registers.slot_address(slot)
            memory_map.add_resource(
                resource, name=name, addr=address, size=min(size, registers.slot_bytes(slot))
            )
        self.bus.memory_map = memory_map

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules += self._slots.values()
        m.submodules.adapter = adapter = wishbone.WishboneAdapter()
        m.submodules.block = block = self._block
        wiring.connect(m, wiring.flipped(self.bus), adapter.bus)
        wiring.connect(m, adapter.port, block.port)
        if "entropy" in self.signature.members:
            wiring.connect(m, wiring.flipped(self.entropy), block.entropy)
        m.d.comb += self.irq.eq(block.irq)
        return m
