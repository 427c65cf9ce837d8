"""Boot a signed image on the RISC-V system, whose ROM verifies it on the core."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ecc_soc import riscv
from ecc_soc.keys import load_signature
from ecc_soc.riscv.board import boot_board
from ecc_soc.riscv.layout import MAX_IMAGE_BYTES
from ecc_soc.riscv.simulated import DEFAULT_MAX_CYCLES
from fpmm.support.files import read_bytes

from .. import boot_key
from ..console import say
from ..options import add_core, integer_from
from ..result import Result

_ENDINGS = {
    "ebreak": "The image booted, and stopped at ebreak",
    "fault": "The image booted, and stopped at a bad instruction or address",
    "refused": "The image was refused",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "image", type=Path, metavar="IMAGE", help=f"a flat binary, up to {MAX_IMAGE_BYTES} bytes"
    )
    parser.add_argument(
        "--signature", required=True, type=Path, metavar="SIG", help="the image's signature"
    )
    boot_key.add_options(parser, required=True)
    add_core(parser, note="default: default+sha2")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--max-cycles",
        type=integer_from(1, 2**63),
        default=DEFAULT_MAX_CYCLES,
        metavar="N",
        help=f"stop this many cycles after the reset (default: {DEFAULT_MAX_CYCLES})",
    )
    where.add_argument(
        "--device",
        metavar="PORT",
        help="send the image to a board built with --top soc, at this serial port or pyserial URL",
    )


def run(arguments: Namespace) -> Result:
    if arguments.device is not None and arguments.min_version:
        raise ValueError("A board's ROM has its own --min-version, from fpmm build")
    image, encoded = read_bytes(arguments.image), load_signature(arguments.signature)
    riscv.frame(image, b"")  # refuses a large image before any passphrase or simulation
    key = boot_key.read_signing_key(arguments)
    trusted = boot_key.boot_key(key, arguments.hash).from_version(arguments.min_version)
    signature = boot_key.rom_signature(key, encoded, trusted.number_bytes)
    live = not arguments.json and sys.stdout is not None and sys.stdout.isatty()
    show = _show if live else lambda output: None
    if arguments.device is not None:
        booted, output = boot_board(arguments.device, image, signature, show=show)
        data = {"booted": booted, "cycles": None}
        verdict = "The image booted." if booted else "The image was refused."
    else:
        core = arguments.core.configuration
        core = core if arguments.core.named else replace(core, sha2=True)
        limits = {"core": core, "max_cycles": arguments.max_cycles}
        ran = riscv.boot(trusted, image, signature, show=show, **limits)
        booted, output, verdict = ran.booted, ran.output, _verdict(ran)
        data = {"booted": booted, "cycles": ran.cycles, "boot_cycles": ran.boot_cycles}
        data["ended"] = ran.ended
    data["output"] = output.decode("utf-8", "replace")
    shown = "" if live else _printable(output)
    gap = "\n" if output[-1:] not in (b"", b"\n") else ""
    return Result(data, shown + gap + verdict, passed=booted)


def _verdict(ran: riscv.Boot) -> str:
    if ran.ended == "max-cycles":
        state = "booted, and was still running" if ran.booted else "had not booted"
        return f"The image {state} at --max-cycles, after {ran.cycles:,} cycles."
    return f"{_ENDINGS[ran.ended]} after {ran.cycles:,} cycles."


def _printable(output: bytes) -> str:
    """Returns a program's output with its control characters escaped, to protect the terminal."""
    text = output.decode("ascii", "backslashreplace").replace("\r", "")
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def _show(output: bytes) -> None:
    say(_printable(output), end="")
