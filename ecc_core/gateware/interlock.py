"""The interlock, which holds an instruction back until what it needs is ready."""

from dataclasses import dataclass

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from fpmm.hdl.pipeline import register

from ..isa.encoding import INSTRUCTION, RECODER_TESTS, SUMS, Constant, Index, Op, Test
from ..isa.machine import Machine
from ..isa.pipeline import ADDER_CYCLES, STALL_CYCLES
from .decode import Decoder

STALLS = {
    "ports": "the instruction before is still reading the registers",
    "operand": "an operand is still in a multiplier",
    "multiplier": "the multiplier has no room",
    "unit": "a transfer, a seek, a new modulus, an inversion or a kernel is under way",
    "flags": "a condition, the digit or an earlier result is not yet known",
}


@dataclass(frozen=True)
class Timer:
    """A count of the cycles `left`, and a flag that holds up later instructions meanwhile."""

    running: Signal
    left: Signal


@dataclass(frozen=True)
class Probes:
    """The signals inside `Interlock` that the proofs read."""

    reading: Timer
    writing: Timer
    adding: Timer
    preparing: Signal


class Interlock(wiring.Component):
    """Decides whether the next instruction may issue.

    It looks at no data, so stalls cannot reveal a key.

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        `instruction` starts in this cycle.
    words : In
        The words in a register, at the current size.
    awaited : In
        An operand is still being computed.
    full : In
        The instruction's multiplier has no room.
    idle : In
        No product is under way.
    prepared : In
        The multipliers are ready with their modulus.
    shifting : In
        A bit is on its way into the digit.
    seeking : In
        A seek or a transfer is under way.
    inverting : In
        The inverter is busy.
    field_occupied, field_active : In
        The field unit's `occupied` and `active`, on a core that has one.
    stalls : Out
        A bit for each reason in `STALLS`.
    """

    instruction: data.View
    issue: Signal
    words: Signal
    awaited: Signal
    full: Signal
    idle: Signal
    prepared: Signal
    shifting: Signal
    seeking: Signal
    inverting: Signal
    field_occupied: Signal
    field_active: Signal
    stalls: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(self, *, machine: Machine, max_words: int) -> None:
        self._machine = machine
        flags = ("issue", "awaited", "full", "idle", "prepared", "shifting", "seeking")
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                "words": In(range(max_words + 1)),
                **dict.fromkeys(flags, In(1)),
                **dict.fromkeys(("inverting", "field_occupied", "field_active"), In(1)),
                "stalls": Out(len(STALLS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        i = self.instruction
        decoder = Decoder(m, i, self.issue)

        def timer(name: str, ops: tuple[Op, ...], cycles: Value) -> Timer:
            """Returns a timer that keeps the next issue at least `cycles` after one of `ops`."""
            left = Signal(len(cycles), name=f"{name}_left")
            running = Signal(name=name)
            cycles = register(m, cycles, f"{name}_cycles")
            early = STALL_CYCLES + 2  # `running` starts a cycle late, and is a register
            m.d.sync += [left.eq(left - 1), running.eq(running & (left > early))]
            with m.If(decoder.issued(*ops)):
                m.d.sync += [left.eq(cycles), running.eq(1)]
            return Timer(running, left)

        # A sum is readable by the next instruction that streams, and whole when `adding` ends.
        reading = timer("reading", (*self._machine.streaming, *SUMS), self.words)
        writing = timer("writing", SUMS, Const(ADDER_CYCLES))
        adding = timer("adding", (Op.MODULUS, *SUMS), self.words + ADDER_CYCLES + STALL_CYCLES)
        preparing = Signal()
        with m.If(~adding.running & self.prepared):
            m.d.sync += preparing.eq(0)
        with m.If(decoder.issued(Op.MODULUS)):
            m.d.sync += preparing.eq(1)

        is_any, tests = decoder.has_op, decoder.has_test
        quiet = is_any(Op.END, Op.MODULUS, Op.SIZE)
        has_field = self._machine.field is not None
        after_sums = is_any(Op.BIT, Op.LOAD, Op.EXTEND, *[Op.EXPORT] * has_field)
        needs_sums = decoder.flag(
            tests(Test.NEGATIVE, Test.ZERO) | quiet | after_sums, "needs_sums"
        )
        needs_digit = decoder.flag(
            tests(Test.BIT, Test.DIGIT_POSITIVE, *RECODER_TESTS)
            | (i.index == Index.DIGIT)
            | is_any(Op.SEEK, Op.DIGIT, *[Op.RUN] * has_field),
            "needs_digit",
        )
        flags = (adding.running & needs_sums) | (self.shifting & needs_digit)
        flags |= ~self.idle & decoder.flag(quiet, "needs_products")
        needs_inverter = is_any(Op.INVERT, Op.SIZE, *[Op.START_PRODUCT] * has_field)
        needs_inverter |= i.constant == Constant.INVERSE
        other_unit = self.inverting & decoder.flag(needs_inverter, "needs_inverter")
        if has_field:
            other_unit |= self.field_occupied & decoder.is_any(Op.RUN)
            other_unit |= self.field_active & decoder.is_any(Op.IMPORT, Op.EXPORT, Op.END)
        stalls = {
            "ports": register(m, reading.running | writing.running, "ports"),
            "operand": self.awaited,
            "multiplier": self.full,
            "unit": register(m, self.seeking | preparing | other_unit, "unit"),
            "flags": register(m, flags, "flags"),
        }
        m.d.comb += self.stalls.eq(Cat(stalls[name] for name in STALLS))
        self.probes = Probes(reading, writing, adding, preparing)
        return m
