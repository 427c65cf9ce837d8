"""The properties that a core has, each with what it says and what it is proved on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ecc_core import Configuration
from ecc_core.isa.encoding import Op

from .buses import adapters
from .buses.crossing import crossing
from .core import inverter
from .core.erasure import erasure
from .core.field_unit import field_unit
from .core.kernels import kernels
from .core.progress import progress
from .core.radix2 import radix2_count
from .core.scoreboard import scoreboard
from .harness.bench import Bench
from .harness.design import Design
from .key_manager.erasure import key_manager
from .key_manager.key_store import key_store
from .queue.dispatcher import dispatcher
from .queue.erasure import queue_erasure
from .registers.settings import settings
from .registers.window import window

ADAPTERS = {"wishbone": adapters.wishbone, "axi4-lite": adapters.axi4_lite, "apb": adapters.apb}


@dataclass(frozen=True)
class Proof:
    """A property's `claim`, the `scope` of the gateware that is in the model, and its bench."""

    claim: str
    scope: str
    make: Callable[[], Bench]


def proofs(configuration: Configuration) -> dict[str, Proof]:
    """Returns every proof that applies to a core, on any bus, by its name."""
    design = Design(configuration)
    found = {
        bus: Proof("each access is answered once, in time", "the adapter alone", make)
        for bus, make in ADAPTERS.items()
    }
    found["crossing"] = Proof(
        "no access is lost or repeated between two clocks",
        "the crossings alone",
        partial(crossing, configuration),
    )
    found["window"] = Proof(
        "secrets, and the window while busy, read as zero",
        "the register block, without RAMs and datapath",
        partial(window, design),
    )
    found["settings"] = Proof(
        "no setting changes, and no command starts, while busy",
        "the register block, without RAMs and datapath",
        partial(settings, design),
    )
    if not configuration.has_queue:
        return found | _of_one_core(design)
    found["dispatcher"] = Proof(
        "each job is answered once or refused, and a command waits its turn",
        "the queue's registers, entries and dispatcher",
        partial(dispatcher, design),
    )
    found["queue"] = Proof(
        "what is taken or acknowledged is erased, and only results are read",
        "the queue's registers, jobs and results, without their RAMs",
        partial(queue_erasure, design),
    )
    for number, kind in enumerate(configuration.kinds, start=1):
        suffix = f"-{number}" * (number > 1)
        found |= {name + suffix: proof for name, proof in _of_one_core(Design(kind)).items()}
    return found


def _of_one_core(design: Design) -> dict[str, Proof]:
    configuration, control = design.configuration, "the core, without its ROM, RAMs and arithmetic"
    found = {}
    found["erasure"] = Proof(
        "an abort or a reset leads through the erasure to idle",
        "the sequencer, and the erasure in its ROM",
        partial(erasure, design),
    )
    found["progress"] = Proof(
        "every stall ends, and CLEAR zeroes an operand slot", control, partial(progress, design)
    )
    found["scoreboard"] = Proof(
        "no word is read before it is written", control, partial(scoreboard, design)
    )
    if configuration.has_drbg:
        scope = "the key manager without its RAMs, and the core's sequencer"
        found["key-store"] = Proof(
            "only results go from the key manager to the window", scope, partial(key_store, design)
        )
        found["keeper"] = Proof(
            "an abort or a reset leads the key manager to idle too",
            scope,
            partial(key_manager, design),
        )
    if configuration.machine.field:
        found["kernels"] = Proof(
            "a kernel's words leave in order, each at its exact cycle",
            "the field unit's sequencer, without its ROM and its queue's RAM",
            partial(kernels, design),
        )
        found["field-unit"] = Proof(
            "an exchange or a command's end waits for the unit, which finishes",
            "the sequencer, the interlock and the field unit's control",
            partial(field_unit, design),
        )
        found["radix2-count"] = Proof(
            "an inverse or a product takes its fixed steps, and is then erased",
            "the radix-2 unit's schedule alone",
            partial(radix2_count, design),
        )
    elif configuration.microcode.uses(Op.INVERT):
        # A pass over fewer than five words is padded, so each kind has a proof.
        for name, word_bits, words in (("short", 4, 3), ("long", 2, 6)):
            found[f"inverter-{name}-step"] = Proof(
                "each pass is one divstep",
                f"an inverter of {words} words of {word_bits} bits",
                partial(inverter.step, word_bits, words),
            )
        found["inverter-count"] = Proof(
            "it takes as many divsteps as the bound asks for",
            "the inverter's schedule alone",
            partial(inverter.count, design),
        )
    return found
