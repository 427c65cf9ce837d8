"""A configuration's gateware, elaborated once for all the proofs about it."""

from functools import cached_property

from amaranth import Elaboratable, Module

from ecc_core import Configuration
from ecc_core.gateware import Core
from ecc_core.key_manager.gateware import KeyManager
from fpmm.cells.ram import Ram

from ....gateware.block import RegisterBlock
from ....gateware.lockstep import Lockstep
from ....gateware.queue.cores import QueuedCores
from .bench import Bench
from .parts import Parts


class Design:
    """The gateware behind the bus adapter of a `Peripheral`, built from portable cells."""

    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration

    @cached_property
    def parts(self) -> Parts:
        """The hierarchy of `top`."""
        kind = Lockstep if self.configuration.hardened else RegisterBlock
        return Parts(kind(self.configuration))

    @property
    def top(self) -> RegisterBlock | Lockstep:
        """The design under proof: one register block, or two in lockstep."""
        return self.parts.top

    @property
    def block(self) -> RegisterBlock:
        """The register block. In a lockstep pair, the primary one, whose words the bus reads."""
        return self.top.primary if isinstance(self.top, Lockstep) else self.top

    @property
    def core(self) -> Core:
        """The core of `block`."""
        return self.block.core

    @property
    def key_manager(self) -> KeyManager:
        """The key manager of `block`, which must have one."""
        assert self.block.key_manager is not None
        return self.block.key_manager

    @property
    def queue(self) -> QueuedCores:
        """The queue of `block`, which must have one."""
        assert self.block.queue is not None
        return self.block.queue

    def bench(
        self, kept: Elaboratable, without: list[Elaboratable], *, depth: int, reach: int
    ) -> Bench:
        """Returns a bench for a component that a lockstep fault resets, along with the monitors."""
        bench = Bench(self.parts, kept, without=without, depth=depth, reach=reach)
        if self.configuration.hardened:
            bench.reset_with(self.block.fault)
        return bench

    def port_bench(self, *, depth: int, reach: int) -> Bench:
        """Returns a bench for the register block, with only the logic that decides `busy`.

        A lockstep pair's second block is cut away, so the claims hold whatever that block does.
        """
        block = self.block
        away = [block.window.ram, *self._all_but_the_sequencer()]
        if isinstance(self.top, Lockstep):
            away.append(self.top.shadow)
        if block.sha2 and block.host_hash:
            away += [block.sha2, block.host_hash.queue, block.host_hash.digest]
        if manager := block.key_manager:
            away += self.parts.all_but(manager, manager.locks, manager.sequencer, manager.runner)
            away.append(manager.sequencer.rom)
        return Bench(self.parts, without=away, depth=depth, reach=reach)

    def queue_bench(self, *kept: Elaboratable, depth: int, reach: int) -> Bench:
        """Returns a bench for the registers, the queue's decoder and `kept`, without their RAMs."""
        block, queue = self.block, self.queue
        away = self.parts.all_but(block, block.control, block.window, queue)
        away += self.parts.all_but(queue, queue.host, *kept)
        away += [ram for part in (block.window, *kept) for ram in self.parts.within(part, Ram)]
        away = [each for each in away if not isinstance(each, Module)]  # the block's own delays
        return Bench(self.parts, without=away, depth=depth, reach=reach)

    def key_manager_bench(self, *, depth: int, reach: int) -> Bench:
        """Returns a bench for the key manager without its RAMs, and a core with any microcode."""
        manager = self.key_manager
        away = self.parts.all_but(self.block, self.core, manager) + self._all_but_the_sequencer()
        away += [manager.seed, *self.parts.within(manager, Ram)]
        return self.bench(self.block, away, depth=depth, reach=reach)

    def _all_but_the_sequencer(self) -> list[Elaboratable]:
        """Returns the parts to cut out of the core, so that only its sequencer's logic is left."""
        if queue := self.block.queue:
            return self.parts.all_but(queue, queue.host, queue.dispatcher)
        return [*self.parts.all_but(self.core, self.core.sequencer), self.core.sequencer.rom]
