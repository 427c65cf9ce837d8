"""The delays that nextpnr lacks, in picoseconds, for an Artix-7 of speed grade 1.

They are the slow corner of Project X-Ray's database, but for the shift register's, which is from
Yosys's library.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

CLOCK = "CLK"
LUT_RAM_OUTPUT = 1188
"""From the clock edge that writes a LUT RAM to its output."""
SHIFT_REGISTER_OUTPUT = 1472
SHIFT_REGISTER_SETUP = 384

_CONTROL_SETUP = 550  # of a clock enable or a reset
_Sources = dict[str, int]  # the delay to one point inside the block, from each bus or the clock

# For each input of the adder: its register's setup, that register's delay, and the adder's.
_ADDER_INPUTS = {
    "C": (233, 471, 1701),
    "OPMODE": (449, -95, 2209),
    "ALUMODE": (246, -44, 1978),
    "CARRYIN": (299, 348, 1298),
    "CARRYINSEL": (208, 17, 1793),
}


def bus_of(pin: str) -> str:
    """Returns the name of a DSP48E1's bus, given one of its pins, such as PCIN7."""
    return pin.rstrip("0123456789")


@dataclass
class DspDelays:
    """The paths through one DSP48E1, by bus."""

    setups: dict[str, int] = field(default_factory=dict)
    """From each input to the first register. From `CLOCK`, it is the longest inner stage."""
    outputs: dict[str, _Sources] = field(default_factory=dict)
    """To each output, from `CLOCK` and from the inputs that pass no register."""

    def setup(self, pin: str) -> int | None:
        """Returns the setup time of an input, or None if it meets no register."""
        return _CONTROL_SETUP if re.match("CE|RST", pin) else self.setups.get(bus_of(pin))


def dsp_delays(parameters: Mapping[str, str]) -> DspDelays:
    """Returns the delays of a multiplying DSP48E1, given its parameters from Yosys's JSON."""
    delays = DspDelays()

    def register(name: str, sources: _Sources, setup: int, output: int) -> _Sources:
        if "1" not in parameters.get(f"{name}REG", "1"):
            return sources
        delays.setups = _latest(delays.setups, _later(sources, setup))
        return {CLOCK: output}

    a = register("A", {"A": 0, "ACIN": 0}, 362, 168)
    b = register("B", {"B": 0, "BCIN": 0}, 450, 157)
    delays.outputs = {"ACOUT": _later(a, 723), "BCOUT": _later(b, 735)}
    if parameters.get("USE_DPORT", "").strip() == "TRUE":
        a = _later(_latest(a, register("D", {"D": 0}, 413, 250)), 1360)
        a = register("AD", a, 396, -157)
    product = register("M", _latest(_later(a, 1928), _later(b, 1743)), 0, 392)
    total = _latest(_later(product, 1794), {"PCIN": 1400})
    for name, (setup, output, adder) in _ADDER_INPUTS.items():
        total = _latest(total, _later(register(name, {name: 0}, setup, output), adder))
    p = register("P", total, 0, 315)
    delays.outputs |= {"P": _later(p, 119), "PCOUT": _later(p, 315 if p is total else 163)}
    return delays


def _later(sources: _Sources, delay: int) -> _Sources:
    return {name: before + delay for name, before in sources.items()}


def _latest(one: _Sources, other: _Sources) -> _Sources:
    return {**one, **{name: max(delay, one.get(name, delay)) for name, delay in other.items()}}
