"""The registers: a bank for each unit that writes, and two ports that read them all."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from fpmm.cells.ram import Ram
from fpmm.pipeline import Taps, one_of, register
from fpmm.secrecy import Secrecy, declare_ram

from ..isa import ADDER_REGISTERS, PRODUCT_REGISTERS, Microcode


def in_bank(number: Value, bank: int) -> Value:
    """Whether a register is in `bank`: 0 for the adder's, and then one for each multiplier."""
    if bank == 0:
        return ~number[ceil_log2(ADDER_REGISTERS)]
    return number[ceil_log2(PRODUCT_REGISTERS) :] == ADDER_REGISTERS // PRODUCT_REGISTERS + bank - 1


class RegisterFile(wiring.Component):
    """`operands[n]` is the word that `reads[n]` named three cycles ago, or 0 if not enabled.

    Each read port has its own copy of every bank. Registers lie a power of two apart, unless
    they are `packed`, which puts an adder before each RAM.
    """

    reads: list[data.View]
    operands: list[Signal]
    writes: list[data.View]

    def __init__(
        self,
        *,
        word_bits: int,
        max_words: int,
        multipliers: int,
        microcode: Microcode,
        ram: type[Ram],
        packed: bool,
    ) -> None:
        self._stride = max_words if packed else 1 << ceil_log2(max_words)
        self._ram = ram
        self.sizes = [microcode.adder_registers] + [microcode.product_registers] * multipliers
        place = {"enable": 1, "register": 8, "word": range(max_words)}
        write = data.StructLayout({**place, "data": word_bits})
        super().__init__(
            {
                "reads": In(data.StructLayout(place)).array(2),
                "operands": Out(word_bits).array(2),
                "writes": In(write).array(len(self.sizes)),
            }
        )

    def _address(self, number: Value, word: Value) -> Value:
        if self._stride == 1 << len(word):
            return Cat(word, number)
        shifts = (shift for shift in range(len(word)) if self._stride >> shift & 1)
        return sum((number << shift for shift in shifts), word)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, read, operand in zip("ab", self.reads, self.operands, strict=True):
            choices = []
            for bank, (size, write) in enumerate(zip(self.sizes, self.writes, strict=True)):
                ram = declare_ram(
                    self._ram(width=len(operand), depth=size * self._stride), Secrecy.ERASED
                )
                m.submodules[f"bank{bank}_{name}"] = ram
                number = slice(ceil_log2(size))
                m.d.comb += [
                    ram.write_enable.eq(write.enable),
                    ram.write_address.eq(self._address(write.register[number], write.word)),
                    ram.write_data.eq(write.data),
                    ram.read_address.eq(self._address(read.register[number], read.word)),
                ]
                chosen = read.enable & in_bank(read.register, bank)
                choices.append((Taps(m, chosen, f"from{bank}_{name}")[2], ram.read_data))
            m.d.comb += operand.eq(register(m, one_of(choices), f"operand_{name}"))
        return m
