"""Compiles C for the system's CPU, with the Clang and LLD inside ziglang."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from fpmm.flow.tools import run
from fpmm.support.cleanup import scratch_directory
from fpmm.support.extras import require

from ..export.c import FIRMWARE, driver_files
from . import layout

BOOT = FIRMWARE / "boot"
_TARGET = ("--target=riscv32-unknown-elf", "-march=rv32imc", "-ffreestanding", "-nostdinc")
_SMALL = ("-Os", "-ffunction-sections", "-fdata-sections", "-fno-asynchronous-unwind-tables")


def compile_flat(
    sources: Iterable[Path],
    script: str,
    *,
    options: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
) -> bytes:
    """Compiles `sources` with the C driver, and returns the binary that `script` lays out."""
    zig = require("ziglang", extra="riscv") / "zig"
    clang = [str(zig), "clang", *_TARGET, *_SMALL, "-isystem", str(zig.parent / "lib" / "include")]
    with scratch_directory() as directory:
        files = driver_files() | {"system_map.h": layout.header(), "link.ld": script}
        for name, text in (files | dict(headers or {})).items():
            (directory / name).write_text(text, "utf-8")
        paths = [*(path.absolute() for path in sources), *sorted(directory.glob("*.c"))]
        objects = [f"{index}.o" for index in range(len(paths))]
        for path, output in zip(paths, objects, strict=True):
            command = [*clang, "-I.", f"-I{BOOT}", *options, "-c", str(path), "-o", output]
            run("The RISC-V compiler", command, directory)
        link = [str(zig), "ld.lld", "-T", "link.ld", "--gc-sections", "--oformat=binary"]
        run("The RISC-V linker", [*link, "-o", "flat.bin", *objects], directory)
        return (directory / "flat.bin").read_bytes()


def _script(base: int, room: int, *, ram_base: int) -> str:
    """Returns the linker script for `room` bytes at `base`, with the stack at the RAM's end."""
    return f"""
ENTRY(_start)
MEMORY {{ image : ORIGIN = {base:#x}, LENGTH = {room:#x} }}
SECTIONS {{
    .text : {{ KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }} > image
    .data : {{ data_start = .; *(.data .data.* .sdata .sdata.*) }} > image
    .bss : {{ bss_start = .; *(.bss .bss.* .sbss .sbss.* COMMON) bss_end = .; }} > image
    /DISCARD/ : {{ *(.eh_frame) }}
}}
stack_top = {ram_base + layout.RAM_BYTES:#x};
ASSERT({int(base == ram_base)} || bss_end == data_start, "error: a ROM cannot hold variables")
"""


def compile_program(
    *sources: str | os.PathLike[str],
    options: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    ram_base: int = layout.RAM_BASE,
) -> bytes:
    """Compiles C files into an image to sign and boot. The CPU halts when their `main` returns.

    The files may include system.h, sha2.h, ecc.h, ecc_curves.h and `headers`, which are texts by
    name. `options` go to Clang. There is no C library, apart from `memset` and `memcpy`. For
    another SoC, `ram_base` is the start of 64 KiB of its RAM.
    """
    paths = [BOOT / "start.c", BOOT / "sha2.c", *map(Path, sources)]
    script = _script(ram_base, layout.MAX_IMAGE_BYTES, ram_base=ram_base)
    return compile_flat(paths, script, options=options, headers=headers)


@cache
def boot_code(*, sha2: bool = False) -> bytes:
    """Returns the boot ROM's code, without its key. With `sha2` the code needs the hash engine."""
    paths = [BOOT / name for name in ("start.c", "sha2.c", "boot.c")]
    script = _script(layout.ROM_BASE, layout.KEY_BASE - layout.ROM_BASE, ram_base=layout.RAM_BASE)
    whole = "-flto"  # without it, the code that hashes in software does not fit
    return compile_flat(paths, script, options=[f"-DBOOT_HAS_SHA2={int(sha2)}", whole])


def driver_sizes() -> dict[str, int]:
    """Returns the C driver's bytes for RV32IMC at -Os: all of ecc.h, and ECDSA verifying alone."""
    everything = re.findall(r"\b(ecc_\w+)\(ecc_device", driver_files()["ecc.h"])
    wanted = {"driver": everything, "verify": ["ecc_init", "ecc_load_curve", "ecc_verify"]}
    flat = "SECTIONS { .text 0 : { *(.text .text.* .rodata .rodata.* .srodata .srodata.*) } }"
    return {
        f"{part}_bytes": len(compile_flat([], f"ENTRY(ecc_init) EXTERN({' '.join(names)}) {flat}"))
        for part, names in wanted.items()
    }
