"""The stored figures are true, and the manual's tables show them."""

import json
import shutil

import pytest

from ecc_cli.benchmark import cores, hardware, stored
from tools import figure_tables, update_figures


@pytest.mark.parametrize("path", figure_tables.TABLES, ids=lambda path: path.name)
def test_the_tables_are_current(path):
    figures, text = stored.load(), path.read_text("utf-8")
    assert figure_tables.filled(path, figures) == text, "run python -m tools.figure_tables"
    figures["cores"]["fast"]["cycles"]["P-256"] += 10_000
    assert figure_tables.filled(path, figures) != text


@pytest.mark.parametrize("name", ["default", "fast"])
def test_the_stored_cycles_are_true(name):
    measured, kept = cores.count_cycles(cores.find(name)), stored.load()["cores"][name]
    assert measured == {key: kept[key] for key in measured}, "run python -m tools.update_figures"


def test_a_clock_of_fewer_seeds_says_so():
    figures = stored.load()
    for rates, cell in (([1.0] * 5, "| 177.7 |"), ([1.0] * 2, "| 177.7 (2 seeds) |")):
        figures["cores"]["fast"]["ecp5"] |= {"fmax_mhz": 177.7, "fmax_mhz_by_seed": rates}
        assert cell in figure_tables.filled(figure_tables.PAGE, figures)


def test_the_headline_names_the_fastest_core_and_the_fastest_for_any_curve():
    figures = stored.load()
    for name, cycles in (("P-256", 2000), ("P-256+wide", 1000)):
        area = {"dsp": 9, "lut": 1, "ff": 1, "bram": 1, "fmax_mhz": 100.0}
        figures["cores"][name] = {"cycles": {"P-256": cycles}, "ecp5": area}
    text = figure_tables.filled(figure_tables.README, figures)
    assert "is `P-256+wide`, whose prime is fixed: k·P takes 0.01 ms" in text
    assert "for any curve** is `fast`" in text


def test_another_version_is_refused(tmp_path):
    (path := tmp_path / "figures.json").write_text(json.dumps(stored.FORMAT | {"version": 2}))
    with pytest.raises(ValueError, match="not version 1"):
        stored.load(path)


def test_an_update_saves_each_core_resumes_and_keeps_unrouted_clocks(tmp_path, monkeypatch):
    path, before, counted = shutil.copy(stored.PATH, tmp_path / "f.json"), stored.load(), []

    def count_cycles(core):
        counted.append(core)
        if len(counted) == 2:
            raise KeyboardInterrupt
        return {"operations": {"sign": len(counted)}}

    def implement(make, family, seeds, cache):
        return {"lut": 1} | ({"fmax_mhz": 99.0} if seeds else {})

    def update(seeds):
        update_figures.update(path, ["fast", "default"], tmp_path, seeds=seeds, jobs=1)
        return stored.load(path)["cores"]

    monkeypatch.setattr(cores, "count_cycles", count_cycles)
    monkeypatch.setattr(hardware, "implement", implement)
    with pytest.raises(KeyboardInterrupt):
        update(seeds=2)
    fast = {"operations": {"sign": 1}, "xc7": {"lut": 1}}
    fast |= {family: {"lut": 1, "fmax_mhz": 99.0} for family in ("ecp5", "nexus")}
    assert stored.load(path)["cores"] == before["cores"] | {"fast": fast}
    after = update(seeds=0)
    assert (after["fast"], after["default"]["operations"]) == (fast, {"sign": 3})
    assert after["default"]["ecp5"]["fmax_mhz"] == before["cores"]["default"]["ecp5"]["fmax_mhz"]
