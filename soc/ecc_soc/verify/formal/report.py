"""Runs a core's proofs, and says what they have shown."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from ecc_core.config.configuration import for_cell
from ecc_core.config.presets import Cores, resolve
from fpmm.cells import PORTABLE, Family
from fpmm.flow.symbiyosys import Verdict, find_solver
from fpmm.flow.tools import tool_threads
from fpmm.support.cleanup import scratch_directory
from fpmm.support.progress import progress_bar

from .catalog import ADAPTERS, proofs
from .harness.bench import Bench


@dataclass(frozen=True)
class Property:
    """One proof's result.

    Attributes
    ----------
    name : str
    status : str
        Only PASS is a proof. FAIL is a run from power-on that breaks it, and UNKNOWN an induction
        that failed. VACUOUS holds, but in a model where too little can happen. TIMEOUT is neither.
    claim : str
        The property, in a sentence.
    scope : str
        The gateware that was in the model.
    assumptions : tuple of str
        What the proof takes for granted.
    failed : tuple of str
        The checks that did not hold.
    """

    name: str
    status: str
    claim: str
    scope: str
    assumptions: tuple[str, ...]
    failed: tuple[str, ...]


@dataclass(frozen=True)
class CoreProof:
    """The `properties` that were tried. They are `proved` if every status is PASS."""

    proved: bool
    properties: tuple[Property, ...]


def prove_core(
    core: Cores = "default",
    *,
    family: Family = PORTABLE,
    bus: str | None = None,
    only: Collection[str] = (),
) -> CoreProof:
    """Proves a core's properties for runs of any length. It needs the extra `prove`.

    It takes every adapter unless `bus` names one, and every property unless `only` names some.
    The microcode and the word size are those that the core has on `family`.
    """
    if bus is not None and bus not in ADAPTERS:
        raise ValueError(f"Bus must be one of {', '.join(ADAPTERS)}, not {bus!r}")
    if isinstance(only, str):
        raise TypeError(f"Only must be a list of names, not {only!r}")
    configuration = for_cell(resolve(core), family.mac)
    find_solver()
    others = ADAPTERS.keys() - {bus} if bus else ()
    offered = {name: proof for name, proof in proofs(configuration).items() if name not in others}
    for name in (name for name in only if name not in offered):
        raise ValueError(f"A property must be one of {', '.join(offered)}, not {name!r}")
    chosen = {name: proof for name, proof in offered.items() if name in only or not only}

    properties = []
    with progress_bar("Proofs", len(chosen)) as progress, tool_threads(os.cpu_count() or 1) as pool:
        running = []
        for name, proof in chosen.items():
            bench = proof.make()
            bench.netlist  # noqa: B018 (Amaranth must stay on one thread)
            running.append((name, proof, tuple(bench.assumptions), pool.submit(judge, bench)))
        for name, proof, assumed, future in running:
            verdict = future.result()
            properties.append(
                Property(name, verdict.status, proof.claim, proof.scope, assumed, verdict.culprits)
            )
            progress(len(properties))
    return CoreProof(all(each.status == "PASS" for each in properties), tuple(properties))


def judge(bench: Bench) -> Verdict:
    """Proves a bench. The verdict is PASS only if the claims always hold and every goal is met."""
    with scratch_directory() as directory:
        if (proof := bench.check("prove", directory)).status != "PASS":
            return proof
        goals = bench.check("cover", directory)
    return Verdict("VACUOUS", goals.culprits) if goals.status == "FAIL" else goals
