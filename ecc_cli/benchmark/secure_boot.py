"""A P-256 verification on the RISC-V system: with the coprocessor, and in portable C."""

import hashlib
import logging
import re
from pathlib import Path

import ecc_soc
from ecc_core.curves import P256
from ecc_soc.riscv import BootKey, boot, compile_program
from ecc_soc.riscv.toolchain import boot_code, driver_sizes
from fpmm.flow import ToolError

FIRMWARE = Path(__file__).with_name("firmware")
_BYTES = P256.coordinate_bytes
_FIGURES = ("setup_cycles", "coprocessor_cycles", "software_instructions", "software_cycles")
_log = logging.getLogger(__name__)


def _hashed(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest())


def _array(name: str, value: int) -> str:
    items = ", ".join(map(str, value.to_bytes(_BYTES)))
    return f"static const unsigned char {name}[] = {{{items}}};\n"


def measure() -> dict[str, float]:
    """The speed-up and the firmware's sizes; nothing, with a warning, without their compilers."""
    try:
        return {**driver_sizes(), "boot_rom_bytes": len(boot_code()), **verification_speedup()}
    except ToolError as error:
        _log.warning("Leaving out the RISC-V system. %s", error)
        return {}


def verification_speedup() -> dict[str, float]:
    """The CPU's own counts, from call to return. The speed-up charges the curve's loading too."""
    secret, message = _hashed(b"key"), b"sample"
    with ecc_soc.simulate() as accelerator:  # its nonces are RFC 6979's, so the figures repeat
        point = accelerator.multiply(P256, secret)
        r, s = accelerator.ecdsa_sign(P256, secret, hashlib.sha256(message).digest())
        case = {"x": point.x, "y": point.y, "digest": _hashed(message), "r": r, "s": s}
        header = "".join(_array(name, value) for name, value in case.items())
        sources = FIRMWARE / "race.c", FIRMWARE / "p256.c"
        image = compile_program(*sources, options=["-O2"], headers={"case.h": header})
        r, s = accelerator.ecdsa_sign(P256, secret, hashlib.sha256(image).digest())
    run = boot(BootKey.ecdsa(P256, point), image, r.to_bytes(_BYTES) + s.to_bytes(_BYTES))
    output = run.output.decode("ascii", "replace")
    figures = {name: int(count, 16) for name, count in re.findall(r"(\w+)=(\w+)", output)}
    if tuple(figures) != _FIGURES:
        raise ecc_soc.DeviceError(f"A valid signature was not verified: {output!r}")
    setup, coprocessor, _, software = figures.values()
    return {**figures, "speedup": round(software / (setup + coprocessor), 1)}
