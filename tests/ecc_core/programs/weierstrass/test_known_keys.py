"""Verifying by sliding windows and under known keys, with the driver's checks bypassed."""

import random
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import product

import pytest
from sympy import isprime, sqrt_mod
from sympy.solvers.diophantine.diophantine import cornacchia

from ecc_core import PRESETS, Command, Configuration, Outcome, Slot, curves
from ecc_core.curves import Curve
from ecc_core.isa.encoding import PAGE_REGISTERS, REGISTERS, Op
from ecc_soc.simulation import open_simulation
from tests.ecc_core.programs.weierstrass.test_ecdsa import load, public_key
from tests.support.curves import TOYS, blindable, is_signature, reference, signature, toy
from tests.support.raw import OnModel, OnRtl
from tests.support.vault import KeysOnModel

OK, BAD = Outcome.SUCCESS, Outcome.BAD_SIGNATURE
SWEEP = pytest.mark.sweep


def paged(window_bits, **more):
    """A core with room for two keys."""
    options = {"max_bits": 64, "inverter": "divsteps", "large_tables": True, **more}
    return Configuration(window_bits=window_bits, **options)


@cache
def prime_order(bits):
    """A curve y² = x³ + b of prime order near 2^bits: p + 1 ± (s + 3t), where p = s² + 3t²."""
    for p in filter(isprime, range(2**bits - 2 ** (bits - 4) | 1, 0, -2)):
        for (s, t), sign, b in product(cornacchia(1, 3, p) or (), (1, -1), range(1, 20)):
            if isprime(n := p + 1 + sign * (s + 3 * t)) and (y := sqrt_mod(b + 1, p)):
                numbers = {"p": p, "a": 0, "b": b, "gx": 1, "gy": y, "n": n, "h": 1}
                try:
                    return Curve(**numbers)
                except ValueError:  # one of the other five twists
                    continue
    raise LookupError("no such curve")


SMALL = prime_order(20)  # the least size with a comb, for digits of two bits


def remember(core, point):
    return core.run(Command.BUILD_KEY_TABLE, {Slot.X: point[0], Slot.Y: point[1]})


def check_sum(core, curve, key, u, v):
    """Verifies the signature whose scalars are u and v, or one that fails if there is none."""
    point = reference(curve, (u + v * key) % curve.n)
    r = (point and point[0] % curve.n) or 1
    s = r * pow(v, -1, curve.n) % curve.n
    numbers = u * s % curve.n, r, s
    wanted = OK if is_signature(curve, key, *numbers) else BAD
    assert core.verify(reference(curve, key), *numbers) is wanted


def ran(core, configuration):
    """The routines of the last command, on the model."""
    return {configuration.microcode.labels[address] for address in core.cost}


def is_known(core, configuration, curve, key):
    check_sum(core, curve, key, curve.n // 7, curve.n // 11)
    return "table" not in ran(core, configuration)


@pytest.mark.parametrize("stride", [83, pytest.param(1, marks=SWEEP)])
@pytest.mark.parametrize("window_bits", [2, pytest.param(5, marks=SWEEP)])
def test_sliding_windows_on_every_pair_of_scalars(window_bits, stride):
    """At this size, most sums meet an exceptional addition."""
    core, curve = OnModel(paged(window_bits)), toy(*TOYS[0])
    core.load(curve)
    pairs = list(product(range(curve.n), range(1, curve.n)))
    for number, (u, v) in enumerate(pairs[::stride]):
        check_sum(core, curve, 1 + number % (curve.n - 1), u, v)


@pytest.mark.parametrize("window_bits", [2, *(pytest.param(n, marks=SWEEP) for n in (3, 4, 5))])
@pytest.mark.parametrize("pages", [False, True])
def test_windows_need_no_fallback_on_scalars_of_any_pattern(window_bits, pages):
    configuration, curve = paged(window_bits, large_tables=pages), prime_order(60)
    core, n, key = OnModel(configuration), curve.n, 3**37
    load(core, curve, table=True)
    scalars = [1, 33, 2**59, 2**59 - 1, 2**60 // 3, 5**25]
    for u, v in [(0, 5**25), *product([*scalars, 2, n - 1, n - 2], scalars)]:
        check_sum(core, curve, key, u, v)
        assert "k·P" not in ran(core, configuration)


@pytest.mark.parametrize("key", [1, SMALL.n - 1, 2, 2**5, 2**10 + 1, SMALL.n // 3])
def test_a_known_key_meets_exceptional_additions(key):
    """Q = ±G and its like, with u = 0, u·G = ±v·Q, and scalars at both ends."""
    configuration, n, rng = paged(2), SMALL.n, random.Random(key)
    core = OnModel(configuration)
    core.load(SMALL)
    assert remember(core, reference(SMALL, key)) is OK
    assert is_known(core, configuration, SMALL, key)
    fell_back = set()
    for v in (1, 2, n - 1, n - 2, 31, 32, 33, *(rng.randrange(1, n) for _ in range(12))):
        for u in (0, 1, 32, n - 1, v, v * key % n, -v * key % n, rng.randrange(n)):
            check_sum(core, SMALL, key, u, v)
            fell_back.add("k·P" in ran(core, configuration))
    assert fell_back == {False, True}


def test_a_key_is_known_only_as_itself_and_the_oldest_goes():
    configuration, curve = paged(2), SMALL
    core, keys = OnModel(configuration), (1001, 2002, 3003, curve.n - 1001)
    core.load(curve)

    def known():
        return [key for key in keys if is_known(core, configuration, curve, key)]

    assert known() == []
    for key, wanted in [
        (1001, [1001]),
        (1001, [1001]),
        (2002, [1001, 2002]),
        (1001, [1001, 2002]),
        (3003, [2002, 3003]),
        (curve.n - 1001, [3003, curve.n - 1001]),
    ]:
        assert remember(core, reference(curve, key)) is OK
        assert known() == wanted
    assert core.run(Command.BUILD_TABLE) is core.run(Command.WIPE) is OK
    assert known() == wanted
    x, y = reference(curve, 3003)
    for point in [(x, y + curve.p), (x + curve.p, y), (x, y ^ 1), (x, 2**20 + y)]:
        assert remember(core, point) is core.verify(point, 1, 2, 3) is Outcome.BAD_POINT
    assert known() == wanted
    load(core, curve, table=True)
    assert known() == []


@pytest.mark.parametrize("core", [paged(5), "default"], ids=["pages", "none"])
def test_a_key_is_checked_as_in_a_verification(core):
    core, curve = OnModel(core), blindable(56)
    assert remember(core, curve.generator) is Outcome.NO_CURVE
    core.load(curve)
    assert remember(core, (0, 0)) is core.verify((0, 0), 1, 2, 3) is Outcome.NOT_IN_SUBGROUP
    assert remember(core, (0, 1)) is Outcome.BAD_POINT
    assert remember(core, reference(curve, 77)) is OK
    check_sum(core, curve, 77, 3**30, 5**20)


def test_without_pages_a_key_builds_the_generators_table():
    core, curve = OnModel(), prime_order(60)
    load(core, curve, table=True)
    public_key(core, 5)
    with_table = core.cost
    core.load(curve)
    assert remember(core, reference(curve, 77)) is OK
    assert (public_key(core, 5), core.cost) == (reference(curve, 5), with_table)


def test_an_error_in_mid_build_leaves_no_table_in_use():
    """A doubling is given a wrong operand, which the check of the next tooth finds."""
    configuration = paged(2)
    core = OnModel(configuration)
    core.load(SMALL)
    assert remember(core, reference(SMALL, 1001)) is remember(core, reference(SMALL, 2002)) is OK
    labels = configuration.microcode.labels
    code = (i for label, i in zip(labels, core.model._code, strict=True) if label == "next tooth")
    faulty = next(i for i in code if i.op is Op.MULTIPLY)
    faulty.b, right = faulty.b ^ 1, faulty.b
    assert remember(core, reference(SMALL, 3003)) is Outcome.FAULT
    faulty.b = right
    known = [is_known(core, configuration, SMALL, key) for key in (1001, 2002, 3003)]
    assert known == [False, True, False]


def test_no_secret_meets_a_page_that_the_host_can_fill():
    """The generator's comb has the first two pages. Signing reads no other."""
    store, curve = KeysOnModel(replace(PRESETS["fast"], key_slots=2)), prime_order(60)
    registers, end = store.model.core.registers, REGISTERS + 2 * PAGE_REGISTERS
    store.load(curve)
    assert store.run(Command.BUILD_TABLE) is OK
    comb = [registers[number] for number in range(REGISTERS, end)]
    assert all(comb)
    for key in (77, 78, 79):
        assert remember(store, reference(curve, key)) is OK
        check_sum(store, curve, key, 3**30, 5**20)
    assert [registers[number] for number in range(REGISTERS, end)] == comb
    registers.update(dict.fromkeys(range(end, end + 14 * PAGE_REGISTERS), 12345))
    assert store.take(3**33) == (OK, reference(curve, 3**33))
    assert is_signature(curve, 3**33, 99, *store.sign_stored(99)[1])


@pytest.mark.parametrize("count", [300, pytest.param(30_000, marks=SWEEP)])
def test_the_fused_comb_on_the_smallest_curve_that_has_one(count):
    """Each sum of a column's entries, taken once or twice, is a candidate for an exception."""
    core, rng, costs = OnModel(paged(2)), random.Random(0), set()
    load(core, SMALL, table=True)
    weights = [[1 << 5 * tooth, -1 << 5 * tooth] for tooth in range(4)]
    near = {
        (a * sum(terms[:2]) + b * sum(terms[2:])) % SMALL.n
        for terms in product(*weights)
        for a, b in product(range(4), repeat=2)
    }
    for key in {*near, *range(40), *(rng.randrange(SMALL.n) for _ in range(count))} - {0}:
        assert public_key(core, key) == reference(SMALL, key)
        costs.add(core.cost)
    assert len(costs) == 1


def test_an_abort_at_any_time_leaves_no_half_built_table():
    curve, key = prime_order(60), 3**37
    point = reference(curve, key)
    with closing(open_simulation("fast")) as simulation:
        core = OnRtl(simulation)
        load(core, curve, table=True)
        fresh = simulation.snapshot()
        assert remember(core, point) is OK
        whole = core.cost
        check_sum(core, curve, key, 3**30, 5**20)
        known = core.cost
        for eighths in (1, 5, 7):
            simulation.restore(fresh)
            core.start(Command.BUILD_KEY_TABLE, {Slot.X: point[0], Slot.Y: point[1]})
            core.bus.idle(whole * eighths // 8)
            core.device.abort()
            assert core.verify(point, 1, 2, 3) is Outcome.NO_CURVE
            load(core, curve, table=True)
            check_sum(core, curve, key, 3**30, 5**20)
            assert core.cost > 1.5 * known


def test_a_core_for_one_curve_holds_four_keys():
    configuration, curve = PRESETS["P-256"], curves.P256
    core, keys = OnModel(configuration), [3**n for n in range(150, 155)]
    core.load(curve)
    for key in keys:
        assert remember(core, reference(curve, key)) is OK
    assert [is_known(core, configuration, curve, key) for key in keys] == [False, *[True] * 4]
    r, s = signature(curve, keys[1], 7**80, 5)
    assert core.verify(reference(curve, curve.n - keys[1]), 5, r, s) is BAD
