"""The operand window: the RAM through which the host and a core exchange numbers."""

from collections.abc import Iterable

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ecc_core import Slot
from ecc_core.config.outline import Outline
from ecc_core.window import Window, WindowSignature
from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import Taps, register
from fpmm.hdl.secrecy import Secrecy, declare_ram

from .. import registers
from ..registers import WORD_BYTES
from .port import WORD_ADDRESS_BITS, WORD_BITS

BUS_SIDE = wiring.Signature(
    {
        **dict.fromkeys(("accepted", "write"), Out(1)),
        "address": Out(WORD_ADDRESS_BITS),
        "lanes": Out(WORD_BYTES),
        "write_data": Out(WORD_BITS),
        "allowed": In(1),
        "read_data": In(WORD_BITS),
    }
)


class BusSide(wiring.PureInterface):
    """The members of `BUS_SIDE`, for type checkers."""

    accepted: Signal
    write: Signal
    address: Signal
    lanes: Signal
    write_data: Signal
    allowed: Signal
    read_data: Signal


class OperandWindow(wiring.Component):
    """The RAM of operand slots, with one port for the bus and one for a core.

    The bus cannot read the secret slots of `outline`, nor write its result slots. A bus access
    has this timing::

        cycle   0                                  1                       3
                accepted, write, address, lanes    write_data, allowed     read_data

    Members
    -------
    bus : In(BUS_SIDE)
        Accesses to any word address of the register map. `allowed` says that the address is in
        the window and the access is carried out. `read_data` is zero unless a read was allowed.
    core : In(WindowSignature)
        The core's reads and writes. The core may write only while `lent`.
    locked : In
        Refuses the bus access that is accepted in this cycle. It must be high in the cycle before
        each cycle in which the core reads a secret.
    lent : In
        The RAM takes its addresses and data from `core`.
    """

    bus: BusSide
    core: Window
    locked: Signal
    lent: Signal

    def __init__(self, signature: WindowSignature, outline: Outline, *, ram: type[Ram]) -> None:
        self._index_bits = signature.word_index_bits
        self._outline = outline
        self.ram = declare_ram(
            ram(width=WORD_BITS, depth=signature.depth, lanes=WORD_BYTES), Secrecy.ERASED
        )
        super().__init__(
            {"bus": In(BUS_SIDE), "core": In(signature), "locked": In(1), "lent": In(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self.ram
        bus, core, outline = self.bus, self.core, self._outline

        def allow(name: str, wanted: Value, *, but: frozenset[int]) -> Taps:
            in_slot = self._is_in(slot for slot in range(outline.slots) if slot not in but)
            return Taps(m, bus.accepted & wanted & in_slot & ~self.locked, name, reset=True)

        reads = allow("read_slot", ~bus.write, but=outline.secret_slots)
        writes = allow("write_slot", bus.write, but=outline.result_slots)
        address = self._ram_address(register(m, bus.address, "address"))
        lanes = register(m, bus.lanes, "lanes")
        m.d.comb += [
            bus.allowed.eq(reads[1] | writes[1]),
            ram.read_address.eq(Mux(self.lent, core.read_address, address)),
            ram.write_address.eq(Mux(self.lent, core.write_address, address)),
            ram.write_data.eq(Mux(self.lent, core.write_data, bus.write_data)),
            ram.write_enable.eq(Mux(writes[1], lanes, core.write_enable.replicate(WORD_BYTES))),
            core.read_data.eq(ram.read_data),
            # The RAM's output also shows the core's reads, which the bus must never see.
            bus.read_data.eq(Mux(reads[3], ram.read_data, 0)),
        ]
        return m

    def _is_in(self, slots: Iterable[int]) -> Value:
        """Whether the bus's address names a word of one of the operand `slots`."""

        def pattern(slot: int) -> str:
            word = registers.slot_address(slot) // WORD_BYTES
            free = min(self._index_bits, _stride_bits(slot))
            return f"{word >> free:0{WORD_ADDRESS_BITS - free}b}" + "-" * free

        return self.bus.address.matches(*map(pattern, slots))

    def _ram_address(self, address: Value) -> Value:
        """Converts a word address of the register map to an address in the RAM."""
        named, index_bits = len(Slot), self._index_bits

        def in_group(first_slot: int) -> Value:
            index, slot = address[: _stride_bits(first_slot)], address[_stride_bits(first_slot) :]
            return index[:index_bits] | (slot[: exact_log2(named)] | first_slot) << index_bits

        if self._outline.slots > named:  # users' extra slots have a region of their own
            return Mux(address[-1], in_group(0), in_group(named))
        return in_group(0)


def _stride_bits(slot: int) -> int:
    """The bits of a word address that count within an operand slot."""
    return exact_log2(registers.slot_bytes(slot) // WORD_BYTES)
