"""The timing audit, which checks that nothing the host can observe depends on a secret."""

from dataclasses import dataclass

from ecc_core import Configuration
from ecc_core.config.configuration import for_cell
from fpmm.cells import PORTABLE, Family

from ....gateware.peripheral import Peripheral
from .gateware import find_leaks
from .key_manager import follow_key_manager
from .microcode import follow_secrets
from .queue import find_secrets_in_queue
from .readback import find_readable_secrets


@dataclass(frozen=True)
class TimingReport:
    """The timing audit's result: the leaks in each part, and the errors that a secret can cause."""

    constant_time: bool
    microcode: list[str]
    gateware: list[str]
    readback: list[str]
    stated_errors: list[str]


def audit_timing(configuration: Configuration, *, family: Family = PORTABLE) -> TimingReport:
    """Audits a core with the microcode and the word size that it has on `family`."""
    configuration = for_cell(configuration, family.mac)
    findings, *others = (follow_secrets(k.machine, k.microcode) for k in configuration.kinds)
    for other in others:
        findings.leaks |= other.leaks
        findings.errors |= other.errors
    if configuration.key_manager_program:
        follow_key_manager(configuration.key_manager_program, configuration.microcode, findings)
    leaks = (
        sorted(findings.leaks),
        find_leaks(Peripheral(configuration)),
        find_readable_secrets(configuration) + find_secrets_in_queue(configuration),
    )
    return TimingReport(not any(leaks), *leaks, sorted(findings.errors))
