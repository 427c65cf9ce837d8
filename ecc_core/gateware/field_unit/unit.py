"""The field unit: registers of signed limbs, their adder, and the multiplier for the prime."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells import Family
from fpmm.hdl.pipeline import Taps, register
from fpmm.hdl.secrecy import Secrecy, declare_ram
from fpmm.multipliers.solinas.array import GAP, START_LEAD, LimbArray
from fpmm.multipliers.solinas.network import Network, Term
from fpmm.multipliers.solinas.sums import CONTROL_LEAD, CONTROLS, add_sums
from fpmm.support.words import count_words

from ...abi import WINDOW_WORD_BITS
from ...isa.encoding import INSTRUCTION, Op
from ...isa.kernels import FIELD_REGISTERS, forwarding, product_hop
from ...isa.machine import Machine
from ...isa.pipeline import OPERAND_CYCLES
from ..decode import Decoder
from .exchange import limbs_per_word, to_words
from .fetch import CHOICES, KernelFetch


@dataclass(frozen=True)
class Probes:
    """The signals inside `FieldUnit` that the proofs read."""

    left: Signal
    multiplying: Signal
    importing: Signal


class FieldUnit(wiring.Component):
    """Runs RUN, IMPORT and EXPORT. A whole number moves in each cycle.

    With S for the plan's `sum_cycles` and P for its `product_cycles`::

        cycle   0              S      S + 1            S + P + 1
                a word reads   sum    sum is written   product is written

    Members
    -------
    instruction : In
        The next instruction to issue.
    issue : In
        `instruction` starts in this cycle.
    choices : In
        What a RUN takes from the core.
    importing, operand : In
        A word of an IMPORT's operand.
    exporting, exported : Out
        A word of an EXPORT's result, which is zero at other times.
    occupied : Out
        A RUN must wait.
    active : Out
        An IMPORT, an EXPORT or the command's end must wait.
    """

    instruction: data.View
    issue: Signal
    choices: data.View
    importing: Signal
    operand: Signal
    exporting: Signal
    exported: Signal
    occupied: Signal
    active: Signal

    # Set by `elaborate`.
    probes: Probes

    def __init__(self, machine: Machine, kernels: tuple[int, ...], family: Family) -> None:
        assert machine.field is not None
        self._plan, self._family = machine.field, family
        self._words = machine.words(machine.max_bits)
        self.fetch = KernelFetch(kernels, ram=family.ram, lut_ram=family.mac.has_lut_ram)
        super().__init__(
            {
                "instruction": In(INSTRUCTION),
                **dict.fromkeys(("issue", "importing"), In(1)),
                "choices": In(CHOICES),
                "operand": In(WINDOW_WORD_BITS),
                "exported": Out(WINDOW_WORD_BITS),
                **dict.fromkeys(("exporting", "occupied", "active"), Out(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, radix, cells = self._plan, self._plan.radix, self._family.mac.limbs
        m.submodules.fetch = fetch = self.fetch
        decoder, action = Decoder(m, self.instruction, self.issue), fetch.action
        imports = Taps(m, decoder.issued(Op.IMPORT), "imports", reset=True)
        m.d.comb += [
            fetch.run.eq(decoder.issued(Op.RUN)),
            fetch.address.eq(self.instruction.immediate),
            fetch.choices.eq(self.choices),
        ]
        group = limbs_per_word(radix)
        lanes = count_words(radix.limbs, group)
        file = self._family.ram(
            width=lanes * group * radix.limb_bits, depth=FIELD_REGISTERS, lanes=lanes
        )
        m.submodules.file = declare_ram(file, Secrecy.ERASED)

        m.submodules.arithmetic = arithmetic = Module()
        network, controls = Network(arithmetic, radix, cells, dense=plan.dense), Signal(CONTROLS)
        m.d.comb += [file.read_address.eq(action.source), controls.eq(action.controls)]
        with m.If(imports[1]):  # the sum becomes zero, so that an imported word can be ORed to it
            m.d.comb += controls.first.eq(1)
        read = [Signal(signed(radix.limb_bits), name=f"read{n}") for n in range(radix.limbs)]
        m.d.comb += Cat(read).eq(file.read_data)
        total = add_sums(network, controls, read)
        starts = Taps(m, action.multiply, "starts", reset=True)
        array = LimbArray(network, starts[plan.sum_cycles - START_LEAD], total, rows=plan.rows)

        done = plan.sum_cycles + plan.product_cycles
        of_product = self._product_target(m, starts)
        if forwarding(plan):
            self._forward(m, network, array.product, read, starts, of_product)
        gated = Mux(self.importing, self.operand, 0)
        imported = Taps(m, gated, "imported")[plan.sum_cycles + 1 - OPERAND_CYCLES]
        for place, (summed, product) in enumerate(zip(total, array.product, strict=True)):
            is_product = cells.replica(m, "is_product", starts[done - 1])
            result = Mux(is_product, product.value, summed.value)
            limb = Signal(radix.limb_bits, name=f"result{place}", reset_less=True)
            m.d.sync += limb.eq(result | imported.word_select(place % group, radix.spacing))
            m.d.comb += file.write_data.word_select(place, radix.limb_bits).eq(limb)
        writes = Taps(m, action.write, "writes", reset=True)[plan.sum_cycles]
        enables = (writes | starts[done] | imports[plan.sum_cycles + 1 + n] for n in range(lanes))
        m.d.comb += [
            file.write_enable.eq(register(m, Cat(enables), "enables")),
            file.write_address.eq(self._target(m, starts[done], of_product, writes, imports[0])),
        ]

        limbs = [limb.value for limb in total]
        exporting, exported = to_words(m, radix, limbs, decoder.issued(Op.EXPORT), self._words)
        m.d.comb += [self.exporting.eq(exporting), self.exported.eq(exported)]
        self._report(m, imports[0], imports[plan.sum_cycles + lanes - 1])
        return m

    def _product_target(self, m: Module, starts: Taps) -> Value:
        """Returns a product's register, from before it could be forwarded until it is written."""
        plan, target = self._plan, self.fetch.action.target
        last = plan.sum_cycles + plan.product_cycles - CONTROL_LEAD - 1
        for cycle in (*range(0, last, max(plan.interval, GAP + 1)), last):
            held = Signal.like(target, name="product_target", reset_less=True)
            with m.If(starts[cycle]):  # each holds it until the next product may start
                m.d.sync += held.eq(target)
            target = held
        return target

    def _forward(
        self,
        m: Module,
        network: Network,
        product: list[Term],
        read: list[Signal],
        starts: Taps,
        target: Value,
    ) -> None:
        """Gives `read` the newest product in place of its register, until that has been written."""
        plan, cells = self._plan, network.cells
        done = plan.sum_cycles + plan.product_cycles
        early = Cat(starts[done - CONTROL_LEAD - 1 + n] for n in range(forwarding(plan))).any()
        wanted = register(m, early, "forwardable") & (self.fetch.action.source == target)
        wanted = register(m, wanted, "wanted")
        for limb, term in zip(read, product, strict=True):
            network.hold(term, cells.replica(m, "finishes", starts[done - 2]))
            with m.If(cells.replica(m, "forwards", wanted)):
                m.d.comb += limb.eq(term.value)

    def _target(
        self, m: Module, is_product: Value, of_product: Value, writes: Value, imports: Value
    ) -> Value:
        """Returns the register to write, a cycle after a result is ready."""
        plan, targets = self._plan, Taps(m, self.fetch.action.target, "target")
        of_import = Signal.like(targets[0], name="import_target", reset_less=True)
        with m.If(imports):
            m.d.sync += of_import.eq(self.instruction.immediate)
        other = Mux(writes, targets[plan.sum_cycles], of_import)
        return register(m, Mux(is_product, of_product, other), "written")

    def _report(self, m: Module, import_begins: Value, import_ends: Value) -> None:
        """Drives `occupied` and `active`. Each may fall as early as the next issue is late."""
        plan, fetch = self._plan, self.fetch
        left, multiplying, importing = Signal(range(product_hop(plan))), Signal(), Signal()
        m.d.sync += [left.eq(left - multiplying), multiplying.eq(multiplying & (left != 1))]
        with m.If(fetch.action.multiply):
            m.d.sync += [left.eq(product_hop(plan) - 1), multiplying.eq(1)]
        m.d.sync += importing.eq(import_begins | (importing & ~import_ends))
        given = Taps(m, fetch.giving, "given", reset=True)
        summing = Cat(given[cycle] for cycle in range(1, plan.sum_cycles - 2)).any()
        started = fetch.run | import_begins
        m.d.sync += self.active.eq(started | fetch.pending | summing | multiplying | importing)
        m.d.comb += [fetch.in_flight.eq(self.active), self.occupied.eq(fetch.fetching | importing)]
        self.probes = Probes(left, multiplying, importing)
