"""Drives the datapath of signed limbs as a core does, and compares it with Python's integers."""

import random
from itertools import product

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells.limbs import LimbCells
from fpmm.multipliers.solinas.array import GAP, START_LEAD, LimbArray
from fpmm.multipliers.solinas.network import Network, shape_of
from fpmm.multipliers.solinas.plan import plan
from fpmm.multipliers.solinas.sums import CONTROL_LEAD, CONTROLS, WEIGHT, add_sums
from fpmm.support.words import join, split

P224 = 2**224 - 2**96 + 1
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
P384 = 2**384 - 2**128 - 2**96 + 2**32 - 1
P521 = 2**521 - 1
SM2 = 2**256 - 2**224 - 2**96 + 2**64 - 1
SECP256K1 = 2**256 - 2**32 - 977
CURVE25519 = 2**255 - 19
LARGE = {
    "P-256": P256,
    "2^255-19": CURVE25519,
    "secp256k1": SECP256K1,
    "P-384": P384,
    "SM2": SM2,
    "P-521": P521,
    "P-224": P224,
}
SMALL = {
    "127": 127,
    "2^16-15": 2**16 - 15,
    "2^31-1": 2**31 - 1,
    "2^48-59": 2**48 - 59,
    "2^80-2^16-1": 2**80 - 2**16 - 1,
}
"""Odd moduli with limbs of 4, 8 and 16 bits. The last has a tap that is subtracted."""


class Datapath(wiring.Component):
    """The adder and the array. With `direct`, the array takes `operand` in place of the sum."""

    def __init__(self, prime, rows=1, cells=LimbCells, dense=False):
        self.plan = plan(prime, rows, dense)
        radix, self._m = self.plan.radix, Module()
        number = radix.limbs * radix.limb_bits
        inputs = {"controls": 4, "limbs": number, "operand": number, "direct": 1, "start": 1}
        ports = {name: In(width) for name, width in inputs.items()}
        super().__init__(ports | {"total": Out(number), "product": Out(number)})

        def limbs(port):
            return [port.word_select(n, radix.limb_bits).as_signed() for n in range(radix.limbs)]

        m, network = self._m, Network(self._m, radix, cells, dense=dense)
        total, operand = add_sums(network, CONTROLS(self.controls), limbs(self.limbs)), []
        for term, given in zip(total, limbs(self.operand), strict=True):
            chosen = Signal(shape_of(*term.span))
            m.d.comb += chosen.eq(Mux(self.direct, given, term.value))
            operand.append(term._replace(value=chosen))
        array = LimbArray(network, self.start, operand, rows=rows)
        for port, terms in ((self.total, total), (self.product, array.product)):
            for limb, term in zip(limbs(port), terms, strict=True):
                m.d.comb += limb.eq(term.value)
        self.sum_spans, self.product_spans = ([t.span for t in ts] for ts in (total, array.product))

    def elaborate(self, platform):
        return self._m


def extremes(spans):
    """Each limb at its least, at its greatest, alternating both ways, and at zero."""
    ends = [(0, 0), (1, 1), (0, 1), (1, 0)]
    return [[span[end[n % 2]] for n, span in enumerate(spans)] for end in ends] + [[0] * len(spans)]


def _drawn(spans, rng):
    if rng.random() < 0.5:
        return [rng.choice(span) for span in spans]
    return [rng.randint(*span) for span in spans]


def _sums(spans, rng, count):
    """Sums as lists of (factor, limbs): of full weight with every sign, and then at random."""
    for limbs in extremes(spans)[:4]:
        for signs in product((2, -2), repeat=WEIGHT // 2):
            yield [(sign, limbs) for sign in signs]
        yield from ([(sign, limbs)] * WEIGHT for sign in (1, -1))
    least, greatest = extremes(spans)[:2]
    for sign in (2, -2):  # each term pulls the same way
        yield [(sign, greatest), (-sign, least)] * (WEIGHT // 4)
    for _ in range(count):
        yield [(rng.randint(-2, 2), _drawn(spans, rng)) for _ in range(rng.randint(1, WEIGHT // 2))]


def check_sums_and_products(design, simulation, count=100):
    """A term in every cycle, and at the full rate a product of whichever sums are at hand."""
    rng, spans = random.Random(1), [design.plan.radix.span] * design.plan.radix.limbs
    inputs, sums = {}, []
    terms = [(n == 0, *term) for each in _sums(spans, rng, count) for n, term in enumerate(each)]
    for cycle, (first, factor, limbs) in enumerate(terms):
        negate = factor < 0 if factor else rng.random() < 0.5
        fields = {"use": factor != 0, "double": abs(factor) != 1, "negate": negate, "first": first}
        inputs[cycle, "controls"] = CONTROLS.const(fields).as_bits()
        inputs[cycle + CONTROL_LEAD, "limbs"] = _packed(design, limbs)
        sums.append(factor * design.plan.radix.join(limbs) + (0 if first else sums[-1]))
    operands = dict(enumerate(sums, design.plan.sum_cycles))
    wanted = {(cycle, "total"): value for cycle, value in operands.items()}
    _run(design, simulation, inputs | {(0, "direct"): 0}, wanted, operands)


def check_products_at_the_bounds(design, simulation, count=50):
    """The array alone, at the full rate, on limbs at the ends of the range that it is built for."""
    rng, spans, interval = random.Random(2), design.sum_spans, design.plan.interval
    pairs = [*product(extremes(spans), repeat=2)]
    pairs += [(_drawn(spans, rng), _drawn(spans, rng)) for _ in range(count)]
    step = interval if GAP % interval else 2 * GAP  # or the port would carry a and b at once
    cycles = range(START_LEAD, START_LEAD + step * len(pairs) + GAP)
    limbs = {cycle: _drawn(spans, rng) for cycle in cycles}
    for cycle, (a, b) in zip(cycles[::step], pairs, strict=False):
        limbs[cycle], limbs[cycle + GAP] = b, a
    inputs = {(cycle, "operand"): _packed(design, each) for cycle, each in limbs.items()}
    operands = {cycle: design.plan.radix.join(each) for cycle, each in limbs.items()}
    _run(design, simulation, inputs | {(0, "direct"): 1}, {}, operands)


def _packed(design, limbs):
    bits = design.plan.radix.limb_bits
    return join((limb % (1 << bits) for limb in limbs), bits)


def _run(design, simulation, inputs, wanted, operands):
    radix, timing = design.plan.radix, design.plan
    for cycle in range(min(operands), max(operands) - GAP + 1, timing.interval):
        inputs[cycle - START_LEAD, "start"] = 1
        wanted[cycle + timing.product_cycles, "product"] = operands[cycle] * operands[cycle + GAP]
    spans = {"total": design.sum_spans, "product": design.product_spans}
    for cycle in range(max(wanted)[0] + 1):
        for port in (port for port in spans if (cycle, port) in wanted):
            words = split(simulation.get(port), radix.limb_bits, radix.limbs)
            limbs = [_signed(word, radix.limb_bits) for word in words]
            assert (radix.join(limbs) - wanted[cycle, port]) % radix.prime == 0, (port, cycle)
            for limb, (low, high) in zip(limbs, spans[port], strict=True):
                assert radix.span[0] <= low <= limb <= high <= radix.span[1], (port, cycle)
        given = {name: inputs.get((cycle, name)) for name in ("limbs", "operand", "direct")}
        given = {name: value for name, value in given.items() if value is not None}
        pulses = {name: inputs.get((cycle, name), 0) for name in ("controls", "start")}
        simulation.step(**given, **pulses)


def _signed(word, bits):
    return word - (word >> bits - 1 << bits)
