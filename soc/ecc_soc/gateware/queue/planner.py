"""The planner, which knows each command's slots, and which cores hold which curve."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ecc_core import Command, Definition, Outcome
from ecc_core.abi.jobs import JOB_COMMANDS, SHARED_COMMANDS, operand_slots, result_slots
from ecc_core.programs.curve25519.parameters import BITS_25519
from fpmm.hdl.pipeline import register
from fpmm.support.words import count_words, mask

from ..port import WORD_BITS
from .jobs import HEADER
from .shape import QueueShape

PLANNING_CYCLES = 5
"""From a change of the planner's inputs until its outputs have followed."""


class Planner(wiring.Component):
    """Finds the cores and the operand slots for a job, or for a command of the register COMMAND.

    Members
    -------
    job : In(HEADER)
        The job, or the command with its curve's name.
    is_command : In
        `job` is a command, whose `words` and `count` mean nothing.
    size : In
        SIZE, or zero if that is too large for every core.
    conclude : In
        A pulse when a command has ended, which records what it has loaded and unloaded.
    succeeded : In
        That command's outcome is SUCCESS.
    cores : Out
        A bit for each core that can do the work. None is set if there is a `refusal`.
    is_shared : Out
        The command is for all of those cores, and not for one.
    refusal : Out(8)
        Why no core can do the work, or NONE.
    operands, outputs : Out
        A bit for each slot that the command reads, and for each that it writes.
    length : Out
        The words of the numbers in the job's result.
    """

    job: Any
    is_command: Signal
    size: Signal
    conclude: Signal
    succeeded: Signal
    cores: Signal
    is_shared: Signal
    refusal: Signal
    operands: Signal
    outputs: Signal
    length: Signal

    def __init__(self, shape: QueueShape) -> None:
        self._shape = shape
        super().__init__(
            {
                **dict.fromkeys(("is_command", "conclude", "succeeded"), In(1)),
                **{"job": In(HEADER), "size": In(range(shape.outline.max_bits + 1))},
                **{"cores": Out(shape.count), "is_shared": Out(1), "refusal": Out(8)},
                **dict.fromkeys(("operands", "outputs"), Out(shape.outline.slots)),
                "length": Out(range(shape.result_words)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        job, is_command, row = self.job, self.is_command, self._look_up(m)
        words = register(m, job.words, "words", width=self._shape.most_words.bit_length())
        is_sized = register(m, (job.words != 0) & (job.words <= self._shape.most_words), "is_sized")
        count = register(m, job.count, "count")
        expected = register(m, _times(words, row.operand_count), "expected")
        is_known = register(m, row.takers.any() & (is_command | row.is_job), "is_known")
        is_whole = register(m, is_command | is_sized & (count == expected), "is_whole")
        holders = register(m, row.takers & self._holders(m, row), "holders")
        refusal = Mux(
            is_whole, Mux(holders.any(), Outcome.NONE, Outcome.NO_CURVE), Outcome.BAD_SIZE
        )
        m.d.sync += [
            self.refusal.eq(Mux(is_known, refusal, Outcome.UNKNOWN_COMMAND)),
            self.cores.eq(Mux(is_known & is_whole, holders, 0)),
            self.length.eq(Mux(is_sized, _times(words, row.output_count), 0)),
        ]
        m.d.comb += [self.operands.eq(row.operands), self.outputs.eq(row.outputs)]
        m.d.comb += self.is_shared.eq(row.is_shared)
        return m

    def _look_up(self, m: Module) -> Any:
        """Returns the facts about the command, two cycles late. An unknown one's are all zero."""
        rows = {code: self._facts(record) for code, record in self._shape.definitions.items()}
        widths = {
            name: max(row[name] for row in rows.values()).bit_length()
            for name in rows[Command.WIPE]
        }
        row: Any = Signal(
            data.StructLayout({n: max(1, w) for n, w in widths.items()}), reset_less=True
        )
        m.d.sync += row.eq(0)
        with m.Switch(register(m, self.job.command, "command")):
            for code, facts in rows.items():
                with m.Case(code):
                    m.d.sync += row.eq(row.shape().const(facts))
        return row

    def _facts(self, record: Definition) -> dict[str, int]:
        code, cores = record.code, enumerate(self._shape.cores)
        operands, outputs, is_job = (
            operand_slots(record),
            result_slots(record),
            code in JOB_COMMANDS,
        )
        return {
            "takers": mask(index for index, core in cores if code in core.definitions),
            "operands": mask(operands),
            "outputs": mask(outputs),
            "operand_count": len(operands) * is_job,
            "output_count": len(outputs) * is_job,
            "is_job": is_job,
            "is_shared": code in SHARED_COMMANDS,
            "takes_size": record.takes_size,
            "loads_curve": code == Command.LOAD_CURVE,
            "loads_25519": code == Command.LOAD_25519,
            "needs_curve": record.needs == Command.LOAD_CURVE and not record.takes_size,
            "needs_25519": record.needs == Command.LOAD_25519 and not record.takes_size,
        }

    def _holders(self, m: Module, row: Any) -> Value:
        """Returns the cores that hold the curve which the command needs, or take what it loads.

        A core that is built for a curve holds it until a load of its own. The others all hold the
        last that was loaded, if they took it. A load that no core takes goes to all, to be refused.
        """
        shape, job, size = self._shape, self.job, self.size
        has_curve, has_25519 = Signal(shape.count), Signal(shape.count)
        last_name, last_words = Signal(WORD_BITS), Signal.like(job.words)
        everyone, named, taking = Const(-1, shape.count), [], []

        def has_words(words: Value | int) -> Value:
            return self.is_command | (job.words == words)

        for index, core in enumerate(shape.cores):
            if (name := shape.fixed_curves.get(index)) is None:
                named.append((job.curve == last_name) & has_words(last_words))
                taking.append(size.any() & (size <= core.curve_limit))
            else:
                named.append((job.curve == name) & has_words(count_words(core.max_bits, WORD_BITS)))
                taking.append((job.curve == name) & (size == core.max_bits))
        takers = register(m, register(m, Cat(taking), "taking") & row.takers, "takers")
        fits_25519 = register(m, has_words(BITS_25519 // WORD_BITS), "fits_25519")

        loaded = Mux(self.succeeded, self.cores, 0)
        stays = (row.loads_curve | row.loads_25519) & shape.outline.keeps_both_curves
        with m.If(self.conclude & row.takes_size & ~stays):
            m.d.sync += [has_curve.eq(0), has_25519.eq(0)]
        with m.If(self.conclude & row.loads_25519):
            m.d.sync += has_25519.eq(loaded)
        with m.If(self.conclude & row.loads_curve):
            m.d.sync += [
                has_curve.eq(has_curve & mask(shape.fixed_curves) & ~self.cores | loaded),
                last_name.eq(job.curve),
                last_words.eq(size + WORD_BITS - 1 >> exact_log2(WORD_BITS)),
            ]
        holders = Mux(row.loads_curve & takers.any(), takers, everyone)
        holders = Mux(row.needs_25519, Mux(fits_25519, has_25519, 0), holders)
        return Mux(row.needs_curve, has_curve & register(m, Cat(named), "named"), holders)


def _times(value: Value, factor: Value) -> Value:
    """Returns a product by a factor of a few bits, as sums, which take no DSP block."""
    return sum((Mux(factor[bit], value << bit, 0) for bit in range(len(factor))), Const(0))
