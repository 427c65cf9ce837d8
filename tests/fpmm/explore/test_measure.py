"""The explorer's grid, and its measurement of one design."""

import pytest

from fpmm.cells import FAMILIES, ICE40, XC7
from fpmm.explore import Point, Status, measure
from fpmm.explore.grid import points
from fpmm.multipliers import catalog
from tests.support.sweeps import settings


def test_the_grid_covers_the_catalog(monkeypatch):
    assert 25 <= len({point.name for point in points(256, XC7)}) <= 38
    monkeypatch.setitem(catalog.DESIGNS, "new", catalog.DESIGNS["systolic"])
    grid = points(256, XC7)
    assert {point.multiplier for point in grid} == set(catalog.DESIGNS)
    assert grid[-1] == Point("new")


def test_a_size_that_one_design_refuses_is_a_row():
    point = points(4096, XC7, ["fpmm", "systolic"])[-1]
    row = measure.measure(point, settings(4096, "xc7"))
    assert (row.status, row.reason) == (Status.UNSUPPORTED, "Bits must be from 2 to 2048, not 4096")


@pytest.mark.parametrize("name", ["ecp5", "xc7", "ice40"])
def test_what_is_simulated_has_the_timing_of_what_is_synthesised(name):
    family = FAMILIES[name]
    for point in points(256, family, ["fpmm", "pe-chain", "iddmm", "mersenne-dsp"]):
        real, twin = point.make(256, family), point.make(256, measure.simulated(family))
        assert twin.timing(twin.max_words) == real.timing(real.max_words)


def test_reasons_from_the_routers_log():
    fits = "Info: \t         ICESTORM_LC:    1205/   5280    22%\n"
    full = "Info: \t        ICESTORM_DSP:       9/      8   112%\nERROR: Unable to place cell\n"
    reason = "Needs 9 ICESTORM_DSP where the device has 8"
    assert measure.routing_failure(fits + full) == (Status.NO_FIT, reason)
    assert measure.routing_failure(fits + "ERROR: No arc") == (Status.NO_ROUTE, "nextpnr: No arc")
    assert measure.routing_failure(fits) is None


def test_a_wrong_design_is_found_and_not_synthesised(monkeypatch):
    monkeypatch.setattr(type(Point("systolic").make(8, ICE40)), "radix", lambda *_: 5)
    wrong = measure.measure(Point("systolic", {"words": 8}), settings(8, "ice40"))
    assert (wrong.status, wrong.lut) == (Status.WRONG, None)
