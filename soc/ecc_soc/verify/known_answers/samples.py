"""Small jobs that a core takes, with their answers."""

from ecc_core import Command, Configuration, Outcome
from ecc_core.abi.jobs import JOB_COMMANDS, curve_name
from ecc_core.abi.sets import Run
from ecc_core.curves import Curve
from ecc_core.curves.curve25519 import CURVE25519
from ecc_core.programs.catalog import SETS
from ecc_core.programs.weierstrass.record import Toy, toy_for, toy_on

from ...driver.job_queue import Job


def toy_of(core: Configuration) -> Toy:
    """Returns the smallest Weierstrass curve that a core takes, with a key."""
    curve = core.fixed_curve
    return toy_on(curve) if isinstance(curve, Curve) else toy_for(core.curve_limit)


def sample_job(core: Configuration) -> tuple[Run, Run] | None:
    """Returns a load, and then a job with a `key` and a result, if one core takes any."""
    if core.supports(Command.LOAD_CURVE):
        toy = toy_of(core)
        operands = {"key": toy.key, **toy.generator}
        return toy.load, Run(Command.MULTIPLY.definition, toy.size, operands, toy.public_key)
    if not any(map(core.supports, JOB_COMMANDS)):
        return None
    answers = SETS["curve25519"].answers(CURVE25519.bits, False, CURVE25519)
    runs = {
        run.command.code: run
        for known in answers
        for run in known.runs
        if run.outcome is Outcome.SUCCESS
    }
    return runs[Command.LOAD_25519], runs[Command.X25519]


def as_job(load: Run, run: Run, tag: int = 0) -> Job:
    """Returns a run as a job on the curve of `load`."""
    name, record = curve_name(load.operands["n"], load.operands["gy"]), run.command
    return Job(record.code, name, run.size, record.place(**run.operands), (), tag)
