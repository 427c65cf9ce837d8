"""Check a board's core, or a simulated one, against known answers."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from ecc_soc import Accelerator, self_test
from ecc_soc.driver.serial_bus import erasing, open_bus

from .. import options
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    lines, link = [f"Self-test on {options.place(arguments)}"], {}
    if (port := options.board_port(arguments)) is None:
        with options.simulated(arguments) as device:
            rows = _run_checks(device)
    else:
        with open_bus(port) as bus, erasing(bus) as device:
            rows = _run_checks(device)
        link = {"clock_mhz": bus.clock_hz / 1e6, "retries": bus.retries}
        lines.append(f"Its clock is {link['clock_mhz']:g} MHz. Frames sent again: {bus.retries}")
    for row in rows:
        verdict = "FAILED" if row["error"] else "ok"
        detail = row["error"] or f"{row['cycles']:,} cycles"
        lines.append(f"  {verdict:6}  {row['name']}: {detail}")
    failed = sum(row["error"] is not None for row in rows)
    lines.append(f"{len(rows) - failed} passed, {failed} failed")
    data = {"passed": len(rows) - failed, "failed": failed, "checks": rows}
    data |= {"max_bits": device.max_bits, "curve_bits": device.curve_bits, **link}
    return Result(data, "\n".join(lines), passed=bool(rows) and not failed)


def _run_checks(device: Accelerator) -> list[dict[str, Any]]:
    return [asdict(result) for result in self_test(device)]
