"""The built-in boards, by name. Each is a `Board`, as in a user's file."""

from typing import ClassVar

from amaranth.build import Attrs, Clock, Pins, PinsN, Resource
from amaranth.vendor import LatticePlatform
from amaranth_boards import arty_a7, ecpix5, icebreaker, icesugar_pro, nexys4ddr, ulx3s
from amaranth_boards.colorlight_5a75b_r7_0 import Colorlight_5A75B_R70Platform
from amaranth_boards.orangecrab_r0_1 import OrangeCrabR0_1Platform
from amaranth_boards.orangecrab_r0_2 import OrangeCrabR0_2Platform

from .board import Board

_LVCMOS33 = Attrs(IO_TYPE="LVCMOS33")


class _Colorlight61(Colorlight_5A75B_R70Platform):
    """Revision 6.1 of the 5A-75B. The pins of revisions 6.1 and 8.0 are from litex-boards."""

    package = "BG381"
    resources: ClassVar = [  # type: ignore
        Resource("clk25", 0, Pins("P3", dir="i"), Clock(25e6), _LVCMOS33)
    ]


class _CrossLinkNxEvn(LatticePlatform):
    """Lattice's CrossLink-NX evaluation board. The pins are from litex-boards."""

    device, package, speed, grade = "LIFCL-40", "BG400", "9", "C"  # type: ignore
    default_clk = "clk12"
    resources: ClassVar = [  # type: ignore
        Resource("clk12", 0, Pins("L13", dir="i"), Clock(12e6), _LVCMOS33),
        Resource("button", 0, PinsN("G19", dir="i"), _LVCMOS33),
    ]
    connectors: ClassVar = []  # type: ignore


def _ulx3s(platform: type) -> Board:
    return Board(
        platform,
        reset="button_fire",
        clock_mhz=150,
        soc_core_mhz=140,
        loader="openFPGALoader -b ulx3s -m",
        held_high=[("esp32", "gpio0")],  # or the ESP32 starts in its own boot loader
        # From v3.1.6 the ESP32's GPIO0 is on F1, which amaranth-boards knows as its enable.
        revisions={"v3.0": {}, "v3.1.6": {"held_high": [("esp32", "en")]}},
    )


BOARDS = {
    "ulx3s-12f": _ulx3s(ulx3s.ULX3S_12F_Platform),
    "ulx3s-25f": _ulx3s(ulx3s.ULX3S_25F_Platform),
    "ulx3s-45f": _ulx3s(ulx3s.ULX3S_45F_Platform),
    "ulx3s-85f": _ulx3s(ulx3s.ULX3S_85F_Platform),
    "ecpix5-85": Board(
        ecpix5.ECPIX585Platform,
        clock_mhz=180,
        soc_core_mhz=160,
        loader="openFPGALoader -b ecpix5 -m",
        revisions={"r02": {}, "r03": {"loader": "openFPGALoader -b ecpix5_r03 -m"}},
    ),
    "orangecrab": Board(
        OrangeCrabR0_2Platform,
        rx="io_0:0",
        tx="io_0:1",
        reset="button",
        clock_mhz=180,
        loader="openFPGALoader -b orangeCrab",
        revisions={"r0.2": {}, "r0.1": {"platform": OrangeCrabR0_1Platform, "reset": None}},
    ),
    "colorlight-5a-75b": Board(
        Colorlight_5A75B_R70Platform,
        clock_mhz=150,
        loader="openFPGALoader -c ft232 -m",
        # On each revision the UART takes the pins of the button and the LED, which reach J19.
        revisions={
            "v7.0": {},
            "v6.1": {"platform": _Colorlight61, "rx": "R16", "tx": "U16"},
            "v8.0": {"rx": "R7", "tx": "T6"},
        },
    ),
    "icesugar-pro": Board(icesugar_pro.ICESugarProPlatform, clock_mhz=150, loader="icesprog"),
    "icebreaker": Board(
        icebreaker.ICEBreakerPlatform, reset="button", clock_mhz=30, loader="iceprog"
    ),
    "crosslink-nx-evn": Board(
        _CrossLinkNxEvn,
        rx="F16",
        tx="F18",
        reset="button",
        clock_mhz=216,
        loader="openFPGALoader -b crosslinknx_evn -m",
    ),
    "arty-a7-35": Board(
        arty_a7.ArtyA7_35Platform, clock_mhz=100, loader="openFPGALoader -b arty_a7_35t"
    ),
    "arty-a7-100": Board(
        arty_a7.ArtyA7_100Platform, clock_mhz=100, loader="openFPGALoader -b arty_a7_100t"
    ),
    "nexys4-ddr": Board(
        nexys4ddr.Nexys4DDRPlatform, clock_mhz=100, loader="openFPGALoader -b nexys_a7_100"
    ),
}
