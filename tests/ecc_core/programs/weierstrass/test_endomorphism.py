"""k·P by the endomorphism: every scalar on toy curves, and constructed ones on secp256k1."""

import random
from contextlib import closing
from itertools import product

import coincurve
import pytest

from ecc_core import Command, Outcome, Slot, curves
from ecc_core.curves import Curve
from ecc_core.programs.weierstrass.lattice import find_lattice
from ecc_soc.simulation import open_simulation
from tests.support.curves import points, reference
from tests.support.erasure import abort, rams_of, starting_point, traces
from tests.support.one_curve import SWEEP, core_for
from tests.support.raw import OnModel, OnRtl

K1 = curves.SECP256K1


def toy(p, b):
    """The curve y² = x³ + b, whose order must be prime."""
    found = points(p, 0, b)
    return Curve(p=p, a=0, b=b, gx=found[0][0], gy=found[0][1], n=len(found) + 1, h=1)


def halves(lattice, k):
    r1, r2 = (2 * (k * factor % lattice.n) - lattice.n for factor in lattice.factors)
    return [(r1 * v1 + r2 * v2) // lattice.n for v1, v2 in zip(*lattice.basis, strict=True)]


def ends_in_a_doubling(lattice, k, bits):
    d1, d2 = (half % (2 << bits) - (1 << bits) for half in halves(lattice, k))
    return (k - 2 * (d1 + d2 * lattice.eigenvalue)) % lattice.n == 0


def splits(configuration):
    return any("split" in label for label in configuration.microcode.labels)


def constructed(lattice):
    """Scalars with a half of 0 or ±1, and those at the corners and edges of the halves' range."""
    n, steps = lattice.n, (-2, -1, 0, 1, 2)
    scalars = {x + y * lattice.eigenvalue for x, y in product(steps, steps)}
    scalars |= {n // 2, n // 2 + 1, 1 << 128, lattice.eigenvalue << 128}
    for factor in lattice.factors:
        scalars |= {step * pow(factor, -1, n) for step in steps}
    return sorted({k % n for k in scalars} - {0})


@pytest.mark.parametrize("name", ["secp160k1", "secp192k1", "secp224k1", "secp256k1"])
def test_the_lattice_splits_scalars_into_odd_halves(name):
    curve = curves.by_name(name)
    lattice, rng = find_lattice(curve), random.Random(0)
    assert reference(curve, lattice.eigenvalue) == (lattice.beta * curve.gx % curve.p, curve.gy)
    assert lattice.reach**2 <= 4 * curve.n
    for k in constructed(lattice) + [rng.randrange(1, curve.n) for _ in range(200)]:
        k1, k2 = halves(lattice, k)
        assert (k1 + k2 * lattice.eigenvalue) % curve.n == k
        assert k1 % 2 == k2 % 2 == 1
        assert max(abs(k1), abs(k2)) < lattice.reach


@pytest.mark.parametrize(("p", "b"), [(139, 2), (163, 2), (271, 12), (397, 5), (541, 2)])
def test_the_clearance_is_that_of_the_nearest_odd_vector(p, b):
    lattice, odd = find_lattice(toy(p, b)), range(-63, 64, 2)
    found = ((x, y) for x, y in product(odd, odd) if (x + y * lattice.eigenvalue) % lattice.n == 0)
    assert lattice.clearance == min(max(abs(x), abs(y)) for x, y in found)


def test_other_curves_have_no_lattice():
    supersingular = Curve(p=1571, a=0, b=1, gx=1197, gy=1284, n=131, h=12)
    assert find_lattice(curves.P256) is find_lattice(supersingular) is None


def check_every_scalar(core, curve):
    assert core.load(curve) is Outcome.SUCCESS
    point, costs = reference(curve, 5), set()
    for k in range(1, curve.n):
        assert core.product(k, point) == reference(curve, k, point), k
        costs.add(core.cost)
    assert len(costs) == 1


@pytest.mark.parametrize(
    ("p", "b", "bits"),
    [
        (163, 2, 2),  # its clearance is the least that is allowed
        *(
            pytest.param(*case, marks=SWEEP)
            for case in [(163, 3, 2), (241, 13, 2), (541, 2, 3), (4093, 2, 4), (4093, 2, 5)]
        ),
    ],
)
def test_every_scalar(p, b, bits):
    curve = toy(p, b)
    configuration, lattice = core_for(curve, window_bits=bits), find_lattice(curve)
    assert splits(configuration)
    assert any(ends_in_a_doubling(lattice, k, bits) for k in range(1, curve.n))
    with closing(open_simulation(configuration)) as simulation:
        check_every_scalar(OnRtl(simulation), curve)


@pytest.mark.parametrize(
    ("p", "b"), [(139, 2), pytest.param(271, 12, marks=SWEEP)], ids=["too dense", "n = p"]
)
def test_a_curve_that_cannot_be_split_keeps_the_window(p, b):
    configuration = core_for(toy(p, b), window_bits=2)
    assert not splits(configuration)
    check_every_scalar(OnModel(configuration), configuration.curve)


@pytest.fixture(scope="module")
def k1():
    with closing(open_simulation("secp256k1")) as simulation:
        core = OnRtl(simulation)
        assert core.load(K1) is Outcome.SUCCESS
        yield starting_point(core, rams_of("secp256k1"))


def restored(start):
    core, snapshot, _ = start
    core.simulation.restore(snapshot)
    return core


def their_point(k):
    return coincurve.PrivateKey.from_int(k).public_key.point()


def test_constructed_scalars_on_secp256k1(k1):
    core, lattice, costs = restored(k1), find_lattice(K1), set()
    point = their_point(7)
    for k in constructed(lattice):
        assert core.product(k, point) == their_point(7 * k % K1.n), k
        costs.add(core.cost)
    (cycles,) = costs
    assert cycles < 34_000


@pytest.mark.parametrize("table", [False, True])
def test_signatures_on_secp256k1(k1, table):
    core, n, eigenvalue = restored(k1), K1.n, find_lattice(K1).eigenvalue
    assert not table or core.run(Command.BUILD_TABLE) is Outcome.SUCCESS
    for key, nonce, digest in ((eigenvalue, n - 1, 0), (n // 3, eigenvalue, n // 5)):
        point, r = their_point(key), their_point(nonce)[0] % n
        s = (digest + r * key) * pow(nonce, -1, n) % n
        assert core.sign(key, nonce, digest) == (Outcome.SUCCESS, (r, s))
        assert core.verify(point, digest, r, s) is Outcome.SUCCESS
        for wrong in (digest + 1, -r * key % n):  # the last makes the two products cancel
            assert core.verify(point, wrong, r, s) is Outcome.BAD_SIGNATURE
    r = their_point(2)[0]  # with u = v = 1 and Q = G, the two products are equal
    assert core.verify(K1.generator, r, r, r) is Outcome.SUCCESS


def test_the_halves_are_erased(k1):
    def begin(core, k):
        core.start(Command.MULTIPLY, {Slot.KEY: k, Slot.X: K1.gx, Slot.Y: K1.gy})
        core.bus.idle(8000)

    def finished(core, k):
        begin(core, k)
        assert core.finish() is Outcome.SUCCESS
        assert core.run(Command.WIPE) is Outcome.SUCCESS

    def aborted(core, k):
        begin(core, k)
        abort(core)

    secrets = 3**160, 5**109
    assert traces(k1, begin, secrets)
    assert traces(k1, finished, secrets) == traces(k1, aborted, secrets) == set()
