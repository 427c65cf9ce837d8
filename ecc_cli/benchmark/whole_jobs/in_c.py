"""The jobs through the C driver, as the cycles of the RISC-V system's PicoRV32 on its bus."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import utils

import ecc_soc
from ecc_core import Command, Configuration
from ecc_soc.export.c import curve_identifier
from ecc_soc.riscv import BootKey, boot, compile_program
from fpmm.flow import ToolError

from .jobs import LONG, RSA, Job, Step

_SOURCE = Path(__file__).parents[1] / "firmware" / "whole_jobs.c"
_MAX_CYCLES = 1 << 32
_log = logging.getLogger(__name__)


def measure(core: Configuration, jobs: Sequence[Job], key: str) -> dict[Job, dict[str, float]]:
    """Returns each job's cycles, under `key`. If a compiler is missing, warns and returns none."""
    if not (core.supports(Command.VERIFY) or core.supports(Command.ED25519_VERIFY)):
        return {}  # the system could not boot
    try:
        image = compile_program(_SOURCE, options=["-O2"], headers={"jobs.h": _header(jobs)})
        run = boot(*_signed(core, jobs, image), core=core, max_cycles=_MAX_CYCLES)
    except ToolError as error:
        _log.warning("Leaving out the jobs in C. %s", error)
        return {}
    output = run.output.decode("ascii", "replace")
    lines = re.findall(r"^cycles (\w+)((?: \w+)+)$", output, re.MULTILINE)
    if len(lines) != len(jobs):
        raise ecc_soc.DeviceError(f"A job in C failed: {output!r}")
    for job, (_, results) in zip(jobs, lines, strict=True):
        for step, result in zip(job.steps, results.split(), strict=True):
            step.check(_parsed(step, bytes.fromhex(result)))
    return {job: {key: int(cycles, 16)} for job, (cycles, _) in zip(jobs, lines, strict=True)}


def _signed(core: Configuration, jobs: Sequence[Job], image: bytes) -> tuple[BootKey, bytes, bytes]:
    """Returns a boot key that the core takes, the image, and its signature."""
    steps = (step for job in jobs for step in job.steps if step.curve)
    with ecc_soc.simulate(core) as device:
        if (step := next(steps, None)) is None or step.curve is None:
            seed = bytes(32)
            key = BootKey.ed25519(device.ed25519_public_key(seed))
            return key, image, device.ed25519_sign(seed, image)
        curve, scalar = step.curve, step.curve.n // 3
        halves = device.ecdsa_sign(curve, scalar, hashlib.sha256(image).digest())
        key = BootKey.ecdsa(curve, device.public_key(curve, scalar))
    return key, image, b"".join(half.to_bytes(key.number_bytes) for half in halves)


def _parsed(step: Step, result: bytes) -> bytes | bool:
    """Returns what the program printed for a step, in the form that `Step.check` takes."""
    if step.action == "verify":
        return result == b"\1"
    if step.action == "sign" and step.curve:
        half = len(result) // 2
        return utils.encode_dss_signature(*map(int.from_bytes, (result[:half], result[half:])))
    return result


def _header(jobs: Sequence[Job]) -> str:
    """Returns jobs.h, which lists the steps. A step with no action ends each job."""
    rows = (row for job in jobs for row in (*map(_initialiser, job.steps), "{0}"))
    return f"#define LONGEST {LONG}\nstatic const step steps[] = {{{', '.join(rows)}}};\n"


def _initialiser(step: Step) -> str:
    fields = {"action": step.action.upper(), "message_bytes": step.message_bytes}
    fields["is_known"] = int(step.known)
    arrays = {"signature": step.answer} if step.action == "verify" else {}
    if step.kind == RSA:
        k = step.key.private_numbers()
        numbers = (k.public_numbers.n, k.public_numbers.e, k.d, k.p, k.q, k.dmp1, k.dmq1, k.iqmp)
        octets = (each.to_bytes((each.bit_length() + 7) // 8) for each in numbers)
        n, e, d, *primes = (f"{{{_array(each)}, {len(each)}}}" for each in octets)
        fields["rsa"] = f"&(const ecc_rsa_key){{{n}, {e}, {d}, {{{', '.join(primes)}}}}}"
    elif curve := step.curve:
        size, point = (curve.bits + 7) // 8, step.public_key.public_numbers()
        fields["curve"] = f"&{curve_identifier(curve)}"
        arrays["private_key"] = step.key.private_numbers().private_value.to_bytes(size)
        arrays["public_key"] = point.x.to_bytes(size) + point.y.to_bytes(size)
        if step.action == "verify":
            halves = utils.decode_dss_signature(step.answer)
            arrays["signature"] = b"".join(half.to_bytes(size) for half in halves)
    else:
        arrays["private_key"] = step.key.private_bytes_raw()
        arrays["public_key"] = step.public_key.public_bytes_raw()
    fields |= {name: _array(content) for name, content in arrays.items()}
    return f"{{{', '.join(f'.{name} = {value}' for name, value in fields.items())}}}"


def _array(content: bytes) -> str:
    return f"(const uint8_t[]){{{', '.join(map(str, content))}}}"
