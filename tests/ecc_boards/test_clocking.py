"""The PLLs' dividers, and the reset."""

import re

import pytest
from amaranth.sim import Simulator
from litex.soc.cores.clock.lattice_nx import NXPLL

from ecc_boards.catalog import BOARDS
from ecc_boards.families.ecp5 import Ecp5Pll
from ecc_boards.families.ice40 import Ice40Pll
from ecc_boards.families.nexus import NexusPll, loop_filter
from ecc_boards.families.xc7 import Xc7Pll
from ecc_boards.pll import Dividers
from ecc_boards.top import RESET_CYCLES, Reset, Top
from fpmm.flow.tools import yowasp


@pytest.mark.parametrize(
    ("pll", "input_mhz"),
    [(Ecp5Pll, 25), (Ecp5Pll, 100), (Ice40Pll, 12), (Xc7Pll, 100), (NexusPll, 12), (NexusPll, 125)],
)
@pytest.mark.parametrize("limit", [16, 33.3, 144, 275])
def test_the_rate_is_just_within_the_limit(pll, input_mhz, limit):
    chosen = pll(input_mhz, limit)
    dividers = chosen.dividers
    assert 0.97 * limit < chosen.mhz <= limit
    oscillator = input_mhz / dividers.reference * dividers.feedback
    assert chosen.mhz == pytest.approx(oscillator / dividers.output)
    assert pll.oscillator_mhz[0] <= oscillator <= pll.oscillator_mhz[1]
    assert input_mhz / dividers.reference >= 10


def test_the_ice40_dividers_are_those_of_icepll(tmp_path):
    yowasp("icepll", ["-i", "12", "-o", "24", "-f", "pll.v"], tmp_path, package="nextpnr-ice40")
    fields = dict(re.findall(r"DIV(\w)\(\d'b(\d+)\)", (tmp_path / "pll.v").read_text()))
    r, f, q = (int(fields[name], 2) for name in "RFQ")
    assert Ice40Pll(12, 24).dividers == Dividers(r + 1, f + 1, 1 << q)


def test_the_nexus_s_loop_is_stable_in_litex_s_model():
    model = NXPLL()
    filters = {
        tuple(sorted(model.numerical_params_to_HDL_params(each).items())): each
        for each in model.transfer_func_coefficients
    }

    def is_stable(feedback, settings):
        loop = filters[tuple(sorted(settings.items()))]
        peak = model.closed_loop_peak(feedback, loop)["peak"]
        return 0.8 <= peak <= 1.35 and model.open_loop_crossing(feedback, loop)["phase"] > 45

    assert all(is_stable(n, loop_filter(n)) for n in range(NexusPll.min_feedback, 129))
    assert not is_stable(7, loop_filter(128))


@pytest.mark.parametrize("name", BOARDS)
def test_every_default_clock_is_exact(name):
    for mhz in (BOARDS[name].clock_mhz, 50)[: 1 + bool(BOARDS[name].part.soc_core)]:
        assert Top(BOARDS[name], lambda clock_hz: clock_hz, mhz).design == mhz * 1e6


@pytest.mark.parametrize("name", [name for name in BOARDS if BOARDS[name].soc_core_mhz])
def test_the_soc_s_core_has_a_fast_clock_beside_the_cpu_s(name):
    board = BOARDS[name]
    pll = Top(board, lambda clock_hz: None, 50, board.soc_core_mhz).pll
    assert (pll.mhz, pll.core_mhz) == (50, board.soc_core_mhz)
    assert pll.core_mhz >= 140


def test_reset_lasts_until_the_clock_has_been_steady_and_returns_when_it_is_not():
    design = Reset()

    async def stays(ctx, level, cycles):
        for _ in range(cycles):
            assert ctx.get(design.reset) == level
            await ctx.tick()

    async def bench(ctx):
        for ready, cycles in [(0, 5), (1, RESET_CYCLES - 1), (0, 1), (1, RESET_CYCLES)]:
            ctx.set(design.ready, ready)
            await stays(ctx, 1, cycles)
        await ctx.tick().repeat(4)
        await stays(ctx, 0, RESET_CYCLES + 10)
        ctx.set(design.ready, 0)
        await ctx.tick().repeat(4)
        await stays(ctx, 1, 5)

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
