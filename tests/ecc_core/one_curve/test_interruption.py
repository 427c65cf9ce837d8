"""An abort or a reset in any state of the units leaves no secret, and a core that works."""

from contextlib import closing

import pytest

from ecc_core import Command, Outcome, Slot
from ecc_core.config.presets import resolve
from ecc_soc.simulation import open_simulation
from ecc_soc.verify.audit.harness.session import core_signal
from ecc_soc.verify.audit.harness.storage import peripheral_rams
from tests.support.curves import signature
from tests.support.erasure import abort, reset, starting_point, traces
from tests.support.one_curve import SWEEP, TOY, core_for
from tests.support.raw import OnRtl

DIGEST = 5
ACTIVITIES = {
    "kernel": "field_unit fetch fetching",
    "import": "field_unit importing",
    "export": "field_unit exporting",
    "inversion": "execution inversion inverter schedule inverting",
    "product": "execution inversion inverter schedule multiplying",
}
HOLDERS = (
    *("field_unit file", "fetch queue", "fetch choices", "arithmetic"),
    *("inversion held", "inversion inverter"),
)


def moments(core, sign, stride):
    """Cycles of a signature: around the last start of each activity, and `stride` apart."""
    flags = [
        core_signal(core.simulation, name) for name in ("sequencer busy", *ACTIVITIES.values())
    ]
    sign()
    core.simulation.step(4)
    history = []
    while flags[0].read():
        history.append([flag.read() for flag in flags[1:]])
        core.simulation.step()
    found = set(range(0, len(history) + 9, stride))
    for column in zip(*history, strict=True):
        starts = [n for n in range(1, len(column)) if column[n] > column[n - 1]]
        for start in (starts[len(starts) // 2], starts[-1]):
            found.update(range(start - 4, start + 12))
    return sorted(found)


@pytest.mark.parametrize(
    ("core", "table", "stride"),
    [
        (core_for(TOY), True, 97),
        *(
            pytest.param(*case, marks=SWEEP)
            for case in [
                (core_for(TOY), True, 1),
                (core_for(TOY, rows=2), False, 7),
                ("P-256", True, 101),
                ("P-256+wide", True, 211),
                ("secp256k1", False, 997),
                ("P-384", True, 997),
            ]
        ),
    ],
    ids=lambda value: str(getattr(value, "rows", value)),
)
def test_at_any_moment_of_a_signature(core, table, stride):
    configuration = resolve(core)
    curve = configuration.curve
    keys = curve.n // 3, curve.n // 7

    def sign(key=keys[0]):
        core.start(Command.SIGN, {Slot.KEY: key, Slot.NONCE: key + 1, Slot.DIGEST: DIGEST})

    def load():
        assert core.load(curve) is Outcome.SUCCESS
        assert not table or core.run(Command.BUILD_TABLE) is Outcome.SUCCESS

    with closing(open_simulation(configuration)) as simulation:
        core, seen = OnRtl(simulation), set()
        load()
        start = starting_point(core, peripheral_rams(configuration))
        cycles, states = moments(core, sign, stride), {}
        for key in keys:
            simulation.restore(start[1])
            sign(key)
            states[key] = simulation.snapshot()
        for before, cycle in zip([0, *cycles], cycles, strict=False):
            for key in keys:
                simulation.restore(states[key])
                simulation.step(cycle - before)
                states[key] = simulation.snapshot()
            for end in (None, abort, reset):

                def scenario(core, key, end=end):
                    simulation.restore(states[key])
                    if end:
                        end(core)

                left = traces(start, scenario, keys)
                assert not (end and left), (cycle, end.__name__)
                seen |= left
            if cycle == cycles[len(cycles) // 2]:
                load()
                wanted = signature(curve, keys[0], 9, DIGEST)
                assert core.sign(keys[0], 9, DIGEST) == (Outcome.SUCCESS, wanted)
    for part in HOLDERS:
        assert any(part in name for name in seen), part
