"""Ed25519's verification by sliding windows and under known keys, on keys of every order."""

import random

import pytest

from ecc_core import PRESETS, Command, Outcome, Slot
from tests.ecc_core.programs.curve25519.test_25519 import verify
from tests.support.curve25519 import ORDER, PARAMETERS, D, P, load
from tests.support.raw import OnModel

OK, BAD = Outcome.SUCCESS, Outcome.BAD_SIGNATURE
SWEEP = pytest.mark.sweep
BASE = PARAMETERS[Slot.GX], PARAMETERS[Slot.GY]
OF_ORDER_EIGHT = (
    0x1FD5B9A006394A28E933993238DE4ABB5C193C7013E5E238DEA14646C545D14A,
    0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826,
)


def plus(first, second):
    (x1, y1), (x2, y2) = first, second
    k = D * x1 * x2 * y1 * y2
    inverse = pow(1 - k * k, -1, P)
    return (x1 * y2 + x2 * y1) * (1 - k) * inverse % P, (y1 * y2 + x1 * x2) * (1 + k) * inverse % P


def times(scalar, point):
    total = 0, 1
    for bit in f"{scalar:b}":
        total = plus(total, total)
        total = plus(total, point) if bit == "1" else total
    return total


def encode(point):
    return point[1] | point[0] % 2 << 255


def remember(core, key):
    return core.run(Command.ED25519_KEY_TABLE, {Slot.Y: key})


def check(core, name, point, s, h):
    """Verifies R = s·B − h·A, and returns whether the key had to be decoded."""
    r = plus(times(s, BASE), times(h % ORDER, (P - point[0], point[1])))
    assert verify(core, encode(point), h, encode(r), s) is OK
    return "Edwards decoding" in {PRESETS[name].microcode.labels[address] for address in core.cost}


def test_the_point_of_order_eight():
    assert times(8, OF_ORDER_EIGHT) == (0, 1) != times(4, OF_ORDER_EIGHT)


@pytest.mark.parametrize("name", ["fast", pytest.param("Curve25519", marks=SWEEP)])
def test_a_key_of_mixed_order_has_the_same_signatures_known_or_not(name):
    """h + order is another multiple of such a key, so the reduction of h must be exact."""
    core, rng = OnModel(name), random.Random(0)
    point = plus(times(3**150, BASE), OF_ORDER_EIGHT)
    pairs = [(0, 0), (1, ORDER), (ORDER - 1, ORDER - 1), (2, ORDER + 1), (2**252, 2**512 - 1)]
    pairs += [(rng.randrange(ORDER), rng.getrandbits(512)) for _ in range(3)]
    load(core)
    assert all(check(core, name, point, *pair) for pair in pairs)
    assert remember(core, encode(point)) is OK
    assert not any(check(core, name, point, *pair) for pair in pairs)
    r = encode(times(5, BASE))
    for h, verdict in ((4, BAD), (7, BAD), (8, OK)):
        assert verify(core, encode(point), h, r, (5 + 3**150 * h) % ORDER) is verdict


@pytest.mark.parametrize(
    ("name", "places"), [("fast", 2), pytest.param("Curve25519", 4, marks=SWEEP), ("default", 0)]
)
def test_a_key_is_known_only_by_its_own_encoding_and_the_oldest_goes(name, places):
    core = OnModel(name)
    assert remember(core, encode(BASE)) is Outcome.NO_CURVE
    load(core)
    points = [times(n + 1, BASE) for n in range(places + 1)]
    for point in (*points, points[-1]):
        assert remember(core, encode(point)) is OK
    for bad in (2, P + 3, 1, encode(OF_ORDER_EIGHT), 2**256 - 1):
        assert remember(core, bad) is verify(core, bad, 0, encode(BASE), 1) is Outcome.BAD_POINT
    opposite = P - points[-1][0], points[-1][1]
    decoded = [check(core, name, point, 7**80, 5**100 + 1) for point in (*points, opposite)]
    assert decoded == [True, *[False] * places, True]
    load(core)
    assert core.run(Command.ED25519_TABLE) is OK
    assert check(core, name, points[-1], 7**80, 5**100)
