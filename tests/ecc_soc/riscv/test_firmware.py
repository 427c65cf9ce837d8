"""The boot ROM's hash against hashlib, and the driver as RV32 code."""

import ctypes
import hashlib
import random
import re
import subprocess

import pytest

from ecc_core.curves import P256
from ecc_soc.riscv import compile_program, toolchain
from fpmm.flow import ToolError
from tests.support.c_driver import STRICT, needs_cc
from tests.support.command import ROOT


@needs_cc
def test_sha2_at_every_length_around_its_padding(tmp_path):
    library = tmp_path / "sha2.so"
    options = [*STRICT, "-shared", "-fPIC", "-o", library, toolchain.BOOT / "sha2.c"]
    subprocess.run(["cc", *options], check=True)
    sha2, message = ctypes.CDLL(str(library)).sha2, random.Random(1).randbytes(70_000)
    prefixed = ctypes.CDLL(str(library)).sha2_prefixed
    for size in (28, 32, 48, 64):
        for length in (*range(260), len(message)):
            digest = ctypes.create_string_buffer(size + 1)
            sha2(digest, size, message, length)
            assert digest.raw == hashlib.new(f"sha{8 * size}", message[:length]).digest() + b"\0"
            if cut := min(length, 64):
                prefixed(digest, size, message[:cut], cut, message[cut:length], length - cut)
                assert digest.raw[:size] == hashlib.new(f"sha{8 * size}", message[:length]).digest()


def test_the_driver_fits_a_boot_rom():
    sizes = toolchain.driver_sizes()
    assert 500 < sizes["verify_bytes"] < sizes["driver_bytes"] < 7600


def test_a_compiler_error_is_one_line(tmp_path):
    (tmp_path / "bad name.c").write_text("int main(void) { return missing; }")
    with pytest.raises(ToolError, match=re.escape("undeclared identifier 'missing'")):
        compile_program(tmp_path / "bad name.c")


def test_the_c_in_the_manual_links(tmp_path):
    page = (ROOT / "docs/guides/c-driver.md").read_text("utf-8")
    code = "".join(re.findall(r"```c\n(.*?)```", page, re.S))
    main = "int main(void) { static uint8_t n[32]; return is_signed(n, n, n, n, n); }\n"
    (tmp_path / "manual.c").write_text(code + main)
    assert P256.n.to_bytes(32) in compile_program(tmp_path / "manual.c", options=["-Werror"])
