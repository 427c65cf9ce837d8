"""The inverter as the core uses it: started by one instruction, and emptied by another."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm import Inverter
from fpmm.hdl.pipeline import Taps, distributed_ram, register
from fpmm.hdl.secrecy import Secrecy
from fpmm.radix2.unit import Radix2Unit

from ..isa.machine import Machine
from ..isa.pipeline import OPERAND_CYCLES


class Inversion(wiring.Component):
    """An `Inverter`, and a RAM that holds its result until a sum takes it.

    A core for one curve has a `Radix2Unit` instead, which also makes Montgomery products.

    Members
    -------
    words, top_bit : In
        The words in a register, and the operand size less one.
    issue : In
        An INVERT or a START_PRODUCT starts.
    valid : In
        `x` and `p` hold a word of the INVERT's operands.
    x, p : In
        A word of the number to invert, and the same word of the modulus.
    multiply : In
        With `valid`: the operands are a START_PRODUCT's factors.
    modulus, place : In
        `x` holds a word of a new modulus; and the index of the word in `x`.
    take : In
        Reads a word of the result, and leaves 0 in its place. Only while not `busy`.
    word : In
        The index of the word that `take` reads.
    inverse : Out
        The word that `take` reads, in the same cycle, or 0 without `take`.
    busy : Out
        The inverter is working, or erasing itself.
    """

    words: Signal
    top_bit: Signal
    issue: Signal
    valid: Signal
    x: Signal
    p: Signal
    multiply: Signal
    modulus: Signal
    place: Signal
    take: Signal
    word: Signal
    inverse: Signal
    busy: Signal

    # Set by `elaborate`.
    inverter: Inverter | Radix2Unit

    def __init__(self, machine: Machine, *, lut_ram: bool) -> None:
        self._lut_ram, self._multiplies = lut_ram, machine.field is not None
        self._bits = machine.narrow_bits
        self._words = machine.words(self._bits)
        super().__init__(
            {
                "words": In(range(self._words + 1)),
                "top_bit": In(range(self._bits)),
                **dict.fromkeys(("issue", "valid", "take", "multiply", "modulus"), In(1)),
                **dict.fromkeys(("x", "p"), In(machine.word_bits)),
                **dict.fromkeys(("word", "place"), In(range(self._words))),
                "inverse": Out(machine.word_bits),
                "busy": Out(1, init=1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        unit = self._radix2(m) if self._multiplies else self._inverter(m)
        m.submodules.inverter = self.inverter = unit
        result, written = unit.result, Signal.like(self.word, name="written")
        m.d.sync += written.eq(Mux(result.valid, written + 1, 0))
        held = distributed_ram(
            m,
            "held",
            write=result.valid | self.take,
            address=Mux(self.take, self.word, written),
            data=Mux(self.take, 0, result.payload.word),
            read=self.word,
            insist=self._lut_ram,
            secrecy=Secrecy.ERASED,
        )
        m.d.comb += self.inverse.eq(Mux(self.take, held, 0))
        issued = Taps(m, self.issue, "issued", reset=True)
        starting = Cat(issued[cycles] for cycles in range(OPERAND_CYCLES)).any()
        offered = self.valid | unit.operands.valid
        m.d.sync += self.busy.eq(starting | offered | ~unit.operands.ready | result.valid)
        return m

    def _inverter(self, m: Module) -> Inverter:
        unit = Inverter(
            word_bits=len(self.x), max_words=self._words, max_bits=self._bits, lut_ram=self._lut_ram
        )
        m.d.comb += [
            unit.words.eq(register(m, self.words, "unit_words")),
            unit.bits.eq(register(m, self.top_bit + 1, "unit_bits")),
            unit.operands.valid.eq(self.valid),
            unit.operands.payload.x.eq(self.x),
            unit.operands.payload.p.eq(self.p),
        ]
        return unit

    def _radix2(self, m: Module) -> Radix2Unit:
        """Returns the unit. A product's modulus comes from a RAM that MODULUS writes."""
        unit = Radix2Unit(words=self._words, max_bits=self._bits)
        modulus = distributed_ram(
            m,
            "p",
            write=self.modulus,
            address=self.place,
            data=self.x,
            read=self.place,
            insist=self._lut_ram,
            secrecy=Secrecy.ERASED,
        )
        given: dict[str, Value] = {"x": self.x, "y": self.p, "multiply": self.multiply}
        given["p"] = Mux(self.multiply, modulus, self.p)
        m.d.comb += [unit.operands.payload[k].eq(register(m, v, k)) for k, v in given.items()]
        m.d.comb += unit.operands.valid.eq(Taps(m, self.valid, "valid", reset=True)[1])
        return unit
