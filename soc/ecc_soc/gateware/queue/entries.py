"""The queue's entries: how far each job has come, from its submission to its acknowledgement."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2


class Entries(wiring.Component):
    """Four pointers that go round a ring of `count` entries, each behind the one before::

        tail ─ waiting ─ next ─ running, or finished early ─ ready ─ answered ─ head

    Jobs finish in any order, and become results in the order of their submission. A pointer has
    one bit more than an entry's index.

    Members
    -------
    submit : In
        A job takes the entry at `tail`. Only if there is `room`, and on every third cycle at most.
    take : In
        The job at `next` is given to a core. Only if `next` is not `tail`.
    finish : In
        The job in the entry `finishing` has its result.
    finishing : In
        An entry's index.
    acknowledge : In
        Frees the entry at `head`. Only if any are `answered`, and on every third cycle at most.
    tail, next, ready, head : Out
        The pointers.
    publish : Out
        `ready` passes its entry in this cycle.
    room, answered : Out
        How many entries are free, and how many hold results. Each follows the pointers by a cycle.
    """

    submit: Signal
    take: Signal
    finish: Signal
    finishing: Signal
    acknowledge: Signal
    tail: Signal
    next: Signal
    ready: Signal
    head: Signal
    publish: Signal
    room: Signal
    answered: Signal

    def __init__(self, count: int) -> None:
        self.count, self.finished = count, Signal(count)
        bits = exact_log2(count)
        super().__init__(
            {
                **dict.fromkeys(("submit", "take", "finish", "acknowledge"), In(1)),
                **{"finishing": In(bits), "publish": Out(1)},
                **dict.fromkeys(
                    ("tail", "next", "ready", "head", "room", "answered"), Out(bits + 1)
                ),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pointers = self.tail, self.next, self.ready, self.head
        events = self.submit, self.take, self.publish, self.acknowledge
        for pointer, event in zip(pointers, events, strict=True):
            with m.If(event):
                m.d.sync += pointer.eq(pointer + 1)
        oldest = self.finished.bit_select(self.ready[:-1], 1)
        m.d.sync += [
            self.publish.eq(oldest & ~self.publish),
            self.room.eq(self.count + self.head - self.tail),
            self.answered.eq(self.ready - self.head),
        ]
        with m.If(self.publish):
            m.d.sync += oldest.eq(0)
        with m.If(self.finish):
            m.d.sync += self.finished.bit_select(self.finishing, 1).eq(1)
        return m
