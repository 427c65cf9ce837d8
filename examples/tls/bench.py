"""Builds Mbed TLS with the PSA driver, and runs programs against simulated cores."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ecc_soc
from ecc_core import Command
from fpmm.sim.compiled import CompiledSimulation

HERE = Path(__file__).resolve().parent
CORE = "full"
SUITE = "test_suite_psa_crypto"
# TLS and X.509 reach a driver only with the first.
DEFINES = ("-DMBEDTLS_USE_PSA_CRYPTO", "-DMBEDTLS_THREADING_C", "-DMBEDTLS_THREADING_PTHREAD")
NOT_OFFERED = {"x448", "FFDH", "RSA key generation"}
_TIMEOUT = 3600  # seconds


class CheckError(Exception):
    """A step failed, or did not do what it should."""


@dataclass(frozen=True)
class Run:
    """What a program printed, and how often the core and the software did each thing."""

    status: int
    output: str
    core: Counter[str]
    software: Counter[str]

    @property
    def fallbacks(self) -> list[str]:
        """What ran in software although the driver offers it."""
        return sorted(set(self.software) - NOT_OFFERED)


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} × {name}" for name, count in counts.items()) or "nothing"


@cache
def simulator(core: str) -> str:
    """The shared library that simulates a preset."""
    print(f"  Building the simulator of {core}, unless it is cached", flush=True)
    with ecc_soc.simulate_bus(core) as bus:
        if not isinstance(bus.simulation, CompiledSimulation):
            raise CheckError("The simulated core needs a C++ compiler")
        return str(bus.simulation.library)


class Bench:
    """A folder with the driver in ecc/, a hooked copy of Mbed TLS in mbedtls/, and programs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def call(self, *command: str | Path) -> str:
        """Runs a tool in the folder, and returns its output, which is shown only if it fails."""
        ran = subprocess.run(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if ran.returncode != 0:
            raise CheckError(f"{' '.join(map(str, command))} failed:\n{ran.stdout[-4000:]}")
        return ran.stdout

    def build_library(self, source: Path) -> None:
        self.call(sys.executable, "-m", "ecc_cli", "generate", "--core", CORE, "--out", "ecc")
        self.call(sys.executable, "ecc/psa/hook_mbedtls.py", source.resolve(), "mbedtls")
        self._make("library", "static")

    def build_driver(self) -> None:
        sources = [*self.folder.glob("ecc/*.c"), *self.folder.glob("ecc/psa/*.c")]
        sources += [HERE / "simulated_core.c", HERE / "watch.c"]
        self.call("cc", "-O2", *DEFINES, "-Imbedtls/include", "-Iecc", "-c", *sources)

    def build_program(self, source: Path) -> Path:
        options = ["-O2", *DEFINES, "-Imbedtls/include", "-Iecc", "-o", source.stem, source]
        self.call("cc", *options, *self._linked("."))
        return self.folder / source.stem

    def build_suite(self) -> Path:
        """Mbed TLS's own Makefile builds its tests, and is given the driver to link."""
        self._make("tests", SUITE, f"LDFLAGS={' '.join(self._linked('../..'))}", "GEN_FILES=")
        return self.folder / "mbedtls" / "tests" / SUITE

    def run(
        self, program: Path, *arguments: str, attached: bool = True, secret: bytes | None = None
    ) -> Run:
        """Runs a program in its own folder, and prints its last line and who computed.

        With a device secret, which goes in the file `secret`, a `vault` core comes before `full`.
        """
        log = self.folder / "log"
        log.write_text("")
        environment = {"ECC_LOG": str(log)}
        if attached:
            environment["ECC_SIMULATOR"] = simulator(CORE)
        if secret is not None:
            (fuses := self.folder / "secret").write_bytes(secret)
            environment |= {"ECC_VAULT": simulator("vault"), "ECC_SECRET": str(fuses)}
        started = time.monotonic()
        ran = subprocess.run(
            [program, *arguments],
            cwd=program.parent,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_TIMEOUT,
        )
        events = [line.split(" ", 1) for line in log.read_text().splitlines()]
        core = Counter(Command(int(what)).name for who, what in events if who == "core")
        software = Counter(what for who, what in events if who == "software")
        last = ran.stdout.strip().rpartition("\n")[2]
        print(f"  {last} ({time.monotonic() - started:.1f} s)")
        print(f"  On the core: {listed(core)}\n  In software: {listed(software)}", flush=True)
        return Run(ran.returncode, ran.stdout, core, software)

    def _make(self, directory: str, *arguments: str) -> None:
        options = [f"-j{os.cpu_count()}", f"CFLAGS=-O1 {' '.join(DEFINES)}"]
        self.call("make", "-C", f"mbedtls/{directory}", *options, *arguments)

    def _linked(self, folder: str) -> list[str]:
        """The linker's arguments, for one that sees the bench's folder as `folder`."""
        watched = re.findall(r"^WATCH\((\w+)", (HERE / "watch.c").read_text("utf-8"), re.MULTILINE)
        return [
            *(f"{folder}/{path.name}" for path in sorted(self.folder.glob("*.o"))),
            *(f"-Wl,--wrap={name}" for name in watched),
            f"-L{folder}/mbedtls/library",
            *("-lmbedtls", "-lmbedx509", "-lmbedcrypto", "-ldl", "-lpthread"),
        ]


def require_tools(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        raise CheckError(f"This example needs {' and '.join(missing)}")
