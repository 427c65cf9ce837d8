"""Compares all that the bus shows of two job queues whose jobs differ only in their secrets."""

import random
from collections.abc import Iterator
from dataclasses import replace

from ecc_core import Command, Configuration

from .... import registers
from ....driver.job_queue import submission
from ....driver.transports.batch import transfer
from ...known_answers.samples import as_job, sample_job
from ..harness.session import Bench, Call, compiled
from .readback import read_everywhere

_FLIPS = 0b11000  # of a key, which stays valid on every curve
_MOST_POLLS = 1 << 20


def find_secrets_in_queue(configuration: Configuration) -> list[str]:
    """Describes where the bus tells the two apart, other than in the numbers of a result."""
    if not configuration.has_queue:
        return []
    first, second = (dict(_watch(configuration, flips)) for flips in (0, _FLIPS))
    return [f"a job's secret shows in {where}" for where in first if first[where] != second[where]]


def _watch(configuration: Configuration, flips: int) -> Iterator[tuple[str, object]]:
    """Runs more jobs than there are cores, and then refused ones. Yields what is seen, by place."""
    load, run = next(filter(None, map(sample_job, configuration.kinds)))
    key = run.operands["key"] ^ flips
    good = as_job(load, replace(run, operands={**run.operands, "key": key}))
    refused = [replace(good, numbers={**good.numbers, -1: key}), replace(good, command=0)]
    jobs = [good] * (len(configuration.each_core) + 1) + refused
    with compiled(configuration) as simulation:
        bench = Bench(simulation, load.size, random.Random(0))
        bench.run(Call(Command(load.command.code), load.operands, size=load.size))
        bus, status = bench.bus, registers.QUEUE_STATUS
        transfer(bus, [*map(submission, jobs)])
        waiting = simulation.snapshot()
        seen = [bus.read(status.address)]
        while not registers.QUEUE_READY.of(seen[-1]) and len(seen) < _MOST_POLLS:
            seen.append(bus.read(status.address))
        yield "the times of the results", seen

        headers = []
        for job in jobs:
            headers.append(bus.read(registers.RESULTS.address))
            if job is not good:
                headers.append(bus.read(registers.RESULTS.address + registers.WORD_BYTES))
            bus.write(registers.ACKNOWLEDGE.address, 0)
        yield "a result's header, or a refused job's result", headers
        done = simulation.snapshot()
        yield "a read while jobs wait", read_everywhere(simulation, [waiting])
        yield "a read after the acknowledgements", read_everywhere(simulation, [done])
