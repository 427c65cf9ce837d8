"""Both drivers under Linux: on a mapped file, and on the RTL behind a stand-in for the kernel."""

import ctypes
import errno
import fcntl
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import ecc_soc
from ecc_core import Outcome, Slot
from ecc_core.curves import P256
from ecc_soc import connection, registers
from ecc_soc.driver.transports.uio import UioBus, is_uio, open_uio
from ecc_soc.export.c import driver_files
from ecc_soc.export.descriptions import device_tree
from ecc_soc.export.hosted import hosted_files
from tests.support.c_driver import STRICT, needs_cc
from tests.support.command import ROOT, assert_bad_input, fpmm, fpmm_json
from tests.support.curves import reference

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
UNKNOWN_CORE = 0x100


class Kernel:
    """A core's words, and a descriptor that is readable once its interrupt is unmasked and high."""

    def __init__(self, bus):
        self.bus, self.interrupts, self._lock = bus, 0, threading.Lock()
        self.device, self._own = socket.socketpair()
        self.thread = threading.Thread(target=self._serve)
        self.thread.start()

    def __getitem__(self, index):
        with self._lock:
            return self.bus.read(4 * index)

    def __setitem__(self, index, value):
        with self._lock:
            self.bus.write(4 * index, value)

    def stop(self):
        self._own.shutdown(socket.SHUT_RD)
        self.thread.join()

    def _serve(self):
        while self._own.recv(4) == (1).to_bytes(4, sys.byteorder):
            with self._lock:
                steps = (self.bus.idle(50) or self.bus.simulation.get("irq") for _ in range(4000))
                if any(steps):
                    self.interrupts += 1
                    self._own.send(bytes(4))


@pytest.fixture
def kernel():
    with ecc_soc.simulate_bus() as bus:
        yield (made := Kernel(bus))
        made.stop()


@pytest.fixture
def node(tmp_path):
    (path := tmp_path / "uio0").write_bytes(bytes(1 << registers.ADDRESS_BITS))
    return path


@pytest.fixture
def attached(kernel, monkeypatch):
    @contextmanager
    def opened(path):
        yield (bus := UioBus(kernel, kernel.device.fileno()))
        bus.close()

    monkeypatch.setattr(connection, "open_uio", opened)
    return kernel


def is_locked(path):
    with path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def leave_a_result(bus):
    """As a process does that dies before it erases the core."""
    ecc_soc.Accelerator(bus).public_key(P256, 5)
    assert bus.read(registers.slot_address(Slot.RESULT_X))


def test_a_device_is_known_by_its_name_or_a_link(node):
    (link := node.with_name("ecc")).symlink_to(node)
    assert [*map(is_uio, (node, link, "/dev/ttyUSB0", "socket://uio0:1"))] == [1, 1, 0, 0]


def test_words_are_mapped_at_their_addresses(node):
    with open_uio(node) as bus:
        bus.write(0x3FFC, 0x8765_4321)
        assert (bus.read(0x3FFC), bus.read(0x3FF8)) == (0x8765_4321, 0)
    assert node.read_bytes()[0x3FFC:] == (0x8765_4321).to_bytes(4, sys.byteorder)


def test_turns_do_not_overlap(node):
    def count():
        for _ in range(20):
            with open_uio(node) as bus:
                seen = bus.read(0x100)
                bus.idle(1000)
                bus.write(0x100, seen + 1)

    threads = [threading.Thread(target=count) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    with open_uio(node) as bus:
        assert bus.read(0x100) == 80
        assert is_locked(node)
    assert not is_locked(node)


def test_a_missing_device_and_a_strange_one(node):
    assert_bad_input(fpmm("selftest", "--device", node.with_name("uio9")), "No such file")
    with pytest.raises(ecc_soc.DeviceError, match="No known core"), ecc_soc.connect(node):
        pass
    assert not is_locked(node)


def test_python_sleeps_until_the_interrupt_and_finds_nothing_of_the_last_turn(attached):
    leave_a_result(attached.bus)
    with ecc_soc.connect("/dev/uio0") as accelerator:
        assert attached[registers.slot_address(Slot.RESULT_X) // 4] == 0
        before = attached.interrupts
        assert accelerator.public_key(P256, 77) == reference(P256, 77)
        assert 2 <= attached.interrupts - before < 20  # polling would take 500 rounds
    assert attached[registers.IRQ_ENABLE.address // 4] == 0


def test_the_command(attached):
    found = fpmm_json("mul", "--curve", "P-256", "--scalar", 3, "--device", "/dev/uio0")
    assert (int(found["x"], 16), found["core"]) == (reference(P256, 3)[0], "board")


STAND_IN = """
#include <stdint.h>
extern uint32_t (*access_core)(uint32_t offset, uint32_t value, int writes);
#define ECC_UIO_READ(uio, offset) ((void)uio, access_core(offset, 0, 0))
#define ECC_UIO_WRITE(uio, offset, value) ((void)uio, access_core(offset, value, 1))
"""
PROBES = """
#include "ecc_curves.h"
#include "linux/ecc_uio.h"
uint32_t (*access_core)(uint32_t offset, uint32_t value, int writes);
ecc_uio uio;
int descriptor(void) { return uio.descriptor; }
"""


def library(directory, *options):
    manual = re.search(r"```c\n(.*?)```", (ROOT / "docs/guides/linux.md").read_text("utf-8"), re.S)
    own = {"stand_in.h": STAND_IN, "probes.c": PROBES, "manual.c": manual[1]}
    (directory / "linux").mkdir()
    for name, text in (driver_files() | hosted_files("linux") | own).items():
        (directory / name).write_text(text, "utf-8")
    command = ["cc", *STRICT, *options, "-shared", "-fPIC", "-o", "uio.so"]
    subprocess.run([*command, "linux/ecc_uio.c", *directory.glob("*.c")], cwd=directory, check=True)
    loaded = ctypes.CDLL(str(directory / "uio.so"), use_errno=True)
    return loaded, ctypes.byref(ctypes.c_char.in_dll(loaded, "uio"))


@needs_cc
def test_c_maps_the_device_and_waits_for_python_s_turn(node, tmp_path):
    c, uio = library(tmp_path)
    assert (c.ecc_uio_open(uio, b"/dev/uio99"), ctypes.get_errno()) == (UNKNOWN_CORE, errno.ENOENT)
    assert (c.ecc_uio_open(uio, bytes(node)), ctypes.get_errno()) == (UNKNOWN_CORE, 0)
    waiting = threading.Thread(target=c.ecc_uio_open, args=(uio, bytes(node)))
    with open_uio(node) as bus:
        waiting.start()
        waiting.join(0.2)
        assert waiting.is_alive()
        idle = {registers.ID: registers.IDENTITY, registers.VERSION: 1, registers.FEATURES: 1}
        idle |= {registers.MAX_BITS: 256, registers.STATUS: Outcome.ABORTED << 8}
        for register, value in idle.items():
            bus.write(register.address, value)
    waiting.join()
    assert is_locked(node)
    assert node.read_bytes()[registers.ABORT.address] != 0
    assert c.ecc_uio_close(uio) == Outcome.SUCCESS
    assert not is_locked(node)


@needs_cc
def test_c_sleeps_until_the_interrupt_and_finds_nothing_of_the_last_turn(kernel, node, tmp_path):
    c, uio = library(tmp_path, "-include", "stand_in.h", "-D_DEFAULT_SOURCE=1")
    word = ctypes.c_uint32

    @ctypes.CFUNCTYPE(word, word, word, ctypes.c_int)
    def access(offset, value, writes):
        return kernel.__setitem__(offset // 4, value) or 0 if writes else kernel[offset // 4]

    ctypes.c_void_p.in_dll(c, "access_core").value = ctypes.cast(access, ctypes.c_void_p).value
    leave_a_result(kernel.bus)
    assert c.ecc_uio_open(uio, bytes(node)) == Outcome.SUCCESS
    assert kernel[registers.slot_address(Slot.RESULT_X) // 4] == 0
    os.dup2(kernel.device.fileno(), c.descriptor())
    x, y = (ctypes.create_string_buffer(32) for _ in "xy")
    assert c.ecc_load_curve(uio, c.ecc_p256) == Outcome.SUCCESS
    assert c.ecc_public_key(uio, (77).to_bytes(32), x, y) == Outcome.SUCCESS
    assert (int.from_bytes(x), int.from_bytes(y)) == reference(P256, 77)
    assert 2 <= kernel.interrupts < 20
    assert c.ecc_uio_close(uio) == Outcome.SUCCESS
    assert kernel[registers.slot_address(Slot.RESULT_X) // 4] == 0


@pytest.mark.skipif(not shutil.which("dtc"), reason="needs the device tree compiler")
def test_the_device_tree_s_node():
    tree = f"""/dts-v1/;
/ {{
    #address-cells = <1>; #size-cells = <1>; interrupt-parent = <&gic>;
    gic: gic {{ interrupt-controller; #interrupt-cells = <3>; #address-cells = <0>; }};
    {device_tree("ecc_axil")}
}};"""
    run = subprocess.run(["dtc", "-O", "dts"], input=tree, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "reg = <0x43c00000 0x4000>" in run.stdout
