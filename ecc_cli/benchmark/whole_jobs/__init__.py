"""Whole jobs as users run them, beside the core's own cycles: from C, Python and the command."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..cores import find
from . import by_command, in_c, in_python
from .jobs import JOBS, Job


def measure(name: str, jobs: Sequence[Job] = JOBS) -> dict[str, dict[str, Any]]:
    """Returns the figures of each job that the core `name` can do, by the job's name.

    The figures have the keys of `labels.JOB_FIGURES`. A wrong result raises `DeviceError`.
    """
    core = find(name)
    if not (jobs := [job for job in jobs if job.suits(core)]):
        return {}
    figures = [in_python.on_bus(core, jobs), in_python.on_line(core, jobs)]
    figures += [by_command.measure(name, jobs), in_c.measure(core, jobs, "c_cycles")]
    if not core.has_sha2:
        figures.append(in_c.measure(replace(core, sha2=True), jobs, "c_cycles_with_sha2"))
    return {
        job.name: {key: value for way in figures for key, value in way.get(job, {}).items()}
        for job in jobs
    }
