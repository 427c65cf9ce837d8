"""Check a board's core, or a simulated one, against known answers."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from ecc_core.curves import Curve
from ecc_soc import Accelerator, self_test
from ecc_soc.driver.advice import built_for
from ecc_soc.serial.bus import SerialBus

from .. import options
from ..result import Result


def configure(parser: ArgumentParser) -> None:
    options.add_simulated_core(parser)


def run(arguments: Namespace) -> Result:
    lines, link = [f"Self-test on {options.place(arguments)}"], {}
    own = arguments.core.configuration.fixed_curve  # a board with a custom curve needs `--core` too
    curve = own if isinstance(own, Curve) else None
    if (port := options.board_port(arguments)) is None:
        with options.simulated(arguments) as device:
            rows = _run_checks(device, curve)
    else:
        with options.board(arguments, port) as (bus, device):
            rows = _run_checks(device, curve)
            if isinstance(bus, SerialBus):
                link = {"clock_mhz": bus.link.clock_hz / 1e6, "baud": bus.link.baud}
                link["retries"] = bus.link.retries
    if link:
        lines.append(
            f"Its clock is {link['clock_mhz']:g} MHz, and the line is at {link['baud']:,} baud. "
            f"Frames sent again: {link['retries']}"
        )
    for row in rows:
        verdict = "FAILED" if row["error"] else "ok"
        detail = row["error"] or (row["cycles"] is not None and f"{row['cycles']:,} cycles")
        lines.append(f"  {verdict:6}  {row['name']}{f': {detail}' if detail else ''}")
    failed = sum(row["error"] is not None for row in rows)
    lines.append(f"{len(rows) - failed} passed, {failed} failed")
    data = {"passed": len(rows) - failed, "failed": failed, "checks": rows}
    data |= {"max_bits": device.max_bits, "curve_bits": device.curve_bits, **link}
    return Result(data, "\n".join(lines), passed=bool(rows) and not failed)


def _run_checks(device: Accelerator, curve: Curve | None) -> list[dict[str, Any]]:
    if "one_curve" in device.features and not (curve or device.only_curve):
        raise ValueError(f"{built_for(None)}, whose numbers it cannot tell: give its --core too")
    return [asdict(result) for result in self_test(device, curve=curve)]
