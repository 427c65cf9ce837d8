"""The coprocessor: its units, and the few flags that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells import PORTABLE, Family
from fpmm.hdl.pipeline import Taps, register

from ..abi import WINDOW_WORD_BITS
from ..config.configuration import Configuration, for_cell
from ..isa.encoding import (
    BIT_INDEX_TESTS,
    DATA_TESTS,
    FLAG_TESTS,
    FLAGS,
    POOL_SLOT,
    RECODER_TESTS,
    RECODERS,
    TARGET_BITS,
    Index,
    Op,
    Step,
    Target,
    Test,
)
from ..isa.pipeline import OPERAND_CYCLES, PICK_CYCLES
from ..window import Window, WindowSignature
from .bit_index import BitIndex
from .decode import Decoder
from .execution import Execution
from .field_unit.unit import FieldUnit
from .interlock import Interlock
from .inversion import Inversion
from .pool import Pool
from .recoder import SlidingWindow
from .register_file import RegisterFile
from .sequencer import Sequencer
from .transfer import Transfer
from .word_transfer import WordTransfer


@dataclass(frozen=True)
class Probes:
    """The signals inside `Core` that the proofs read."""

    entry: Signal


class Core(wiring.Component):
    """The coprocessor. It runs one command at a time, and has the operand window while `busy`.

    Every stall depends on the instruction and the size alone, never on a register's contents.

    Members
    -------
    start : In
        Starts `command`. It is ignored while `busy`.
    command : In
        The command's code, valid with `start`.
    size : In
        The operand size in bits. It must hold from a cycle before `start` until `done`.
    abort : In
        Stops the command, and erases the core.
    busy : Out
        A command is running, or the erasure that follows a reset.
    done : Out
        This is the last busy cycle.
    outcome : Out
        How the command ended.
    window : Out(WindowSignature)
        The operand window's RAM.
    entropy : In(stream)
        Random words. The stream is never ready if the microcode uses no entropy.
    needs_entropy : Out
        The entropy pool has room.
    issue : Out
        An instruction starts.
    """

    start: Signal
    abort: Signal
    command: Signal
    size: Signal
    busy: Signal
    done: Signal
    outcome: Signal
    window: Window
    entropy: stream.Interface
    needs_entropy: Signal
    issue: Signal

    # Set by `elaborate`.
    sequencer: Sequencer
    execution: Execution
    bit_index: BitIndex
    transfer: Transfer | WordTransfer
    field_unit: FieldUnit | None
    interlock: Interlock
    decoder: Decoder
    probes: Probes

    def __init__(self, configuration: Configuration, *, family: Family = PORTABLE) -> None:
        self._configuration = configuration = for_cell(configuration, family.mac)
        self._family = family
        self.window_signature = WindowSignature(
            max_bits=configuration.max_bits, slots=configuration.microcode.slots
        )
        super().__init__(
            {
                **dict.fromkeys(("start", "abort"), In(1)),
                **dict.fromkeys(("command", "size"), In(32)),
                **dict.fromkeys(("busy", "done", "needs_entropy", "issue"), Out(1)),
                "outcome": Out(8),
                "window": Out(self.window_signature),
                "entropy": In(stream.Signature(WINDOW_WORD_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        configuration, family = self._configuration, self._family
        machine, microcode = configuration.machine, configuration.microcode
        units = [configuration.make_multiplier(family.mac) for _ in range(machine.multipliers)]
        max_words = units[0].max_words if units else machine.words(machine.max_bits)
        registers = RegisterFile(
            word_bits=machine.word_bits,
            max_words=max_words,
            narrow_words=machine.words(machine.narrow_bits)
            if machine.has_two_widths
            else max_words,
            multipliers=machine.multipliers,
            microcode=microcode,
            ram=family.ram,
            packed=configuration.compact,
            pages=0 if machine.field else machine.pages,
            upper_page_words=machine.upper_page_bits and machine.words(machine.upper_page_bits),
        )
        m.submodules.sequencer = self.sequencer = sequencer = Sequencer(
            microcode=microcode, ram=family.ram
        )
        inversion = None
        if microcode.uses(Op.INVERT) or microcode.uses(Op.START_PRODUCT):
            inversion = Inversion(machine, lut_ram=family.mac.has_lut_ram)
        m.submodules.execution = self.execution = execution = Execution(
            machine=machine,
            multipliers=units,
            inversion=inversion,
            registers=registers,
            bias_ram=family.ram if configuration.compact or machine.has_two_widths else None,
        )
        m.submodules.bit_index = self.bit_index = bit_index = BitIndex(
            machine=machine, microcode=microcode, max_words=max_words
        )
        m.submodules.transfer = self.transfer = transfer = self._make_transfer(bit_index)
        m.submodules.interlock = self.interlock = interlock = Interlock(
            machine=machine, max_words=max_words
        )
        wiring.connect(m, wiring.flipped(self.window), transfer.window)
        for unit in (execution, bit_index, transfer, interlock):
            m.d.comb += [unit.instruction.eq(sequencer.instruction), unit.issue.eq(sequencer.issue)]

        if inversion is not None:
            m.d.comb += [
                inversion.top_bit.eq(bit_index.top_bit),
                interlock.inverting.eq(inversion.busy),
            ]
        self.decoder = decoder = Decoder(m, sequencer.instruction, sequencer.issue)
        issued = decoder.issued
        storing = transfer.storing if isinstance(transfer, Transfer) else 0
        m.d.comb += [
            sequencer.start.eq(self.start),
            sequencer.abort.eq(self.abort),
            self.issue.eq(sequencer.issue),
            sequencer.command.eq(self.command),
            self.busy.eq(sequencer.busy),
            self.done.eq(sequencer.done),
            self.outcome.eq(sequencer.outcome),
            bit_index.requested_size.eq(self.size),
            execution.holds.eq(sequencer.holds),
            execution.words.eq(bit_index.words),
            execution.probe.eq(issued(Op.BIT) | storing),
            execution.probe_word.eq(bit_index.probed_word),
            execution.load.eq(transfer.write),
            execution.load_word.eq(transfer.write_word),
            execution.load_data.eq(transfer.write_data),
            transfer.operand.eq(execution.operand),
        ]

        i = sequencer.instruction
        digit, entry = Signal(machine.window_bits), Signal(machine.window_bits - 1)
        flags, overflow = Signal(microcode.flags), Signal()
        bits = Taps(m, issued(Op.BIT), "bit", reset=True)
        with m.If(bits[OPERAND_CYCLES + PICK_CYCLES]):
            m.d.sync += digit.eq(Cat(transfer.bit, digit))
        with m.If(sequencer.issue & (i.step == Step.ENTRY)):
            m.d.sync += entry.eq(entry + 1)
        with m.If(issued(Op.SEEK)):
            m.d.sync += [digit.eq(1), entry.eq(0)]
        if microcode.uses(Op.SEEK, Target.WORDS):
            with m.If(issued(Op.SEEK, when=i.immediate[:TARGET_BITS] == Target.WORDS.value)):
                m.d.sync += entry.eq(bit_index.words)
        with m.If(issued(Op.FLAG)):
            mask = i.immediate[:FLAGS]
            m.d.sync += flags.eq(Mux(i.immediate[FLAGS], flags | mask, flags & ~mask))
        with m.If(transfer.excess):
            m.d.sync += overflow.eq(1)
        with m.If(issued(Op.SIZE, Op.LOAD)):
            m.d.sync += overflow.eq(decoder.is_any(Op.SIZE) & ~bit_index.size_fits)

        at_start = register(m, bit_index.position == 0, "at_start")
        shifts = [bits[n] for n in range(OPERAND_CYCLES + PICK_CYCLES - 1)]
        dues = self._recode(m, digit, at_start, shifts) if microcode.uses(Op.DIGIT) else {}
        offsets = {
            Index.NONE: 0,
            Index.DIGIT: Mux(digit[-1], digit[:-1], ~digit[:-1]),
            Index.ENTRY: entry,
            Index.REVERSED_ENTRY: ~entry,
        }
        self.field_unit = self._add_field_unit(m, offsets) if microcode.kernels else None
        tests = {
            Test.ALWAYS: Const(1),
            Test.NEGATIVE: execution.negative,
            Test.ZERO: execution.zero,
            Test.BIT: digit[0],
            Test.DIGIT_POSITIVE: digit[-1],
            Test.AT_START: at_start,
            Test.AT_WORD_START: register(m, bit_index.bit == 0, "at_word_start"),
            Test.PAST_SIZE: ~bit_index.inside,
            Test.ENTRY_ZERO: entry == 0,
            Test.ENTROPY: self._pool(m, decoder, sequencer, transfer, bit_index.top_bit),
            Test.WIDE: bit_index.wide,
            Test.SWAPPED: bit_index.swapped,
            **dict(zip(FLAG_TESTS, flags, strict=False)),
            Test.OVERFLOW: overflow,
            **dues,
        }
        m.d.sync += execution.offset.eq(
            Array(offsets[index] for index in Index)[i.index.as_value()]
        )
        data_test, public_test = Signal(), Signal()  # apart, for the audit

        def any_of(kinds: Iterable[Test]) -> Value:
            return Cat(decoder.flag(i.test == t, f"tests_{t.name}") & tests[t] for t in kinds).any()

        # A test that the previous instruction can only change in its first cycle is made early.
        late = (*DATA_TESTS, *RECODER_TESTS, *BIT_INDEX_TESTS)
        early = {t.value: tests[t] for t in tests if t not in late}
        by_code = Cat(early.get(code, Const(0)) for code in range(max(early) + 1))
        settled = register(m, by_code.bit_select(i.test.as_value(), 1), "settled_test")
        m.d.comb += [
            data_test.eq(any_of((*DATA_TESTS, *dues))),
            public_test.eq(any_of(BIT_INDEX_TESTS) | settled),
        ]
        m.d.comb += sequencer.condition.eq((data_test | public_test) ^ i.invert)

        # The digit changes in the cycle after a BIT's last stage.
        shifting = register(m, Cat(shifts).any(), "shifting")
        m.d.comb += [
            interlock.words.eq(bit_index.words),
            interlock.awaited.eq(execution.awaited),
            interlock.full.eq(execution.full),
            interlock.idle.eq(execution.idle),
            interlock.prepared.eq(execution.prepared),
            interlock.shifting.eq(shifting),
            interlock.seeking.eq(bit_index.seeking | transfer.busy),
            sequencer.stall.eq(interlock.stalls.any()),
        ]
        # Nothing reads this but waveforms and the benchmark, so synthesis drops it.
        register(m, Mux(sequencer.fetched, interlock.stalls, 0), "stalled_for")
        self.probes = Probes(entry)
        return m

    def _make_transfer(self, bit_index: BitIndex) -> Transfer | WordTransfer:
        machine, microcode = self._configuration.machine, self._configuration.microcode
        if machine.field:
            return WordTransfer(
                bit_index=bit_index,
                window=self.window_signature,
                constants=microcode.constants,
                ram=self._family.ram,
            )
        return Transfer(
            bit_index=bit_index,
            window=self.window_signature,
            word_bits=machine.word_bits,
            extends=microcode.uses(Op.EXTEND),
        )

    def _add_field_unit(self, m: Module, offsets: Mapping[Index, Value | int]) -> FieldUnit:
        configuration, execution, transfer = self._configuration, self.execution, self.transfer
        assert isinstance(transfer, WordTransfer)
        unit = FieldUnit(configuration.machine, configuration.microcode.kernels, self._family)
        m.submodules.field_unit = unit
        m.d.comb += [
            unit.instruction.eq(self.sequencer.instruction),
            unit.issue.eq(self.sequencer.issue),
            unit.choices.holds.eq(self.sequencer.holds),
            unit.choices.digit.eq(offsets[Index.DIGIT]),
            unit.choices.entry.eq(offsets[Index.ENTRY]),
            unit.choices.last_entry.eq(offsets[Index.REVERSED_ENTRY]),
            unit.choices.page.eq(execution.page),
            unit.importing.eq(execution.importing),
            unit.operand.eq(execution.operand),
            transfer.exporting.eq(unit.exporting),
            transfer.exported.eq(unit.exported),
            self.interlock.field_occupied.eq(unit.occupied),
            self.interlock.field_active.eq(unit.active),
        ]
        return unit

    def _recode(
        self, m: Module, digit: Signal, at_start: Value, shifts: list[Value]
    ) -> dict[Test, Value]:
        """Adds the recoders, and returns their tests. Their bits add a last stage to `shifts`."""
        issued, i, dues = self.decoder.issued, self.sequencer.instruction, {}
        for recoder, test in RECODERS.items():
            name, is_ours = f"{recoder.name.lower()}_recoder", i.recoder == recoder
            m.submodules[name] = window = SlidingWindow(window_bits=len(digit))
            stages = Taps(m, issued(Op.BIT, when=is_ours), f"{name}_bit", reset=True)
            m.d.comb += [
                window.clear.eq(issued(Op.SEEK)),
                window.shift.eq(stages[OPERAND_CYCLES + PICK_CYCLES]),
                window.bit.eq(self.transfer.bit),
                window.take.eq(issued(Op.DIGIT, when=is_ours)),
            ]
            with m.If(window.take):
                m.d.sync += digit.eq(window.digit)
            shifts.append(stages[OPERAND_CYCLES + PICK_CYCLES - 1])
            dues[test] = window.due
        return dues | {Test.PAUSE: Cat(*dues.values(), at_start).any()}

    def _pool(
        self,
        m: Module,
        decoder: Decoder,
        sequencer: Sequencer,
        transfer: Transfer | WordTransfer,
        top_bit: Value,
    ) -> Value:
        """Maps the entropy pool at operand slots from POOL_SLOT up. Returns its `enough` flag."""
        if not self._configuration.microcode.uses_entropy:
            return Const(0)
        m.submodules.pool = pool = Pool(max_bits=self._configuration.max_bits, ram=self._family.ram)
        wiring.connect(m, wiring.flipped(self.entropy), pool.i)
        in_pool, reading = (sequencer.instruction.immediate & POOL_SLOT).any(), Signal()
        with m.If(decoder.issued(Op.LOAD)):
            m.d.sync += reading.eq(in_pool)
        m.d.comb += [
            pool.spend.eq(decoder.issued(Op.CLEAR, when=in_pool)),
            transfer.issue.eq(sequencer.issue & ~pool.spend),
            pool.top_bit.eq(top_bit),
            pool.read_address.eq(transfer.window.read_address),
            transfer.window.read_data.eq(Mux(reading, pool.read_data, self.window.read_data)),
            self.needs_entropy.eq(~pool.full),
        ]
        return pool.enough
