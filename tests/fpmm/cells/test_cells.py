"""Every multiplier and each family's cells, as Yosys leaves them in a netlist."""

import random

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fpmm import cells
from fpmm.cells import ram
from fpmm.cells.xc7 import dsp
from fpmm.flow import ToolError
from fpmm.multipliers import catalog
from fpmm.netlist import Netlist, NetlistError, check_roms, rom_contents
from fpmm.sim.check import Bench
from tests.support.netlist import FLOWS, cases, cells_for, netlist_of

ONE_DIGIT = object()
MULTIPLIERS = {
    **{name: (name, {}) for name in catalog.DESIGNS},
    "S44B": ("fpmm", {"spec": "S44B"}),
    "F44D": ("fpmm", {"spec": "F44D"}),
    "short-chain": ("pe-chain", {"elements": 2, "word_bits": 16}),
    "narrow-fpmm": ("fpmm", {"word_bits": ONE_DIGIT, "variant": "small", "ram": "block"}),
    "wide-systolic": ("systolic", {"bits": 190, "words": 8}),
    "long-mersenne": ("mersenne-dsp", {"bits": 127, "dsp": 2}),
    "P-256": ("solinas", {"bits": 256}),
    "toy-solinas": ("solinas", {"bits": 31, "rows": 2}),
}
QUICK = {
    "S44B-ecp5-script",
    "S44B-ice40-script",
    "short-chain-xc7-script",
    "systolic-nexus-portable",
    "toy-solinas-ecp5-script",
}


def multiplies_right(unit, netlist):
    bench, rng = Bench(unit, netlist.simulate()), random.Random(1)
    p = unit.fixed_modulus or 2**unit.bits - 171
    bench.load(p)
    pairs = [(p - 1, p - 1), *((rng.randrange(p), rng.randrange(p)) for _ in range(12))]
    products, radix = bench.multiply(pairs)[0], unit.radix(unit.max_words)
    return [product * radix % p for product in products] == [a * b % p for a, b in pairs]


def make(design, family):
    name, options = MULTIPLIERS[design]
    options = {key: family.mac.digit_bits if v is ONE_DIGIT else v for key, v in options.items()}
    return catalog.make(name, family=family, **{"bits": 107} | options)


@pytest.mark.parametrize(("design", "family", "flow"), cases(MULTIPLIERS, QUICK))
def test_products_on_the_netlist(design, family, flow):
    unit = make(design, cells_for(family, flow))
    assert multiplies_right(unit, netlist_of(unit, family, flow))


@pytest.mark.sweep
def test_yosys_drops_the_chain_s_addend_unless_its_top_bit_has_a_reader(monkeypatch):
    monkeypatch.setattr(dsp, "_keep_result", lambda m, p: None)
    unit = make("short-chain", cells.XC7)
    assert not multiplies_right(unit, netlist_of(unit, "xc7", "script"))  # which flattens


class Roms(wiring.Component):
    """ROMs that fill their blocks only in part, in width and in depth, with constant columns."""

    address: In(12)
    word: Out(40)

    def __init__(self, cell, shapes):
        super().__init__()
        rng, self._roms = random.Random(2), []
        for width, depth in shapes:
            words = [rng.getrandbits(width) & ~0b10 | 0b100 for _ in range(depth)]
            self._roms.append(cell(width=width, depth=depth, contents=words))

    def elaborate(self, platform):
        m, word = Module(), 0
        for index, rom in enumerate(self._roms):
            m.submodules[f"rom{index}"] = rom
            m.d.comb += rom.read_address.eq(self.address)
            word ^= rom.read_data
        m.d.comb += self.word.eq(word)
        return m


def check_shapes(family, flow, shapes):
    design = Roms(cells_for(family, flow).ram, shapes)
    roms = rom_contents(design)
    assert len(roms) == len(shapes)
    check_roms(netlist_of(design, family, flow), roms)


@pytest.mark.sweep
@pytest.mark.parametrize(("family", "flow"), FLOWS)
def test_roms_of_every_shape(family, flow):
    shapes = [(4, 3), (9, 17), (18, 256), (36, 648), (37, 1024), (7, 2049), (21, 4001)]
    check_shapes(family, flow, shapes)


def test_a_rom_needs_its_filler_on_the_ice40(monkeypatch):
    check_shapes("ice40", "portable", [(21, 301)])
    monkeypatch.setattr(ram.InferredRam, "_rom_row_bits", 1)
    with pytest.raises(NetlistError, match=r"rom0 is wrong in \d+ of its 301 words"):
        check_shapes("ice40", "portable", [(21, 301)])


def wiring_of(kind, pins):
    """A netlist of one cell, whose input is the net 2 and whose output is the net 3."""
    ports = {"i": {"direction": "input", "bits": [2]}, "o": {"direction": "output", "bits": [3]}}
    cell = {"type": kind, "parameters": {}, "connections": pins}
    return Netlist({"ports": ports, "cells": {"c": cell}, "netnames": {"n": {"bits": [2, 3, 4]}}})


@pytest.mark.parametrize(
    ("kind", "pins", "message"),
    [
        ("SB_SPRAM256KA", {}, "SB_SPRAM256KA, which has no model"),
        ("DSP48E1", {}, "DSP48E1 with that mode"),
        ("INV", {"I": [4], "O": [3]}, "nothing drives"),
        ("INV", {"I": [3], "O": [3]}, "combinational loop"),
        ("SB_DFF", {"C": [3], "D": [2], "Q": [3]}, "clock is not a port"),
    ],
)
def test_a_netlist_that_cannot_be_simulated_is_refused(kind, pins, message):
    with pytest.raises(ToolError, match=message):
        wiring_of(kind, pins).simulate()
