"""Secure boot on a RISC-V system: its gateware, its ROM, its compiler and its simulation."""

from typing import TYPE_CHECKING

from fpmm.support.lazy import on_first_use

if TYPE_CHECKING:
    from .images import frame, stamp
    from .key import BootKey
    from .simulated import Boot, boot
    from .system import System
    from .toolchain import compile_program
else:
    __getattr__ = on_first_use(__name__)

__all__ = ["Boot", "BootKey", "System", "boot", "compile_program", "frame", "stamp"]
