"""A design that is placed in two runs must be the design that one run gives."""

import json
import re
from collections import Counter

import pytest
from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm.cells import ECP5
from fpmm.flow.routing import place_and_route
from fpmm.flow.synthesis import synthesise_in_harness
from fpmm.flow.tools import ToolError
from fpmm.layout import crowded, resets
from fpmm.layout.floorplan import pin_cores

PINS = {"DP16KD": "X4/Y25/EBR0", "MULT18X18D": "X4/Y13/MULT18_0"}


class Counters(wiring.Component):
    """Twelve counters, each with a reset of its own, that feed a multiplier and a RAM."""

    clear: In(12)
    word: Out(18)

    def elaborate(self, platform):
        m = Module()
        counts = [Signal(3, name=f"count{n}") for n in range(12)]
        for count, before, clear in zip(counts, [counts[-1], *counts], self.clear, strict=False):
            counter = Module()
            counter.d.sync += count.eq(count + before + 1)
            m.submodules += ResetInserter(clear)(counter)
        bits = Cat(counts)
        product = ECP5.mac.limbs.product(m, "product", bits[:16], bits[35], bits[16:32])
        m.submodules.ram = ram = ECP5.ram(width=18, depth=64, contents=range(64))
        m.d.comb += [
            Cat(ram.write_data, ram.write_address, ram.read_address, ram.write_enable).eq(product),
            self.word.eq(ram.read_data),
        ]
        return m


@pytest.fixture(scope="module")
def netlist(tmp_path_factory):
    synthesise_in_harness(Counters(), ECP5, directory := tmp_path_factory.mktemp("netlist"))
    design = json.loads((directory / "top.json").read_text())
    for cell in design["modules"]["top"]["cells"].values():
        if cell["type"] in PINS:
            cell["attributes"]["BEL"] = PINS[cell["type"]]
    return json.dumps(design)


def route(netlist, directory):
    """Returns each flip-flop's reset, the hard blocks' settings, and the clock's constraint."""
    (directory / "top.json").write_text(netlist)
    (directory / "top.lpf").write_text('FREQUENCY PORT "clk" 37 MHz;\n')
    options = ["--25k", "--json", "top.json", "--lpf", "top.lpf", "--lpf-allow-unconstrained"]
    options += ["--textcfg", "top.config", "--report", "timing.json", "--write", "routed.json"]
    place_and_route(ECP5.router, options, directory, log="log")
    top = json.loads((directory / "routed.json").read_text())["modules"]["top"]
    nets = {net["bits"][0]: name for name, net in top["netnames"].items()}
    flip_flops = {
        name: [nets[bit] for bit in cell["connections"].get("LSR", [])]
        for name, cell in top["cells"].items()
        if cell["type"] == "TRELLIS_FF"
    }
    sections = re.split(r"^(?=\.)", (directory / "top.config").read_text(), flags=re.MULTILINE)
    settings = Counter(
        (section.split()[1], line)
        for section in sections
        if re.match(r"\.bram_init|.*(EBR|DSP)", section)
        for line in section.splitlines()[1:]
        if line and not line.startswith("arc:")
    )
    (clock,) = ECP5.router.read_timing(directory)["fmax"].values()
    return flip_flops, settings, round(clock["constraint"], 2)


def test_two_runs_keep_every_reset_tied_pin_and_clock(netlist, tmp_path, monkeypatch):
    flip_flops, settings, mhz = once = route(netlist, tmp_path)
    assert not (tmp_path / "placed.json").exists()
    assert len({tuple(reset) for reset in flip_flops.values()}) > 12
    assert any("CIB.J" in line for _, line in settings)
    assert mhz == 37
    monkeypatch.setattr(crowded, "CROWDED", 0)
    assert route(netlist, tmp_path) == once
    assert (tmp_path / "placed.json").exists()
    assert "Static placer" not in (tmp_path / "log").read_text()


@pytest.mark.sweep
def test_the_second_run_refuses_resets_that_share_a_tile(netlist, tmp_path, monkeypatch):
    monkeypatch.setattr(crowded, "CROWDED", 0)
    monkeypatch.setattr(resets, "_gather", lambda *_: [])
    with pytest.raises(ToolError, match="Placing design failed"):
        route(netlist, tmp_path)
    assert "validity check failed" in (tmp_path / "log").read_text()


def pinned(cores, multipliers, enable=lambda n: 7):
    kinds = {"product": ("MULT18X18D", multipliers), "core.field_unit.file.block": ("DP16KD", 8)}
    kinds["rom"] = "DP16KD", 10
    cells = {
        f"design.core{core}.{name}{n}": {
            "type": kind,
            "attributes": {},
            "connections": {"CE0": ["1"], "CE1": [enable(n)]},
        }
        for core in range(cores)
        for name, (kind, count) in kinds.items()
        for n in range(count)
    }
    pin_cores(cells)
    return {name: cell["attributes"].get("BEL") for name, cell in cells.items()}


@pytest.mark.parametrize(
    ("cores", "multipliers"), [(2, 16), (4, 19), (4, 24), (5, 16), (8, 16), (9, 16), (6, 24)]
)
def test_each_core_gets_sites_of_its_own_in_one_row(cores, multipliers):
    sites = pinned(cores, multipliers)
    assert len(set(sites.values()) - {None}) == len(sites)
    for core in range(cores):
        own = [sites[f"design.core{core}.product{n}"].split("/") for n in range(multipliers)]
        columns = [int(x[1:]) for x, _, _ in own]
        assert len({row for _, row, _ in own}) == 1
        assert columns == sorted(columns)
        row = int(own[0][1][1:])
        for x, y, _ in (sites[f"design.core{core}.rom{n}"].split("/") for n in range(10)):
            distance = abs(int(x[1:]) - sum(columns) / multipliers) + abs(int(y[1:]) - row - 12)
            assert distance < (50 if cores < 9 else 75)  # the ninth lies between the others


@pytest.mark.parametrize("arguments", [(10, 16), (4, 32), (1, 16)])
def test_cores_that_do_not_fit_whole_columns_are_left_free(arguments):
    assert set(pinned(*arguments).values()) == {None}


def test_multipliers_with_too_many_enables_for_a_block_are_left_free():
    assert {
        bel is None for name, bel in pinned(8, 16, lambda n: n).items() if "product" in name
    } == {True}


def test_a_displaced_flip_flop_never_keeps_a_site_that_another_has_taken():
    """The only room is at the far end of a full row, whose tiles each hold a stranger."""

    def flip_flop(x, site, reset=(), clock=1):
        bel = f"X{x}/Y1/SLICE{'ABCD'[site // 2]}.FF{site % 2}"
        ports = {"CLK": [clock], "M": [9]} | ({"LATER_LSR": [*reset]} if reset else {})
        return {
            "type": "TRELLIS_FF",
            "attributes": {"NEXTPNR_BEL": bel},
            "parameters": {"CEMUX": "1 ", "SD": "0 "},
            "connections": ports,
            "port_directions": dict.fromkeys(ports, "input"),
        }

    cells = {"reset": flip_flop(0, 0, [5]), "displaced": flip_flop(0, 1), "last": flip_flop(8, 0)}
    for x in range(1, 8):
        cells |= {f"{x}.{n}": flip_flop(x, n, clock=1 + (n == 7)) for n in range(8)}
    resets.restore_resets(cells)
    assert len({cell["attributes"]["NEXTPNR_BEL"] for cell in cells.values()}) == len(cells)
    assert cells["displaced"]["attributes"]["NEXTPNR_BEL"].startswith("X2/")


@pytest.mark.parametrize(("rams", "is_pinned"), [(20, False), (45, True)])
def test_the_queue_s_rams_are_pinned_only_where_rams_are_scarce(rams, is_pinned):
    names = {f"core{core}.product": "MULT18X18D" for core in range(4)}
    names |= {f"core{core}.ram{n}": "DP16KD" for core in range(4) for n in range(rams)}
    names |= {f"jobs.ram{n}": "DP16KD" for n in range(15)}
    cells = {n: {"type": kind, "attributes": {}, "connections": {}} for n, kind in names.items()}
    assert pin_cores(cells)
    sites = [cell["attributes"]["BEL"] for cell in cells.values() if cell["attributes"]]
    assert len(set(sites)) == len(cells) - (4 if is_pinned else 15)  # or else the multipliers
