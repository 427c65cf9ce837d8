"""Streams registers through the adder and the multipliers."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from fpmm import Multiplier
from fpmm.adder.linear import LinearUnit
from fpmm.cells.ram import Ram
from fpmm.hdl.pipeline import Taps, distributed_ram, is_among, register
from fpmm.hdl.secrecy import Secrecy, declare_ram

from ..isa.encoding import BIAS_SHIFT, FROM_BASE, INSTRUCTION, PAIRED, SUMS, TO_BASE, Constant, Op
from ..isa.machine import Machine
from ..isa.pipeline import ADDER_CYCLES, RAM_CYCLES, READ_CYCLES
from .decode import Decoder
from .inversion import Inversion
from .register_file import RegisterFile, in_bank
from .scoreboard import Scoreboard


@dataclass(frozen=True)
class Probes:
    """The signals inside `Execution` that the proofs read."""

    current: data.View
    word: Signal
    reading: Signal


class Execution(wiring.Component):
    """The datapath: the register file, the adder, the multipliers and any inverter.

    An instruction holds both read ports for `words` cycles::

        cycle   0       1             4            6
                issue   read word 0   word 0 in    a sum's word 0 is written

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        `instruction` starts in this cycle.
    holds : In
        The instruction's test holds.
    offset : In
        The table entry that the instruction's indexed register refers to.
    words : In
        The words in a register, at the current size.
    probe : In
        Makes the first port read `probe_word`, for BIT and STORE.
    probe_word : In
        The index of the word to probe.
    operand : Out
        The word that the first read port has read.
    importing : Out
        `operand` is a word of an IMPORT's register.
    page : Out
        The page register.
    load : In
        Writes a word of the destination of the last LOAD or EXTEND.
    load_word : In
        The index of the word that `load` writes.
    load_data : In
        The word that `load` writes.
    negative : Out
        The last COMPARE's top bit.
    zero : Out
        The last COMPARE gave zero.
    awaited : Out
        An operand of the instruction is still being computed.
    full : Out
        The instruction's multiplier has no room.
    idle : Out
        No product is under way.
    prepared : Out
        The multipliers are ready with their modulus.
    """

    instruction: data.View
    issue: Signal
    holds: Signal
    offset: Signal
    words: Signal
    probe: Signal
    probe_word: Signal
    operand: Signal
    importing: Signal
    page: Signal
    load: Signal
    load_word: Signal
    load_data: Signal
    negative: Signal
    zero: Signal
    awaited: Signal
    full: Signal
    idle: Signal
    prepared: Signal

    # Set by `elaborate`.
    scoreboards: list[Scoreboard]
    probes: Probes

    def __init__(
        self,
        *,
        machine: Machine,
        multipliers: list[Multiplier],
        inversion: Inversion | None,
        registers: RegisterFile,
        bias_ram: type[Ram] | None,
    ) -> None:
        self.inversion = inversion
        self._bias_ram = bias_ram
        self.multipliers = multipliers
        self.registers = registers
        self._machine = machine
        max_words = registers.max_words
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                **dict.fromkeys(("issue", "holds", "probe", "load"), In(1)),
                "offset": In(4),
                "words": In(range(max_words + 1)),
                **dict.fromkeys(("probe_word", "load_word"), In(range(max_words))),
                "load_data": In(machine.word_bits),
                "operand": Out(machine.word_bits),
                "page": Out(range(machine.pages)),
                **dict.fromkeys(("negative", "zero", "awaited", "full"), Out(1)),
                **dict.fromkeys(("idle", "prepared", "importing"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.registers = registers = self.registers
        i = self.instruction
        decoder = Decoder(m, i, self.issue)
        # `current` is the instruction whose words are being read, with its choices resolved.
        current = Signal(INSTRUCTION, reset_less=True)
        word = Signal.like(self.probe_word, name="word")
        reading = Signal()
        last = word == register(m, self.words - 1, "last_word", width=len(word))
        m.d.sync += word.eq(word + 1)
        with m.If(last):
            m.d.sync += reading.eq(0)
        with m.If(self.issue):
            m.d.sync += [
                current.eq(i),
                current.a.eq(i.a | Mux(i.index_d, 0, self.offset)),
                current.d.eq(i.d | Mux(i.index_d, self.offset, 0)),
                word.eq(0),
                reading.eq(decoder.is_any(*self._machine.streaming, Op.MODULUS, *SUMS)),
            ]
            with m.If(decoder.is_any(Op.SELECT)):
                m.d.sync += [current.scale.eq(self.holds), current.use_b.eq(~self.holds)]
            with m.If(decoder.is_any(Op.MOVE)):
                m.d.sync += current.scale.eq(1)
            with m.If(decoder.is_any(*PAIRED)):
                m.d.sync += current.use_b.eq(1)
        with m.If(self.probe):
            m.d.sync += word.eq(self.probe_word)
        if self._machine.pages:
            self._turn_pages(m, decoder)
        in_banks = ~self._reach_pages(m, current) if registers.pages else 1
        for read, number, enable in zip(
            registers.reads, (current.a, current.b), (in_banks, current.use_b), strict=True
        ):
            m.d.comb += [read.register.eq(number), read.word.eq(word), read.enable.eq(enable)]
        m.d.comb += self.operand.eq(registers.operands[0])

        def arriving(*ops: Op, name: str, when: Value | int = 1) -> Value:
            wanted = reading & is_among(current.op.as_value(), (op.value for op in ops)) & when
            return Taps(m, wanted, name, reset=True)[READ_CYCLES]

        modulus = arriving(Op.MODULUS, name="modulus")
        words = Taps(m, word, "word")
        inverse: Value | int = 0
        starters = (Op.INVERT, Op.START_PRODUCT) if self._machine.field else (Op.INVERT,)
        if self._machine.field:
            m.d.comb += self.importing.eq(arriving(Op.IMPORT, name="imported"))
        if (inversion := self.inversion) is not None:
            m.submodules.inversion = inversion
            takes = Taps(m, reading & (current.constant == Constant.INVERSE), "takes", reset=True)
            m.d.comb += [
                inversion.words.eq(self.words),
                inversion.issue.eq(decoder.issued(*starters)),
                inversion.valid.eq(arriving(*starters, name="to_inverter")),
                inversion.multiply.eq(Taps(m, current.op != Op.INVERT, "multiply")[READ_CYCLES]),
                inversion.modulus.eq(modulus),
                inversion.place.eq(words[READ_CYCLES]),
                inversion.x.eq(registers.operands[0]),
                inversion.p.eq(registers.operands[1]),
                inversion.take.eq(takes[READ_CYCLES - 2]),
                inversion.word.eq(words[READ_CYCLES - 2]),
            ]
            inverse = register(m, inversion.inverse, "inverse")
        self._add(m, current, words, last, arriving(*SUMS, name="sum"), modulus, inverse)
        self.scoreboards = boards = []
        for bank, unit in enumerate(self.multipliers, start=1):
            operands = arriving(Op.MULTIPLY, name=f"to{bank}", when=in_bank(current.d, bank))
            boards.append(self._multiply(m, bank, unit, operands, modulus))
            m.d.comb += boards[-1].issue.eq(decoder.issued(Op.MULTIPLY, when=in_bank(i.d, bank)))
        full = Cat(
            board.full & decoder.is_any(Op.MULTIPLY, when=in_bank(i.d, bank))
            for bank, board in enumerate(boards, start=1)
        )
        m.d.comb += self.awaited.eq(Cat(board.awaited for board in boards).any())
        m.d.sync += [
            self.full.eq(full.any()),
            self.idle.eq(Cat(board.idle for board in boards).all()),
            self.prepared.eq(Cat(unit.operands.ready for unit in self.multipliers).all()),
        ]
        self.probes = Probes(current, word, reading)
        return m

    def _turn_pages(self, m: Module, decoder: Decoder) -> None:
        """Adds the page register and its base."""
        i, page, base = self.instruction, self.page, Signal.like(self.page, name="base")
        origin = register(m, Mux(i.immediate & FROM_BASE, base, 0), "origin")
        number = register(m, i.immediate[: len(page)] + origin, "next_page", width=len(page))
        with m.If(decoder.issued(Op.PAGE)):
            m.d.sync += page.eq(number)
        with m.If(decoder.issued(Op.PAGE, when=(i.immediate & TO_BASE).any())):
            m.d.sync += base.eq(number)

    def _reach_pages(self, m: Module, current: data.View) -> Value:
        """Turns the register file to the page. Returns whether operand a is in the page."""
        page, read, write = self.page, self.registers.read_page, self.registers.write_page
        m.d.comb += [
            read.enable.eq(current.paged & ~current.index_d),
            read.number.eq(page),
            write.number.eq(Taps(m, page, "page")[ADDER_CYCLES - 1]),
        ]
        return read.enable

    def _add(
        self,
        m: Module,
        current: data.View,
        word: Taps,
        last: Value,
        valid: Value,
        modulus: Value,
        inverse: Value | int,
    ) -> None:
        a, b = self.registers.operands
        m.submodules.adder = adder = LinearUnit(word_bits=len(a))
        now, done = READ_CYCLES, ADDER_CYCLES - 1
        first = Taps(m, word[0] == 0, "first")

        def later(value: Value, name: str, cycles: int = now) -> Value:
            return Taps(m, value, name)[cycles]

        bias = self._bias(m, word, first[now], modulus)
        biased = later(current.constant == Constant.BIAS, "biased", now - 1)
        one = later(current.constant == Constant.ONE, "one", now - 1) & first[now - 1]
        # A LOAD or an EXTEND stays current while it runs, and is a sum of its word and nothing.
        loading = Taps(m, self.load, "loading", reset=True)[1]
        constant = Mux(biased, bias, 0) | one | inverse | Mux(self.load, self.load_data, 0)
        place = register(m, Mux(self.load, self.load_word, word[now - 1]), "place")
        request = adder.i.payload
        m.d.comb += [
            adder.i.valid.eq(valid | loading),
            request.a.eq(a),
            request.b.eq(b),
            request.c.eq(register(m, constant, "constant")),
            request.first.eq(first[now]),
            request.last.eq(later(last, "last")),
        ]
        for name in ("scale", "subtract_a", "subtract_b"):
            m.d.comb += request[name].eq(later(current[name], name))

        write = self.registers.writes[0]
        d, writes = Taps(m, current.d, "d"), Taps(m, adder.i.valid, "writes", reset=True)
        paged = later(current.paged & current.index_d, "paged", done - 1)
        own = ~paged if self.registers.pages else 1
        for enable, wanted in ((write.enable, own), (self.registers.write_page.enable, ~own & 1)):
            early = Signal(name="writes_next")
            m.d.sync += early.eq(writes[adder.latency - 1] & wanted)
            m.d.comb += enable.eq(early)
        m.d.comb += [
            write.register.eq(d[done]),
            write.word.eq(Taps(m, place, "place")[adder.latency]),
            write.data.eq(adder.o.payload.word),
        ]
        comparing = later(current.op == Op.COMPARE, "comparing", done)
        compared = Taps(m, adder.o.valid & comparing, "compared", reset=True)
        with m.If(compared[0]):
            m.d.sync += self.negative.eq(adder.negative)
        with m.If(compared[1]):  # this is still in time for the next instruction's test
            m.d.sync += self.zero.eq(adder.zero)

    def _bias(self, m: Module, word: Taps, first: Value, write: Value) -> Value:
        """Adds the RAM of the bias, a shifted copy of the modulus that MODULUS writes.

        Returns each word of the bias, a cycle before the same word of operand a arrives.
        """
        p, now = self.registers.operands[0], READ_CYCLES
        below = Mux(first, 0, register(m, p[-BIAS_SHIFT:], "below"))
        shifted = Cat(below, p[:-BIAS_SHIFT])
        if self._bias_ram is None:
            return distributed_ram(
                m,
                "bias",
                write=write,
                address=word[now],
                data=shifted,
                read=word[now - 1],
                secrecy=Secrecy.ERASED,
            )
        m.submodules.bias = ram = declare_ram(
            self._bias_ram(width=len(p), depth=1 << len(word[0])), Secrecy.ERASED
        )
        m.d.comb += [
            ram.write_enable.eq(write),
            ram.write_address.eq(word[now]),
            ram.write_data.eq(shifted),
            ram.read_address.eq(word[now - 1 - RAM_CYCLES]),
        ]
        return ram.read_data

    def _multiply(
        self, m: Module, bank: int, unit: Multiplier, operands: Value, modulus: Value
    ) -> Scoreboard:
        i, product = self.instruction, unit.product
        a, b = self.registers.operands
        board = Scoreboard(capacity=unit.capacity, registers=self.registers.sizes[bank])
        m.submodules[f"multiplier{bank}"] = unit
        m.submodules[f"scoreboard{bank}"] = board
        write = self.registers.writes[bank]
        with m.If(product.valid):
            m.d.sync += write.word.eq(Mux(product.payload.last, 0, write.word + 1))
        m.d.comb += [
            unit.words.eq(self.words),
            unit.modulus.valid.eq(modulus),
            unit.modulus.payload.word.eq(a),
            unit.operands.valid.eq(operands),
            unit.operands.payload.a.eq(a),
            unit.operands.payload.b.eq(b),
            board.d.eq(i.d),
            board.a.eq(i.a),
            board.b.eq(i.b),
            board.reads_a.eq(in_bank(i.a, bank)),
            board.reads_b.eq(in_bank(i.b, bank)),
            board.valid.eq(product.valid),
            board.first.eq(product.payload.first),
            board.last.eq(product.payload.last),
            write.enable.eq(product.valid),
            write.register.eq(board.destination),
            write.data.eq(product.payload.word),
        ]
        return board
