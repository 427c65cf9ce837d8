"""The benchmark's figures as tables, beside its goals and other accelerators."""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

from ecc_core.gateware.interlock import STALLS

from ..tables import table
from .cycles import CURVES

Figures = dict[str, Any]
BASELINE = "baseline"

IPECC = {
    "system": "IPECC (ANSSI), 16 DSP",
    "cycles": 1_421_113,
    "time_ms": 13.6,
    "source": "Its portable VHDL at commit 1e7181f9, fixed at 256 bits, without blinding; "
    "Verilator, and Yosys and nextpnr on the same ECP5 with one seed. Not rerun here",
}
PEERS = [
    IPECC,
    {
        "system": "Amiet et al., 20 DSP",
        "cycles": 440_000,
        "time_ms": 1.96,
        "source": "Their paper: adding at every bit, on a Virtex-7 at 225 MHz",
    },
    {
        "system": "OpenTitan OTBN, with blinding",
        "cycles": 670_089,
        "time_ms": None,
        "source": "lowRISC/opentitan, hw/ip/otbn/doc/otbn_intro.md",
    },
    {
        "system": "Cortex-M4 assembly, P-256 only",
        "cycles": 906_000,
        "time_ms": None,
        "source": "Emill/P256-Cortex-M4, README.md",
    },
]

_OPERATIONS = {
    "sign_without_table": "ECDSA sign, no table",
    "verify": "ECDSA verify",
    "table": "Building the table",
    "sign": "ECDSA sign",
    "load_25519": "Curve25519 setup",
    "x25519": "X25519",
    "ed25519_sign": "Ed25519 sign",
    "ed25519_verify": "Ed25519 verify",
    **{
        f"{key}{suffix}": f"{label}{suffix}"
        for key, label in (
            ("ladder_cycles", "Ladder"),
            ("cycles", "Product"),
            ("setup_cycles", "Setup"),
        )
        for suffix in ("", ", one F44")
    },
}


def _time(figures: Figures, core: str, curve: str = "P-256") -> float:
    return figures["cores"][core]["time_ms"][curve]


def _p256(figures: Figures, core: str = "default") -> int:
    return figures["cores"][core]["cycles"]["P-256"]


def _logic_time(figures: Figures, core: str) -> float:
    return _p256(figures, core) * figures["cores"][core]["xc7"]["logic_ns"]


def _at(*path: str) -> Callable[[Figures], Any]:
    return lambda figures: reduce(operator.getitem, path, figures)


def _operation(core: str, name: str) -> Callable[[Figures], int]:
    return _at("cores", core, "operations", name)


_AT_MOST, _AT_LEAST = "at most", "at least"
_GOALS: list[tuple[str, str, float, Callable[[Figures], float]]] = [
    ("default: P-256 on ECP5, ms", _AT_MOST, 1.0, lambda f: _time(f, "default")),
    ("default: speed-up", _AT_LEAST, 2.5, lambda f: _time(f, BASELINE) / _time(f, "default")),
    ("default: P-521 on ECP5, ms", _AT_MOST, 8.4, lambda f: _time(f, "default", "P-521")),
    ("default: signing on ECP5, ms", _AT_MOST, 0.7, lambda f: _time(f, "default", "sign")),
    ("default: verifying on ECP5, ms", _AT_MOST, 1.25, lambda f: _time(f, "default", "verify")),
    ("default: LUT on xc7", _AT_MOST, 4500, _at("cores", "default", "xc7", "lut")),
    ("default: block RAM on xc7", _AT_MOST, 16, _at("cores", "default", "xc7", "bram")),
    ("full: cycles / default's", _AT_MOST, 1.03, lambda f: _p256(f, "full") / _p256(f)),
    ("full: RSA-2048 verifying, cycles", _AT_MOST, 130_000, _operation("full", "RSA-2048 verify")),
    ("full: RSA-2048 signing, cycles", _AT_MOST, 2_600_000, _operation("full", "RSA-2048 sign")),
    ("full: DSP on ECP5", _AT_MOST, 20, _at("cores", "full", "ecp5", "dsp")),
    ("xc7: P-256 cycles", _AT_MOST, 110_000, _at("cores", "xc7", "cycles", "P-256")),
    (
        "xc7: speed-up in cycles x logic delay",
        _AT_LEAST,
        3,
        lambda f: _logic_time(f, BASELINE) / _logic_time(f, "xc7"),
    ),
    ("small: P-256 cycles", _AT_MOST, 750_000, _at("cores", "small", "cycles", "P-256")),
    ("small: MHz on iCE40UP5K", _AT_LEAST, 24, _at("cores", "small", "ice40", "fmax_mhz")),
    ("hardened: cycles / default's", _AT_MOST, 1.6, lambda f: _p256(f, "hardened") / _p256(f)),
    ("fpmm: MHz on ECP5", _AT_LEAST, 200, _at("multipliers", "fpmm", "ecp5", "fmax_mhz")),
    ("fpmm: LUT on xc7", _AT_MOST, 800, _at("multipliers", "fpmm", "xc7", "lut")),
    ("fpmm-17x24: DSP x interval", _AT_MOST, 440, _at("multipliers", "fpmm-17x24", "dsp_cycles")),
    ("simulator: speed-up", _AT_LEAST, 100, _at("simulator", "speedup")),
]


def goals(figures: Figures) -> list[Figures]:
    """Those for which this run has the figures."""
    found = []
    for name, sense, bound, measure in _GOALS:
        with suppress(KeyError):
            value = measure(figures)
            met = value <= bound if sense == _AT_MOST else value >= bound
            goal = f"{sense} {bound:,}"
            found.append({"what": name, "goal": goal, "measured": round(value, 3), "met": met})
    return found


def render(figures: Figures) -> str:
    cores = figures["cores"]
    on_curves = {name: core for name, core in cores.items() if "cycles" in core}
    designs = {**cores, **figures["multipliers"]}
    area_keys = ("dsp", "lut", "ff", "bram", "fmax_mhz", "logic_ns")
    sections = {
        "Cycles of k*P (and of loading the curve)": table(
            ["Core", *CURVES],
            (
                [name, *(_cycles(core, curve) for curve in CURVES)]
                for name, core in on_curves.items()
            ),
        ),
        "Milliseconds on the ECP5": table(
            ["Core", *CURVES],
            ([name, *map(core.get("time_ms", {}).get, CURVES)] for name, core in on_curves.items()),
        ),
        "Other operations (ECDSA is on P-256)": table(
            ["Core", "Operation", "Cycles", "ms on the ECP5"],
            (
                [name, _OPERATIONS.get(what, what), count, core.get("time_ms", {}).get(what)]
                for name, core in cores.items()
                for what, count in core["operations"].items()
                if count and not what.endswith("blinded, setup")
            ),
        ),
        "Area and clock": table(
            ["Design", "Family", "DSP", "LUT", "FF", "Block RAM", "MHz", "Logic ns", "MHz by seed"],
            (
                [name, family, *map(area.get, area_keys), _seeds(area)]
                for name, design in designs.items()
                for family in ("ecp5", "xc7", "ice40")
                if (area := design.get(family))
            ),
        ),
        "Products, and cycles stalled by reason, on P-256": table(
            ["Core", "Products", "Utilisation", *STALLS],
            (
                [name, core["products"], f"{core['utilisation']:.0%}", *core["stalls"].values()]
                for name, core in cores.items()
                if "stalls" in core
            ),
        ),
        "Simulator": table(["What", "Measured"], figures["simulator"].items()),
        "A P-256 verification on the RISC-V system": table(
            ["What", "Measured"], figures.get("secure_boot", {}).items()
        ),
        "Goals": table(
            ["What", "Goal", "Measured", "Met"], (list(goal.values()) for goal in figures["goals"])
        ),
        "Other accelerators, 256 bits": table(
            ["System", "Cycles", "ms", "Source"], (list(peer.values()) for peer in figures["peers"])
        ),
    }
    return "\n\n".join(f"{title}\n\n{body}" for title, body in sections.items())


def _cycles(core: Figures, curve: str) -> str | None:
    if curve not in core["cycles"]:
        return None
    return f"{core['cycles'][curve]:,} ({core['setup_cycles'][curve]:,})"


def _seeds(area: Figures) -> str | None:
    return ", ".join(map(str, area.get("fmax_mhz_by_seed", ()))) or None
