"""The switch to a faster rate, on the bridge's RTL at the boards' lowest clock."""

import pytest

from ecc_boards.catalog import BOARDS
from ecc_soc import DeviceError
from ecc_soc.driver.transports.batch import Read, Write, transfer
from ecc_soc.serial import frames
from ecc_soc.serial.bus import SerialBus
from tests.support.line import Wire, lose, memory_line, writes

WORDS = [0, 0xFFFFFFFF, 0x55555555, *(n * 0x9E3779B1 % 2**32 for n in range(13))]


@pytest.fixture
def line():
    return memory_line(30e6)


def works(bus):
    before = writes(line := bus.link._port.line)
    read = transfer(bus, [Write(0, WORDS), Read(0, len(WORDS))])
    return (read, writes(line)) == ([WORDS], before + len(WORDS))


@pytest.mark.parametrize("name", BOARDS)
def test_every_board_s_clock_gives_three_megabaud(name):
    assert frames.divisor(BOARDS[name].clock_mhz * 1e6, 3_000_000)


@pytest.mark.parametrize("error", [-0.025, 0, 0.025])
def test_three_megabaud_with_a_host_that_is_off(line, error):
    wire = Wire(line)
    wire.rate = lambda: wire.baudrate * (1 + error)
    bus = SerialBus(wire)
    assert works(bus)
    assert (bus.link.baud, bus.link.retries, bus.meter.setup_round_trips) == (3_000_000, 0, 3)


@pytest.mark.parametrize(("most", "agreed"), [(2_000_000, 2_000_000), (921_600, 921_600), (0, 0)])
def test_an_adapter_that_silently_keeps_to_a_lower_rate(line, most, agreed):
    wire = Wire(line)
    wire.rate = lambda: wire.baudrate if wire.baudrate <= most else frames.BAUD
    bus = SerialBus(wire)
    assert works(bus)
    assert bus.link.baud == (agreed or frames.BAUD)


def test_an_adapter_that_refuses_a_rate(line):
    class Refusing(Wire):
        def __setattr__(self, name, value):
            if name == "baudrate" and value > 1_000_000:
                raise ValueError("Invalid baud rate")
            super().__setattr__(name, value)

    bus = SerialBus(Refusing(line))
    assert works(bus)
    assert (bus.link.baud, bus.link.retries) == (1_000_000, 0)


def test_the_reply_to_the_switch_is_lost(line):
    faults = iter([bytes, lose])
    bus = SerialBus(Wire(line, homeward=lambda frame: next(faults, bytes)(frame)))
    assert works(bus)
    assert (bus.link.baud, bus.link.retries) == (3_000_000, 1)


@pytest.mark.parametrize("direction", ["outward", "homeward"])
def test_a_line_that_goes_bad_at_the_fast_rate_falls_back_and_writes_once(line, direction):
    bus = SerialBus(wire := Wire(line))
    setattr(wire, direction, lambda frame: frame if wire.baudrate == frames.BAUD else b"")
    assert works(bus)
    assert bus.link.baud == frames.BAUD


def test_a_reset_is_reported_and_the_rate_agreed_again(line):
    bus = SerialBus(Wire(line))
    line.simulation.reset()
    with pytest.raises(DeviceError, match="has been reset"):
        works(bus)
    assert works(bus)
    assert bus.link.baud == 3_000_000


@pytest.mark.parametrize("dies", [False, True])
def test_a_host_may_follow_one_at_the_fast_rate(line, dies):
    def visit():
        bus = SerialBus(Wire(line))
        assert works(bus)
        if not dies:
            bus.link.close()
        return bus

    _, second = visit(), visit()
    assert second.link.retries == dies
