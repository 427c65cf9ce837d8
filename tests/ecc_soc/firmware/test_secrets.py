"""The drivers leave no secret on the stack, and take no branch on one."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.command import ROOT
from tests.support.psa import needs_psa, write_driver

pytestmark = needs_psa
JOBS = ("ecdsa", "rfc6979", "x25519", "ed25519", "pkcs1", "oaep", "sha512")


def probe(directory, *options, spoil=("", "", "")):
    """`spoil` is a file, a text in it, and what replaces that."""
    sources = [*write_driver(directory), ROOT / "tests" / "support" / "secrets_probe.c"]
    name, old, new = spoil
    if name:
        text = (directory / name).read_text("utf-8")
        assert old in text
        (directory / name).write_text(text.replace(old, new), "utf-8")
    command = ["cc", *options, "-I.", "-o", "probe", *sources, "-lmbedcrypto", "-lpthread"]
    subprocess.run(command, cwd=directory, check=True)
    return directory / "probe"


def statuses(*command, jobs=JOBS):
    environment = {"LD_BIND_NOW": "1"}  # the loader would save registers on the stack
    return {job: subprocess.run([*command, job], env=environment).returncode for job in jobs}


def test_no_secret_stays_on_the_stack(tmp_path):
    assert statuses(probe(tmp_path, "-O2")) == dict.fromkeys(JOBS, 0)


@pytest.mark.sweep
def test_a_secret_on_the_stack_is_noticed(tmp_path):
    jobs = "ecdsa", "x25519", "ed25519", "pkcs1"
    spoil = "ecc.c", "bytes != NULL && length != 0", "0"
    assert statuses(probe(tmp_path, "-O2", spoil=spoil), jobs=jobs) == dict.fromkeys(jobs, 1)


@pytest.mark.sweep
def test_a_hashs_schedule_on_the_stack_is_noticed(tmp_path):
    spoil = "ecc_soft_sha512.c", "frame[index] = 0;", "(void)frame;"
    assert statuses(probe(tmp_path, "-O2", spoil=spoil), jobs=["sha512"]) == {"sha512": 1}


@pytest.mark.sweep
@pytest.mark.skipif(not Path("/usr/include/valgrind/memcheck.h").exists(), reason="needs Valgrind")
@pytest.mark.parametrize("level", ["-O2", "-Os", "leaky"])
def test_no_branch_or_address_depends_on_a_secret(tmp_path, level):
    valgrind = shutil.which("valgrind"), "--quiet", "--error-exitcode=1"
    tainted = "-DTAINTED", "-include", "valgrind/memcheck.h"
    tainted += ("-DECC_DECLASSIFY(object)=VALGRIND_MAKE_MEM_DEFINED(&object, sizeof object)",)
    if level != "leaky":
        assert statuses(*valgrind, probe(tmp_path, level, *tainted)) == dict.fromkeys(JOBS, 0)
        return
    spoil = "psa/ecc_psa_rsa_encryption.c", "index < e->bytes;", "searching && index < e->bytes;"
    leaky = probe(tmp_path, "-O2", *tainted, spoil=spoil)
    assert statuses(*valgrind, leaky, jobs=["pkcs1"]) == {"pkcs1": 1}
