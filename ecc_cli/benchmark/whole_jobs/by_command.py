"""The jobs through the `fpmm` command, as the wall time of its processes on a simulated core."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from ecc_soc import DeviceError
from fpmm.support.cleanup import scratch_directory

from .jobs import Job, Step

_OPTIONS = {
    "ecdh": ("--key", "private.pem", "--peer", "public.pem"),
    "sign": ("--key", "private.pem", "--out", "made.sig", "message"),
    "verify": ("--key", "public.pem", "--signature", "given.sig", "message"),
}


def measure(core: str, jobs: Sequence[Job]) -> dict[Job, dict[str, float]]:
    """Returns each job's seconds, once a first run has cached the simulator and the bytecode."""
    steps = [*dict.fromkeys(step for job in jobs for step in job.steps)]
    with scratch_directory() as directory:
        _seconds(core, steps[0], directory)
        seconds = {step: _seconds(core, step, directory) for step in steps}
    return {
        job: {"command_seconds": round(sum(map(seconds.__getitem__, job.steps)), 2)} for job in jobs
    }


def _seconds(core: str, step: Step, directory: Path) -> float:
    files = {
        "private.pem": step.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        "public.pem": step.public_key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
        "message": step.message,
        "given.sig": step.answer,
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)
    (directory / "made.sig").unlink(missing_ok=True)
    command = [sys.executable, "-m", "ecc_cli", step.action, "--core", core, "--json"]
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(directory / "bytecode")}
    started = time.perf_counter()
    done = subprocess.run(
        [*command, *_OPTIONS[step.action]],
        cwd=directory,
        env=os.environ | caching,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        raise DeviceError(f"`fpmm {step.action}` failed: {done.stderr or done.stdout}")
    report = json.loads(done.stdout)
    made = report.get("secret") or report.get("signature")
    step.check(report["valid"] if step.action == "verify" else bytes.fromhex(made))
    return seconds
