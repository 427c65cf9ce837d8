"""Runs any command by its code or its record, such as a command of a user's own set."""

from collections.abc import Mapping
from typing import Any

from ecc_core.abi import Slot, slot_name
from ecc_core.abi.commands import BUILT_IN, Command, Definition
from ecc_core.curves import NAMED, Curve

from ... import registers
from ..device import MAKING_KEYS
from ..plans import Erase
from ..session import exclusive
from ..transports.bus import DeviceError
from .curve25519 import SETUP_25519
from .weierstrass import Weierstrass

_CURVE = Command.LOAD_CURVE.definition.inputs
# Each of these changes the key store, and its results are public.
_ONCE = (*MAKING_KEYS, Command.ED25519_FINISH)


class Raw(Weierstrass):
    """Runs commands without knowing what they compute, so it treats every result as secret."""

    @exclusive
    def execute(self, command: int, size: int, numbers: Mapping[Any, int]) -> None:
        """Runs any command, with `numbers` of `size` bits by operand slot.

        It raises `RefusedError` or `DeviceError` unless the command succeeds. The results are
        read for `result`, and erased from the core. A curve that this loads is checked.
        """
        device = self._device
        if command in BUILT_IN:
            results = [*BUILT_IN[command].outputs.values()]
        else:
            readable = (slot for slot in range(device.slots) if slot not in device.secret_slots)
            results = [slot for slot in readable if size <= 8 * registers.slot_bytes(slot)]
        # One command's result may be the next one's operand, in a slot that has been erased since.
        carried = {
            slot: value % (1 << size)
            for slot, value in (self._latest.results or {}).items()
            if value and slot not in device.result_slots and slot in results
        }
        self._run_raw(command, size, {**carried, **numbers}, results)

    @exclusive
    def run(
        self, command: Command | Definition, size: int | Curve, /, **operands: int
    ) -> dict[str, int]:
        """Runs a command with its operands by name, and returns its results by name.

        A command that `needs` LOAD_CURVE leaves the curve and its table loaded. It can be given
        a `Curve` in place of the size, which is then loaded unless the core has it.
        """
        record = command.definition if isinstance(command, Command) else command
        numbers = record.place(**operands)
        slots = [*dict.fromkeys(record.outputs.values())]
        on_curve = record.needs == Command.LOAD_CURVE and not record.takes_size

        def perform(bits: int) -> list[int]:
            return self._run_raw(record.code, bits, numbers, slots, keeps_curve=on_curve)

        if isinstance(size, Curve):
            if not on_curve:
                name = record.name or record.code
                raise TypeError(f"{name} does not work on the loaded curve: give it a size")
            self._require(record.code)
            setup = self._curve_setup(size)
            self._with_setup(setup, lambda: perform(setup.size))
        else:
            perform(size)
        return {name: self.result(slot) for name, slot in record.outputs.items()}

    def result(self, slot: int) -> int:
        """Returns the number that this thread's last command left in an operand slot."""
        self._device.check_slot(slot, 0)
        if (results := self._latest.results) is None:
            raise DeviceError("The core has no result: its last command did not end in success")
        if slot not in results:
            raise ValueError(f"The last command has no result in {slot_name(slot)}")
        return results[slot]

    def _run_raw(
        self,
        command: int,
        size: int,
        numbers: Mapping[int, int],
        results: list[int],
        *,
        keeps_curve: bool = False,
    ) -> list[int]:
        """Runs a command and erases its results. A user's command may have state, so runs once."""
        erase = Erase.OR_REPEAT if command in BUILT_IN else Erase.OR_FAIL
        if not results or command in _ONCE:
            erase = Erase.NO
        if not keeps_curve or (loaded := self._curve_size()) is None:
            self._forget()  # the command may load something else
        elif command not in BUILT_IN and size != loaded:
            raise ValueError(f"The size must be the loaded curve's, {loaded}, not {size}")
        values = self._execute(command, size, numbers, results, erase=erase)
        if command == Command.LOAD_CURVE and "weierstrass" in self.features:
            self._check_loaded(size, {name: numbers.get(slot, 0) for name, slot in _CURVE.items()})
        loads_25519 = command == Command.LOAD_25519 and "curve25519" in self.features
        if loads_25519 and numbers.get(Slot.N) != SETUP_25519.numbers["n"]:
            self.abort()
            raise ValueError("LOAD_25519's n must be the order of Ed25519's base point")
        return values

    def _curve_size(self) -> int | None:
        """Returns the size of the Weierstrass curve that this driver has loaded, if any."""
        setup = self._loaded(Command.LOAD_CURVE)
        return setup.size if setup else None

    def _check_loaded(self, size: int, numbers: dict[str, int]) -> None:
        """Checks a curve that LOAD_CURVE has loaded, and unloads it if its p or n is wrong."""
        if any(numbers.items() <= vars(curve).items() for curve in NAMED.values()):
            return
        p, n, cycles = numbers["p"], numbers["n"], self.cycles
        if self.supports(Command.CHECK_CURVE):
            with self._meter.setup(), self._naming_flaw(p, n):
                self._execute(Command.CHECK_CURVE, size, {})
            self.cycles = cycles
            return
        try:
            Curve(**numbers, h=(p + 1 + n // 2) // max(1, n))  # pyright: ignore[reportArgumentType]
        except ValueError:
            self.abort()
            raise
