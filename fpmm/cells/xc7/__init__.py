"""The Xilinx 7 series family: its cells, and what its open router needs from us."""

from ..description import Family, Synthesis
from ..ram import UnpaddedRam
from .dsp import DSP48E1
from .router import Xc7Router

__all__ = ["DSP48E1", "ROUTER", "XC7"]


ROUTER = Xc7Router("nextpnr-himbaechel-xilinx", ("xc7a100tcsg324-1",), ("--placer", "static"))

XC7 = Family(
    "xc7",
    DSP48E1,
    UnpaddedRam,
    synthesis=Synthesis(
        "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -abc9 -nowidelut",
        {
            "DSP48E1": ("dsp", 1),
            "LUT[1-6]|INV|SRL16E|SRLC32E|RAM(32|64)X1S": ("lut", 1),
            "RAM(32|64)X1D|RAM128X1S": ("lut", 2),
            "RAM(32|64)M|RAM128X1D|RAM256X1S": ("lut", 4),
            "FD[RSCP]E": ("ff", 1),
            "RAMB18E1": ("bram", 1),
            "RAMB36E1": ("bram", 2),
            "CARRY4|MUXF[78]": ("lut", 0),
        },
        models="fpmm.netlist.xc7",
        delays="+/xilinx/cells_sim.v",
    ),
    router=ROUTER,
)
