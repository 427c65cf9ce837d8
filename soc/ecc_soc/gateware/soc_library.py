"""The one place that imports amaranth-soc, which `ecc_soc.soc_path` has put on the path."""

from amaranth_soc import csr, wishbone
from amaranth_soc.memory import MemoryMap
from amaranth_soc.wishbone.sram import WishboneSRAM
from amaranth_stdio.serial import AsyncSerial, AsyncSerialRX, AsyncSerialTX

__all__ = [
    "AsyncSerial",
    "AsyncSerialRX",
    "AsyncSerialTX",
    "MemoryMap",
    "WishboneSRAM",
    "csr",
    "wishbone",
]
