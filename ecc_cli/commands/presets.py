"""List the cores and their options, from the stored figures. Nothing is compiled or simulated."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from ecc_boards.catalog import BOARDS
from ecc_core import Command, Configuration
from ecc_core.config.options import MANY, OPTIONS, with_options
from ecc_core.config.presets import BASES

from ..benchmark import scaling, stored
from ..benchmark.labels import OPERATIONS, RESOURCES
from ..result import Result

Entry = dict[str, Any]

_BASE_OPERATIONS = ("P-256", "stored_sign", "RSA-2048 sign blinded", "cycles")
_OWN_OPERATIONS = {"Curve25519": ("x25519",), "secp256k1": ("secp256k1",), "P-384": ("P-384",)}
_SECTIONS = {
    ("base", False): "Bases to choose from",
    ("option", False): "Options, each after a +, as in --core fast+rsa+keys",
    ("base", True): "Bases for comparison with the papers",
}
_NOTES = (
    "Cycles are from RTL simulation, area from Yosys, and clock rates from nextpnr. Times are on "
    "an ECP5. A board fits by counts alone: the core's area on that board's family, where it was "
    "measured, against the part's resources. Your own logic needs room too."
)
_WIDTH, _INDENT = 100, 14


def configure(parser: ArgumentParser) -> None:
    """The subcommand has no options of its own."""


def run(arguments: Namespace) -> Result:
    entries = describe(stored.load())
    paragraphs = []
    for section, title in _SECTIONS.items():
        chosen = (each for each in entries if (each["kind"], each["is_comparison"]) == section)
        paragraphs += [f"{title}\n{'=' * len(title)}", *map(_paragraph, chosen)]
    paragraphs.append(textwrap.fill(_NOTES, _WIDTH))
    return Result({"presets": entries}, "\n\n".join(paragraphs))


def describe(figures: dict[str, Any]) -> list[Entry]:
    """Returns the JSON entry of each base and each option."""
    entries = []
    for name, base in BASES.items():
        entry = {"name": name, "kind": "base", "purpose": base.purpose}
        entry |= {"is_comparison": base.is_comparison, "commands": _commands(base.configuration)}
        entries.append(
            entry | _measured(figures, name, _OWN_OPERATIONS.get(name, _BASE_OPERATIONS))
        )
    for name, option in OPTIONS.items():
        sample, operation = stored.OPTION_SAMPLES[name]
        core = BASES[sample.split("+")[0]].configuration
        added = [c for c in _commands(with_options(core, [name])) if c not in _commands(core)]
        entry = {"name": name, "kind": "option", "purpose": option.purpose}
        entry |= {"is_comparison": False, "commands": added}
        entries.append(entry | _measured(figures, sample, [operation]))
    return [*entries, _many_cores(figures)]


def _many_cores(figures: dict[str, Any]) -> Entry:
    """The option's figures are those of a full chip. Its cycles are for each job of a batch."""
    name = scaling.NAMES[0]
    queue = figures.get("queues", {}).get(name, {})
    core = {"operations": queue.get("cycles_a_job", {})}
    core |= {"ecp5": queue["parts"][scaling.LARGEST]} if "parts" in queue else {}
    entry = {"name": MANY, "kind": "option", "purpose": "N cores behind one job queue"}
    entry |= {"is_comparison": False, "commands": []}
    return entry | _measured(figures | {"cores": {name: core}}, name, ["verify_with_table"])


def _commands(core: Configuration) -> list[str]:
    return [command.name for command in Command if core.supports(command)]


def _measured(figures: dict[str, Any], name: str, operations: Sequence[str]) -> Entry:
    """Returns a core's area by family, its speed at `operations`, and the boards that it fits."""
    core = stored.with_times(figures["cores"]).get(name, {})
    area = {
        family: {key: core[family].get(key) for key in (*RESOURCES, "fmax_mhz")}
        for family in stored.FAMILIES
        if family in core
    }
    cycles, times = stored.cycle_counts(core) | figures["hashing"], core.get("time_ms", {})
    speed = [
        {"operation": OPERATIONS.get(key, key), "cycles": cycles[key], "time_ms": times.get(key)}
        for key in operations
        if key in cycles
    ]
    boards = [
        name
        for name, board in BOARDS.items()
        if board.family.name in area and board.part.fits(area[board.family.name])
    ]
    return {"measured_on": name, "area": area, "speed": speed, "boards": boards}


def _paragraph(entry: Entry) -> str:
    lines = [(entry["name"], entry["purpose"])]
    lines += [(f"  {label}", text) for label, text in _facts(entry) if text]
    return "\n".join(
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=label.ljust(_INDENT),
            subsequent_indent=" " * _INDENT,
            break_on_hyphens=False,
        )
        for label, text in lines
    )


def _facts(entry: Entry) -> Iterator[tuple[str, str]]:
    """Yields the label and the text of each line below an entry's purpose."""
    is_option = entry["kind"] == "option"
    yield "adds" if is_option else "commands", ", ".join(entry["commands"])
    if is_option:
        yield "measured on", entry["measured_on"]
    for family, area in entry["area"].items():
        clock = f"; {area['fmax_mhz']} MHz" if area["fmax_mhz"] else ""
        yield family, ", ".join(f"{area[key]:,} {word}" for key, word in RESOURCES.items()) + clock
    for each in entry["speed"]:
        time = f", {each['time_ms']} ms" if each["time_ms"] else ""
        yield "speed", f"{each['operation']}: {each['cycles']:,} cycles{time}"
    yield "fits", ", ".join(entry["boards"]) or ("no board" if entry["area"] else "not measured")
