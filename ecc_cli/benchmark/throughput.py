"""The cycles of a batch of jobs through the C driver, from its first access to its last.

The driver runs on the host, so its own instructions take no simulated time. It sleeps until the
interrupt, and each of its accesses takes its cycles on Wishbone.
"""

import ctypes
import hashlib
import random
from collections.abc import Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

from ecc_core import Command, Configuration, Outcome
from ecc_core.curves import Curve, by_name
from ecc_soc import DeviceError, SimulatedBus, simulate_bus
from ecc_soc.export.c import curve_identifier, driver_files
from ecc_soc.references import REFERENCES
from fpmm.flow import ToolError
from fpmm.flow.tools import run
from fpmm.sim.build import find_compiler
from fpmm.support.cleanup import lasting_scratch_directory

JOBS = 128
KINDS = {"verify_with_table": 0, "verify_known": 0, "ecdh": 1, "sign": 2}
"""Each kind of job, by its key in the JSON, with its number in the C program."""

_ANY_CURVE = by_name("brainpoolP256r1")  # whose prime no core could be built for
_KNOWN_KEYS = 2
_FORGED = 16  # one signature in so many
_WAKING_CYCLES = 16
_ECDSA = ec.ECDSA(utils.Prehashed(SHA256()))
_FIELDS = ("key", "x", "y", "digest", "r", "s")


class _Numbers(ctypes.Structure):
    _fields_ = [*((name, c_void_p) for name in _FIELDS), ("status", c_uint32)]


class _Part(ctypes.Structure):
    _fields_ = [("bytes", c_void_p), ("length", c_size_t)]


@dataclass(frozen=True)
class _Job:
    key: ec.EllipticCurvePrivateKey
    peer: ec.EllipticCurvePublicKey
    digest: bytes
    is_forged: bool
    buffers: dict[str, Any]


def curve_for(core: Configuration) -> Curve | None:
    """Returns the curve on which a core's batches are timed, if `cryptography` can check one."""
    own = core.fixed_curve
    if own is not None:
        return own if isinstance(own, Curve) and own in REFERENCES else None
    return _ANY_CURVE if core.supports(Command.SIGN) and core.curve_limit >= 256 else None


def measure(
    core: Configuration, kinds: Sequence[str] = tuple(KINDS), jobs: int = JOBS
) -> dict[str, int]:
    """Returns the cycles for each job in a batch, by kind. A wrong result raises `DeviceError`."""
    if (curve := curve_for(core)) is None:
        return {}
    kinds = [kind for kind in kinds if kind != "verify_known" or core.machine.pages]
    with simulate_bus(core) as bus:
        return {kind: round(_batch(bus, curve, kind, jobs) / jobs) for kind in kinds}


def _batch(bus: SimulatedBus, curve: Curve, kind: str, count: int) -> int:
    library, rng = _library(), random.Random(0)
    known = _KNOWN_KEYS * (kind == "verify_known")
    jobs = [_job(curve, kind, n % known if known else n, n) for n in range(count)]
    numbers = (_Numbers * count)(
        *(tuple(ctypes.addressof(job.buffers[name]) for name in _FIELDS) for job in jobs)
    )

    def sleep(context: int) -> None:
        bus.idle(_WAKING_CYCLES)
        while not bus.simulation.get("irq"):
            bus.idle(_WAKING_CYCLES)

    def draw(context: int, word: Any) -> int:
        word[0] = rng.getrandbits(32)
        return 1

    callbacks = (
        CFUNCTYPE(c_uint32, c_void_p, c_uint32)(lambda _, address: bus.read(address)),
        CFUNCTYPE(None, c_void_p, c_uint32, c_uint32)(lambda _, *access: bus.write(*access)),
        CFUNCTYPE(None, c_void_p)(sleep),
        CFUNCTYPE(c_int, c_void_p, POINTER(c_uint32))(draw),
    )
    loaded = ctypes.byref(c_char_p.in_dll(library, curve_identifier(curve)))
    status, start = library.prepare(*callbacks, loaded, numbers, known), bus.cycles
    if status == Outcome.SUCCESS:
        status = library.run(KINDS[kind], _sha256, numbers, count)
    if status != Outcome.SUCCESS:
        raise DeviceError(f"The C driver has failed with the status {status:#x}")
    if not all(_is_right(kind, job, each.status) for job, each in zip(jobs, numbers, strict=True)):
        raise DeviceError(f"A result of the batch {kind} is wrong")
    return bus.cycles - start


def _job(curve: Curve, kind: str, key_number: int, number: int) -> _Job:
    reference = REFERENCES.get(curve) or ec.BrainpoolP256R1()
    key, other = (
        ec.derive_private_key(random.Random(seed).randrange(1, curve.n), reference)
        for seed in (f"key {key_number}", f"peer {number}")
    )
    peer = (other if kind == "ecdh" else key).public_key()
    digest, is_forged = hashlib.sha256(b"%d" % number).digest(), number % _FORGED == _FORGED - 1
    repeatable = ec.ECDSA(utils.Prehashed(SHA256()), deterministic_signing=True)
    r, s = utils.decode_dss_signature(key.sign(digest, repeatable))
    point, size = peer.public_numbers(), (curve.bits + 7) // 8
    truncated = int.from_bytes(digest) >> max(0, 8 * (len(digest) - size))
    values = key.private_numbers().private_value, point.x, point.y, truncated, r, s ^ is_forged
    buffers = (ctypes.create_string_buffer(value.to_bytes(size), size) for value in values)
    return _Job(key, peer, digest, is_forged, dict(zip(_FIELDS, buffers, strict=True)))


def _is_right(kind: str, job: _Job, status: int) -> bool:
    if kind.startswith("verify"):
        return status == (Outcome.BAD_SIGNATURE if job.is_forged else Outcome.SUCCESS)
    r, s = (job.buffers[name].raw for name in ("r", "s"))
    if kind == "ecdh":
        return status == Outcome.SUCCESS and r == job.key.exchange(ec.ECDH(), job.peer)
    try:
        job.peer.verify(
            utils.encode_dss_signature(*map(int.from_bytes, (r, s))), job.digest, _ECDSA
        )
    except InvalidSignature:
        return False
    return status == Outcome.SUCCESS


@CFUNCTYPE(c_int, c_void_p, POINTER(_Part), c_size_t, c_void_p)
def _sha256(context: int, parts: Any, count: int, output: int) -> int:
    content = b"".join(ctypes.string_at(p.bytes, p.length) for p in parts[:count] if p.length)
    ctypes.memmove(output, digest := hashlib.sha256(content).digest(), len(digest))
    return Outcome.SUCCESS


@cache
def _library() -> ctypes.CDLL:
    if (compiler := find_compiler()) is None:
        raise ToolError("Timing a batch through the C driver needs a C++ compiler")
    directory, files = lasting_scratch_directory() / "throughput", driver_files()
    directory.mkdir(exist_ok=True)
    for name, text in files.items():
        (directory / name).write_text(text, "utf-8")
    sources = [str(Path(__file__).with_name("firmware") / "throughput.c")]
    sources += [name for name in files if name.endswith(".c")]
    options = ["-O1", "-shared", "-fPIC", "-I.", "-o", "batch.so"]
    options += [part for name in sources for part in ("-xc", name)]  # g++ forgets it after a file
    run("The C compiler", [*compiler, *options], directory)
    return ctypes.CDLL(str(directory / "batch.so"))
