"""What every multiplier has in common: its ports, its timing and its model."""

from abc import abstractmethod
from dataclasses import dataclass

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..cells import Mac


def result_layout(word_bits: int) -> data.StructLayout:
    """Returns the layout of a result's word, with flags for the first and the last word."""
    return data.StructLayout({"word": word_bits, "first": 1, "last": 1})


@dataclass(frozen=True)
class Timing:
    """Cycle counts at one operand size, when neither side stalls."""

    latency: int
    """The cycles for one product, as the design's paper counts: see `Multiplier.counts_transfer`.
    """
    interval: float
    """The average cycles between products, in an endless stream."""
    port_latency: int
    """The cycles from the first operand word in to the last product word out, both counted."""


class Multiplier(wiring.Component):
    """A word-serial modular multiplier. Numbers travel least significant word first.

    Members
    -------
    words : In
        The length of every number, from `min_words` to `max_words`. It is ignored where the
        two are equal. Change it only when nothing is in flight, and load the modulus after.
    modulus : In(stream of `word`, `context`)
        Taken only when no product is in flight. Operands wait for the first modulus, and
        `operands.ready` is low from a modulus's first word until it is ready for use. When
        both are ready, a whole modulus is taken at a word a cycle.
    operands : In(stream of `a`, `b`, `context`)
        `context` picks one of the `contexts` moduli, and has no bits where there is only one.
    product : Out(stream of `word`, `first`, `last`)
        Products leave in the order in which they came. Without `backpressure` the stream is
        always ready, and a product's words leave on consecutive cycles.

    Attributes
    ----------
    capacity : int
        Once the modulus is in, `operands` takes a word every cycle for as long as fewer than
        this many earlier products have a word still to leave. With `backpressure`, the
        last word to leave may count for one cycle more.
    flush_products : int
        This many products of zeros leave nothing of earlier operands in its registers and RAMs.
    counts_transfer : bool
        If true, `latency` is `Timing.port_latency`. If not, it leaves out loading and
        unloading: it is the cycles from the last operand word in to the first product word out.
    fixed_modulus : int or None
        The only modulus of a special-purpose design, which takes and ignores `modulus`.
    has_signed_limbs : bool
        The design has a `fixed_modulus` and computes in two's complement. `fpmm prove` chooses its
        algebra by this.
    """

    counts_transfer = True
    fixed_modulus: int | None = None
    has_signed_limbs = False

    words: Signal
    modulus: stream.Interface
    operands: stream.Interface
    product: stream.Interface

    def __init__(
        self,
        *,
        bits: int,
        word_bits: int,
        min_words: int,
        max_words: int,
        capacity: int,
        contexts: int = 1,
        backpressure: bool = True,
    ) -> None:
        self.bits = bits
        self.word_bits = word_bits
        self.min_words = min_words
        self.max_words = max_words
        self.capacity = capacity
        self.contexts = contexts
        self.backpressure = backpressure
        context = range(contexts)
        modulus = data.StructLayout({"word": word_bits, "context": context})
        operands = data.StructLayout({"a": word_bits, "b": word_bits, "context": context})
        product = stream.Signature(result_layout(word_bits), always_ready=not backpressure)
        super().__init__(
            {
                "words": In(range(max_words + 1), init=max_words),
                "modulus": In(stream.Signature(modulus)),
                "operands": In(stream.Signature(operands)),
                "product": Out(product),
            }
        )

    @property
    def flush_products(self) -> int:
        """How many products of zeros erase all earlier operands from the multiplier."""
        return self.capacity + 1

    @abstractmethod
    def elaborate(self, platform: object) -> Module: ...

    @abstractmethod
    def timing(self, words: int) -> Timing:
        """Returns the cycle counts for numbers of `words` words."""

    def model(self, a: int, b: int, p: int, *, words: int | None = None) -> int:
        """Returns exactly the hardware's product, at `max_words` unless `words` is given."""
        self.check_modulus(p)
        radix = self.radix(words or self.max_words)
        quotient = -a * b * pow(p, -1, radix) % radix
        return (a * b + quotient * p) // radix % radix

    def check_modulus(self, p: int) -> None:
        """Raises `ValueError` if the multiplier is built for one modulus, and `p` is another."""
        if self.fixed_modulus not in (None, p):
            name = type(self).__name__
            raise ValueError(f"This {name} works modulo {self.fixed_modulus:#x} only, not {p:#x}")

    def radix(self, words: int) -> int:
        """Returns the R for which product·R ≡ a·b modulo p."""
        return 1 << self.word_bits * words

    def excess(self, words: int) -> float:
        """Returns how loosely products are reduced: each is below a·b/R + `excess`·p."""
        return 1

    def modulus_bits(self, words: int) -> int:
        """Returns the most bits of a modulus for which `operand_bound` and `product_bound` hold."""
        return self.word_bits * words - 2

    def operand_bound(self, p: int) -> int:
        """Returns the limit on operands: those below it give a product below `product_bound`."""
        return 2 * p

    def product_bound(self, p: int) -> int:
        """Returns the limit on products, for operands that are below `operand_bound`."""
        return 2 * p

    @property
    def is_montgomery(self) -> bool:
        """Whether `radix` is 2^(`word_bits`·words) at every size."""
        sizes = range(self.min_words, self.max_words + 1)
        return all(self.radix(words) == 1 << words * self.word_bits for words in sizes)

    @property
    def min_headroom_bits(self) -> int:
        """How much wider than the modulus a number must be, for the bounds to hold."""
        return self.max_words * self.word_bits - self.modulus_bits(self.max_words)

    def suits(self, cell: type[Mac]) -> bool:
        """Returns whether the design is worth building on that DSP cell. It is correct on any."""
        return True

    def check_for_core(self, *, register_bits: int, headroom_bits: int) -> None:
        """Raises `ValueError`, with the reason, unless a core with such registers can use this.

        A core loads its modulus at run time, computes in Montgomery form, and never stalls
        `product`. Its registers have `register_bits` bits, of which `headroom_bits` are spare.
        """
        if self.fixed_modulus is not None:
            raise ValueError(
                f"A core loads its modulus at run time, so it cannot use {type(self).__name__}, "
                "which has a fixed one: take a multiplier from ecc_core.multipliers"
            )
        if not self.is_montgomery:
            raise ValueError(
                "Multiplier must give Montgomery products with R = 2^(a number's bits)"
            )
        if self.backpressure or self.max_words * self.word_bits < register_bits:
            raise ValueError(f"Multiplier must hold {register_bits} bits and have no backpressure")
        if headroom_bits < self.min_headroom_bits:
            raise ValueError(
                f"This multiplier needs {self.min_headroom_bits} headroom bits or more, "
                f"not {headroom_bits}"
            )

    @property
    def latency(self) -> int:
        """`Timing.latency` at full size."""
        return self.timing(self.max_words).latency

    @property
    def interval(self) -> float:
        """`Timing.interval` at full size."""
        return self.timing(self.max_words).interval


def unbuilt(unit: Multiplier) -> Multiplier:
    """Stops Amaranth's warning that `unit` was made but never elaborated."""
    unit._MustUse__silence = True  # pyright: ignore[reportAttributeAccessIssue]
    return unit
