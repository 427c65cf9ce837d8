"""Turns the outcome of a verifying command into True or False."""

from ecc_core.abi import Outcome

from ..plans import Operation, Plan
from ..session import RefusedError


def accepted(verification: Operation) -> Plan[bool]:
    """Plans the operation, and returns whether the core accepted the signature.

    A bad key or a fault raises an error, and is never taken for a verdict.
    """
    try:
        yield verification
    except RefusedError as error:
        if error.outcome is not Outcome.BAD_SIGNATURE:
            raise
        return False
    return True
