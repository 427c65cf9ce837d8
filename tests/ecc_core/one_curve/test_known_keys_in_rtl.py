"""Four known keys at once in RTL, among them those whose tables meet the generator's."""

import random
from contextlib import closing

import pytest

from ecc_core import Command, Outcome
from ecc_core.config.presets import resolve
from ecc_soc.simulation import open_simulation
from tests.ecc_core.programs.curve25519 import test_known_25519 as edwards
from tests.ecc_core.programs.weierstrass.test_known_keys import check_sum, remember
from tests.support.curve25519 import ORDER, P, load
from tests.support.curves import reference, signature
from tests.support.one_curve import SWEEP, and_wide
from tests.support.raw import OnRtl

OK, BAD = Outcome.SUCCESS, Outcome.BAD_SIGNATURE
SAVING = 0.75  # a known key takes less than this share of another's cycles


@pytest.mark.parametrize("name", and_wide("P-256", "secp256k1", "P-384"))
def test_ecdsa(name):
    curve, rng = resolve(name).curve, random.Random(0)
    n = curve.n
    oldest, *keys = 5**100, 1, n - 1, 2, 3**150
    with closing(open_simulation(name)) as simulation:
        core = OnRtl(simulation)

        def cycles(key):
            check_sum(core, curve, key, 7**80, 11**70)
            return core.cost

        assert core.load(curve) is core.run(Command.BUILD_TABLE) is OK
        limit = SAVING * cycles(oldest)
        for key in (oldest, *keys):
            assert remember(core, reference(curve, key)) is OK
        assert all(cycles(key) < limit for key in keys)
        assert cycles(oldest) > limit < cycles(n - keys[-1])
        r, s = signature(curve, keys[-1], 7**80, 5)
        for key in (*keys, n - keys[-1]):
            assert core.verify(reference(curve, key), 5, r, s) is (OK if key == keys[-1] else BAD)
        for key in keys[:2]:  # the products are equal, cancel, or lack G
            v = rng.randrange(1, n)
            for u in (v * key % n, -v * key % n, 0):
                check_sum(core, curve, key, u, v)
            check_sum(core, curve, key, 1, 1)


@pytest.mark.parametrize("name", ["Curve25519", pytest.param("Curve25519+wide", marks=SWEEP)])
def test_ed25519(name):
    def opposite(point):
        return P - point[0], point[1]

    base, ordinary = edwards.BASE, edwards.times(3**150, edwards.BASE)
    mixed = edwards.plus(ordinary, edwards.OF_ORDER_EIGHT)
    oldest, *keys = edwards.times(2, base), base, opposite(base), ordinary, mixed
    with closing(open_simulation(name)) as simulation:
        core = OnRtl(simulation)

        def cycles(key, s=7**80, h=5**200):
            r = edwards.plus(edwards.times(s, base), edwards.times(h % ORDER, opposite(key)))
            assert edwards.verify(core, edwards.encode(key), h, edwards.encode(r), s) is OK
            return core.cost

        load(core)
        assert core.run(Command.ED25519_TABLE) is OK
        limit = SAVING * cycles(oldest)
        for key in (oldest, *keys):
            assert edwards.remember(core, edwards.encode(key)) is OK
        assert all(cycles(key) < limit for key in keys)
        assert cycles(oldest) > limit < cycles(opposite(ordinary))
        for key in keys[:2]:
            for s, h in ((0, 0), (7**80, 7**80), (ORDER - 1, 2**512 - 1)):
                assert cycles(key, s, h) < limit
        r = edwards.encode(edwards.times(5, base))
        verdicts = [
            edwards.verify(core, edwards.encode(key), 7, r, (5 + 3**150 * 7) % ORDER)
            for key in keys
        ]
        assert verdicts == [BAD, BAD, OK, BAD]
