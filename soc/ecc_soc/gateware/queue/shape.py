"""The sizes of a job queue, which follow from the cores behind it."""

from amaranth.utils import ceil_log2

from ecc_core import Command, Configuration
from ecc_core.abi import WINDOW_WORD_BITS
from ecc_core.abi.jobs import JOB_COMMANDS, curve_name, operand_slots, result_slots
from ecc_core.config.outline import outline
from ecc_core.curves import Curve
from ecc_core.window import WindowSignature
from fpmm.support.words import count_words

_LEAST_ENTRIES = 32  # two of the serial link's batches


class QueueShape:
    """The sizes and constants that the parts of a queue share.

    Attributes
    ----------
    cores : tuple of Configuration
        Each core, in the order of the ring.
    entries : int
        How many jobs can be waiting, running or unacknowledged.
    most_words : int
        The words in the widest number that a job can have.
    job_words, result_words : int
        The words in the longest job's operands, and in the longest result with its header.
    fixed_curves : dict of int to int
        For each core that is built for a Weierstrass curve, that curve's name.
    any_bits : int
        The size of the largest Weierstrass curve that a core can load at run time, or 0.
    """

    def __init__(self, configuration: Configuration) -> None:
        self.cores, self.outline = configuration.each_core, outline(configuration)
        self.definitions = configuration.definitions
        self.window = WindowSignature(max_bits=self.outline.max_bits, slots=self.outline.slots)
        self.entries = max(_LEAST_ENTRIES, 2 << ceil_log2(len(self.cores)))
        records = [self.definitions[code] for code in JOB_COMMANDS if code in self.definitions]
        takers = (core for core in self.cores if any(map(core.supports, JOB_COMMANDS)))
        self.most_words = count_words(max(core.curve_limit for core in takers), WINDOW_WORD_BITS)
        self.job_words = self.most_words * max(len(operand_slots(each)) for each in records)
        self.result_words = 1 + self.most_words * max(len(result_slots(each)) for each in records)
        self.fixed_curves = {
            index: curve_name(curve.n, curve.gy)
            for index, core in enumerate(self.cores)
            if isinstance(curve := core.fixed_curve, Curve)
        }
        loading = (core for core in self.cores if core.supports(Command.LOAD_CURVE))
        self.any_bits = max((core.curve_limit for core in loading if not core.curve), default=0)

    @property
    def count(self) -> int:
        """The number of cores."""
        return len(self.cores)
