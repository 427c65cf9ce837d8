"""The bench that the proofs about the core's control share, with its lemmas about issuing."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Signal, Value
from amaranth.lib.memory import Memory

from ecc_core.gateware.field_unit.unit import FieldUnit
from ecc_core.gateware.sequencer import Sequencer
from ecc_core.isa.encoding import (
    INSTRUCTION,
    PRODUCT_REGISTERS,
    SUMS,
    Constant,
    Index,
    Op,
    Step,
    decode,
)
from ecc_core.isa.pipeline import ADDER_CYCLES, STALL_CYCLES
from fpmm import Inverter
from fpmm.cells.ram import Ram
from fpmm.radix2.unit import Radix2Unit

from ..harness.bench import Bench, all_of, at_most_one
from ..harness.design import Design

# What matters to control in each instruction. These work on integers and on signals alike.
_KINDS: dict[Op, Callable[[Any], tuple[Any, ...]]] = {
    Op.SEEK: lambda i: (i["immediate"],),
    Op.SIZE: lambda i: (i["immediate"],),
    Op.BIT: lambda i: (i["a"] // PRODUCT_REGISTERS,),
    Op.MOVE: lambda i: (i["a"] // PRODUCT_REGISTERS, i["index_d"]),
    Op.MULTIPLY: lambda i: (i["d"] // PRODUCT_REGISTERS,),
}


def fetch_stages(bench: Bench, sequencer: Sequencer) -> dict[str, Value]:
    """Returns the sequencer's stages in order. Adds the lemma that it is in one while busy."""
    probes = sequencer.probes
    stages = {
        "asleep": ~probes.awake,
        **{f"start_{n}": stage for n, stage in enumerate(probes.starting, start=1)},
        **{f"restart_{n}": stage for n, stage in enumerate(probes.restarting, start=1)},
        "load": probes.load & ~sequencer.issue,
        **{f"load_{n}": stage for n, stage in enumerate(probes.decoding, start=1)},
    }
    everywhere = (*stages.values(), sequencer.fetched, sequencer.issue)
    bench.lemma("one_stage", at_most_one(*everywhere), sequencer.busy == Cat(everywhere).any())
    bench.lemma("issue_loads_the_next", probes.load, when=sequencer.issue)
    return stages


class Issuing:
    """A bench for the core's control, under any series of the kinds of instruction in its ROM.

    The ROM, the RAMs, the multipliers, the inverter, the field unit and the pool are cut away.

    Attributes
    ----------
    current : INSTRUCTION
        The last instruction to issue.
    since : Value
        The cycles since `current` issued, from 0. It stops at its largest value.
    stages : dict
        From `fetch_stages`.
    """

    def __init__(self, design: Design, *, depth: int, reach: int) -> None:
        self.core = core = design.core
        self.machine = design.configuration.machine
        self.microcode = design.configuration.microcode
        execution, sequencer = core.execution, core.sequencer
        units = design.parts.within(core, Ram, Memory, Inverter, Radix2Unit, FieldUnit)
        away = [*units, *execution.multipliers]
        self.bench = bench = design.bench(core, away, depth=depth, reach=reach)
        self.instruction, self.issue = sequencer.instruction, sequencer.issue
        self.words = core.bit_index.words
        self.longest_seek = 1 << len(core.bit_index.position)
        self.since = bench.cycles_of(~self.issue, "since", self.longest_seek + 1)
        self.current: Any = Signal(INSTRUCTION, name="last_issued")
        with bench.m.If(self.issue):
            bench.m.d.sync += self.current.eq(self.instruction)
        self.stages = fetch_stages(bench, sequencer)
        kinds = "Each instruction is of a kind that the ROM holds."
        bench.assume(kinds, self._like_the_roms(), when=self.issue)
        self._stream()

    @property
    def banks(self) -> range:
        """The numbers of the multipliers' banks."""
        return range(1, self.machine.multipliers + 1)

    def is_any(self, *ops: Op) -> Value:
        """Whether the last instruction to issue was one of `ops`."""
        return self.current.op.as_value().matches(*ops)

    def _like_the_roms(self) -> Value:
        def kind(op: Op, i: Any) -> tuple[Any, ...]:
            more = _KINDS[op](i) if op in _KINDS else ()
            plain = i["step"] == Step.NONE, i["index"] == Index.NONE
            return i["op"], i["constant"] == Constant.INVERSE, *plain, *more

        kinds = dict.fromkeys(kind(i["op"], i) for i in map(decode, self.microcode.words))
        pairs = (zip(kind(each[0], self.instruction), each, strict=True) for each in kinds)
        return Cat(all_of(*(ours == theirs for ours, theirs in each)) for each in pairs).any()

    def _stream(self) -> None:
        """Claims that an instruction which streams its registers reads all of their words."""
        bench, since, words = self.bench, self.since, self.words
        execution, interlock = self.core.execution.probes, self.core.interlock.probes
        self.streaming = self.is_any(*self.machine.streaming, *SUMS, Op.MODULUS) & (since < words)
        bench.lemma("reads_while_it_streams", execution.reading == self.streaming)
        bench.lemma("reads_in_order", execution.word == since, when=self.streaming)
        bench.claim("no_issue_cuts_a_stream", since == words - 1, when=self.streaming & self.issue)
        early = STALL_CYCLES + 2
        for name, timer, ops, cycles in (
            ("reading", interlock.reading, (*self.machine.streaming, *SUMS), words),
            ("adding", interlock.adding, (Op.MODULUS, *SUMS), words + ADDER_CYCLES + STALL_CYCLES),
        ):
            left = timer.left + since == cycles
            running = timer.running == (since == 0) | (since + early <= cycles)
            bench.lemma(f"{name}_is_timed", left, running, when=self.streaming & self.is_any(*ops))
        preparing = self.streaming & self.is_any(Op.MODULUS)
        bench.lemma("modulus_holds_up_the_next", interlock.preparing, when=preparing)
