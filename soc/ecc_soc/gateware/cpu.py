"""The Verilog source of the PicoRV32, for those who build `ecc_soc.riscv.System` themselves."""

from fpmm.flow.tools import package_directory

__all__ = ["verilog"]


def verilog() -> str:
    """The source of the module `picorv32`, which the system's CPU instantiates."""
    path = package_directory("pythondata_cpu_picorv32") / "verilog" / "picorv32.v"
    return path.read_text("utf-8")
