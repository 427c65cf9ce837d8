"""The explorer's recommendation, tables and plots, from invented figures."""

from dataclasses import replace

import pytest

from fpmm.explore import Point, Row, Status, explore, plots
from fpmm.explore.ranking import Limits
from tests.support.sweeps import (
    BOOTH,
    MIDDLE,
    NARROW,
    WIDE,
    invent,
    invented_rows,
    read_csv,
    settings,
)


@pytest.mark.parametrize(
    ("route", "options", "winner"),
    [
        (False, {}, WIDE),
        (False, {"max_dsp": 8}, MIDDLE),
        (False, {"max_dsp": 8, "max_lut": 899}, NARROW),
        (False, {"goal": "throughput"}, NARROW),
        (False, {"mersenne": True}, BOOTH),
        (True, {}, MIDDLE),
    ],
)
def test_recommendations(tmp_path, undrawn, route, options, winner, capsys):
    found = explore(tmp_path, **invent(tmp_path, route=route), **options)
    assert (found.recommended.point, found.warnings) == (winner, [])
    (narrow,) = (record for record in found.table if record["design"] == NARROW.name)
    assert narrow["latency_ns"] == (500 if route else None)
    assert narrow["products_per_us"] == (10 if route else None)
    assert narrow["products_per_kilocycle"] == 50
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(("route", "unit"), [(False, "(cycles)"), (True, "(ns)")])
def test_fronts_in_the_plot(route, unit):
    rows = invented_rows(route)
    figure = plots.draw(rows, settings(route=route), "latency", limits=Limits(), chosen=None)
    by_lut, by_dsp = (axes.lines[0].get_xydata().tolist() for axes in figure.axes)
    assert by_lut == ([[300, 500], [900, 400]] if route else [[300, 100], [800, 50]])
    assert by_dsp == ([[2, 500], [8, 400]] if route else [[2, 100], [8, 60], [32, 50]])
    assert unit in figure.axes[0].get_ylabel()


@pytest.mark.parametrize(
    ("options", "winner"),
    [
        ({}, WIDE.name),
        ({"prime": 2**64 - 59}, "solinas prime=2^64-59 rows=4"),
        ({"prime": "2**64 - 2^8 - 1"}, "solinas prime=2^64-257 rows=4"),
        ({"mersenne": True}, "solinas prime=2^64-1 rows=4"),
        ({"prime": "0xffffffffffffffff", "max_dsp": 0}, BOOTH.name),
    ],
)
def test_a_design_for_one_prime_is_recommended_for_that_prime_alone(
    tmp_path, undrawn, options, winner
):
    fastest = [
        replace(
            invented_rows()[0],
            point=Point("solinas", {"prime": f"2^64-{less}", "rows": rows}),
            mersenne=less == 1,
            latency_cycles=9 - rows,
        )
        for less in (1, 59, 257)
        for rows in (1, 2, 4)
    ]
    arguments = invent(tmp_path, *fastest)
    arguments["multipliers"].append("solinas")
    found = explore(tmp_path, **arguments, **options)
    assert (found.recommended.point.name, found.measured) == (winner, 0)
    on_the_front = {record["design"] for record in found.table if record["pareto_latency_lut"]}
    assert any("solinas" in name for name in on_the_front) == bool(options)


def test_failures_are_rows_and_their_text_is_no_formula(tmp_path):
    failed = [
        Row(point, Status.NO_ROUTE, reason)
        for point, reason in [(NARROW, " =1+1"), (MIDDLE, "@a;=b\n=c"), (WIDE, "-1"), (BOOTH, "+1")]
    ]
    found = explore(tmp_path, **invent(tmp_path, *failed, route=True))
    assert (found.recommended, found.measured) == (None, 0)
    reasons = [row["reason"] for row in read_csv(found.files["csv"]).values()]
    assert sorted(reasons) == ["'+1", "'-1", "'=1+1", "'@a,=b =c"]


def test_narrowing_loses_no_row(tmp_path, undrawn):
    arguments = invent(tmp_path, replace(invented_rows()[0], source="older"))
    found = explore(str(tmp_path), **arguments | {"multipliers": ["iddmm"]}, mersenne=True)
    assert (len(found.rows), found.recommended.point) == (3, WIDE)
    assert len(read_csv(found.files["csv"])) == 4
    assert "other fpmm source code" in found.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "portable"}, "Family must be one of ecp5, xc7, ice40, nexus, not 'portable'"),
        ({"multipliers": ["fpmm", "best"]}, "Multiplier must be one of fpmm, .* not 'best'"),
        ({"goal": "area"}, "Goal must be latency or throughput, not 'area'"),
        ({"prime": "P-256"}, "The prime P-256 has 256 bits, not 64"),
        ({"prime": "2^64-59", "mersenne": True}, "cannot be both"),
        ({"jobs": 0}, "Jobs must be from 1"),
        ({"seed": -1}, "Seed must be from 0"),
        ({"timeout": 0}, "Timeout must be from 1"),
        ({"max_dsp": -1}, "max_dsp must be from 0"),
    ],
)
def test_bad_arguments_leave_nothing_behind(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        explore(tmp_path / "out", **{"bits": 64, "family": "xc7"} | options)
    assert not list(tmp_path.iterdir())
