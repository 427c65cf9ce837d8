"""The known answer of a job queue, which gives every core of one kind a job."""

from ecc_core import Configuration
from ecc_core.abi.jobs import result_slots

from ... import registers
from ...driver.job_queue import submission
from ...driver.transports.batch import Write
from .samples import as_job, sample_job
from .steps import Answer, Expect, expect_number, run_command, time_limit, until


def queue_answer(whole: Configuration, kind: Configuration) -> Answer | None:
    """Returns the answer for the cores of one `kind` in the `whole`, if they take any job."""
    if (sample := sample_job(kind)) is None:
        return None
    load, run = sample
    jobs = [as_job(load, run, tag) for tag in range(len(whole.each_core))]
    steps = [*run_command(kind, load), *map(submission, jobs)]
    steps.append(
        until(
            registers.QUEUE_STATUS, registers.QUEUE_READY, 1, len(jobs) * time_limit(kind, run.size)
        )
    )
    slots = result_slots(run.command)
    for job in jobs:
        fields = {"outcome": run.outcome, "length": len(slots) * job.words, "tag": job.tag}
        steps.append(Expect(registers.RESULTS.address, registers.RESULT_HEADER.pack(**fields)))
        for name, value in run.results.items():
            place = 1 + slots.index(run.command.outputs[name]) * job.words
            steps += expect_number(
                registers.RESULTS.address + registers.WORD_BYTES * place, value, run.size
            )
        steps.append(Write(registers.ACKNOWLEDGE.address, [0]))
    return Answer(f"{run.command.name} through the queue", steps)
