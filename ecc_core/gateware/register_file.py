"""The registers: a bank for each unit that writes, and two ports that read them all."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import Taps, one_of, register
from fpmm.hdl.secrecy import Secrecy, declare_ram

from ..isa.encoding import ADDER_REGISTERS, PAGE_REGISTERS, PRODUCT_REGISTERS
from ..isa.machine import Bank, Microcode
from ..isa.pipeline import RAM_CYCLES


def in_bank(number: Value, bank: int) -> Value:
    """Whether a register is in `bank`: 0 for the adder's, and then one for each multiplier."""
    if bank == 0:
        return ~number[ceil_log2(ADDER_REGISTERS)]
    return number[ceil_log2(PRODUCT_REGISTERS) :] == ADDER_REGISTERS // PRODUCT_REGISTERS + bank - 1


class RegisterFile(wiring.Component):
    """The registers' RAMs. Each of the two read ports has its own copy of every bank.

    Registers lie a power of two apart, unless they are `packed`, which puts an adder before each
    RAM. Where a core has two widths, a bank's first registers are wide, and the others lie closer
    together in the RAM's upper part. The pages share the adder's write port, and only the
    first read port sees them. If the upper half of the pages fits in the words that the lower half
    leaves unused, it lies there, with its words in the reverse order.

    Members
    -------
    reads : In, two of them
        A register, a word of it, and an enable.
    operands : Out, two of them
        The word that the port named three cycles ago, or 0 if it was not enabled.
    writes : In, one for each bank
        A register, a word of it, an enable, and the data to write.
    read_page, write_page : In
        A page, and an enable: the first read, or the adder's write, is of a register in that page.
        The enable in `reads[0]`, or in `writes[0]`, is then low.
    """

    reads: list[data.View]
    operands: list[Signal]
    writes: list[data.View]
    read_page: data.View
    write_page: data.View

    def __init__(
        self,
        *,
        word_bits: int,
        max_words: int,
        narrow_words: int,
        multipliers: int,
        microcode: Microcode,
        ram: type[Ram],
        packed: bool,
        pages: int,
        upper_page_words: int | None,
    ) -> None:
        self.max_words = max_words
        self._narrow_bits = ceil_log2(narrow_words)
        self._two_widths = self._narrow_bits < ceil_log2(max_words)
        self._stride = max_words if packed and not self._two_widths else 1 << ceil_log2(max_words)
        self._ram = ram
        self.pages = pages
        room = (1 << self._narrow_bits) - narrow_words
        self._folded = pages.bit_count() == 1 and 0 < (upper_page_words or 0) <= room
        self._banks = [microcode.sums] + [microcode.products] * multipliers
        self.sizes = [bank.registers for bank in self._banks]
        place = {"enable": 1, "register": 8, "word": range(max_words)}
        write = data.StructLayout({**place, "data": word_bits})
        page = data.StructLayout({"enable": 1, "number": range(pages)})
        super().__init__(
            {
                "reads": In(data.StructLayout(place)).array(2),
                "operands": Out(word_bits).array(2),
                "writes": In(write).array(len(self.sizes)),
                **dict.fromkeys(("read_page", "write_page"), In(page)),
            }
        )

    def _layout(self, bank: Bank, place: data.View) -> tuple[Value, int]:
        """Returns the address of a register's word in the RAM of `bank`, and the RAM's depth."""
        number, word = place.register[: ceil_log2(bank.registers)], place.word
        wide_bits = ceil_log2(bank.wide)
        if self._two_widths and wide_bits < len(number):
            wide, narrow = Cat(word, number[:wide_bits]), Cat(word[: self._narrow_bits], number)
            above = 1 << max(len(wide), len(narrow))
            address = Mux(number[wide_bits:].any(), above | narrow, wide)
            return address, above + (bank.registers << self._narrow_bits)
        depth = bank.registers * self._stride
        if self._stride == 1 << len(word):
            return Cat(word, number), depth
        shifts = (shift for shift in range(len(word)) if self._stride >> shift & 1)
        return Value.cast(sum((number << shift for shift in shifts), word)), depth

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, read, operand in zip("ab", self.reads, self.operands, strict=True):
            choices = []
            for bank, (size, write) in enumerate(zip(self._banks, self.writes, strict=True)):
                written, depth = self._layout(size, write)
                ram = declare_ram(self._ram(width=len(operand), depth=depth), Secrecy.ERASED)
                m.submodules[f"bank{bank}_{name}"] = ram
                m.d.comb += [
                    ram.write_enable.eq(write.enable),
                    ram.write_address.eq(written),
                    ram.write_data.eq(write.data),
                    ram.read_address.eq(self._layout(size, read)[0]),
                ]
                chosen = read.enable & in_bank(read.register, bank)
                choices.append((Taps(m, chosen, f"from{bank}_{name}")[RAM_CYCLES], ram.read_data))
            if self.pages and name == "a":
                choices.append(self._read_pages(m, read))
            m.d.comb += operand.eq(register(m, one_of(choices), f"operand_{name}"))
        return m

    def _read_pages(self, m: Module, read: data.View) -> tuple[Value, Value]:
        """Adds the pages' RAM. Returns whether `read` chose a page, and the word read."""
        write, number_bits = self.writes[0], ceil_log2(PAGE_REGISTERS)

        def address(place: data.View, page: data.View) -> Value:
            word, number = place.word[: self._narrow_bits], page.number
            if self._folded:
                word, number = word ^ number[-1].replicate(len(word)), number[:-1]
            return Cat(word, place.register[:number_bits], number)

        depth = (self.pages >> self._folded) * PAGE_REGISTERS << self._narrow_bits
        m.submodules.pages = ram = declare_ram(
            self._ram(width=len(write.data), depth=depth), Secrecy.ERASED
        )
        m.d.comb += [
            ram.write_enable.eq(self.write_page.enable),
            ram.write_address.eq(address(write, self.write_page)),
            ram.write_data.eq(write.data),
            ram.read_address.eq(address(read, self.read_page)),
        ]
        return Taps(m, self.read_page.enable, "from_pages")[RAM_CYCLES], ram.read_data
