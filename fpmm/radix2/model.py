"""What the radix-2 unit returns and how long it takes, in plain integers.

The unit works in steps of two cycles. Each replaces e with (e ± d + p) / 2, where d may be left
out, and p is added only to an odd sum. To park e is to move it to d and leave zero behind.

===========  ==============================  ==============================
Steps        Inverse                         Product
===========  ==============================  ==============================
1            drop y                          load y
1            e = 2^k                         park
many         `count_steps` divsteps          one for each bit of x
1            e = ∓d / 2, by the sign of f
k - 2        halve, into (-p, 2p)
1            park
1            e = -d / 2, in (-p, p)
1            park                            park
slices       wait for the sign of d          wait
1            give d, plus p if negative      give d
===========  ==============================  ==============================
"""

from ..inverter.model import count_steps

WORD_BITS = 32
RESULT_DELAY = 5
"""The cycles from the start of the last step to the first result word."""
_DRAIN = 12
"""The cycles that erasure takes beyond two for each slice, while the pipeline empties."""


def count_slices(words: int) -> int:
    """Returns the pairs of words in a number, with room above `words` for carries and a sign."""
    return words // 2 + 1


def count_halvings(max_bits: int) -> int:
    """Returns k: the halvings that follow the divsteps, for which e starts at 2^k.

    After n divsteps, |d| ≤ 2^k + n·p/2. That is below 2^(k-1)·p if p ≥ 3 and 2^k > 3n.
    """
    return (3 * count_steps(max_bits)).bit_length()


def inverse_cycles(words: int, max_bits: int) -> int:
    """Returns the cycles from the first operand word in to the last result word out, inclusive."""
    return _cycles(words, count_steps(max_bits) + count_halvings(max_bits) + 1)


def product_cycles(words: int) -> int:
    """Returns the cycles from the first operand word in to the last result word out, inclusive."""
    return _cycles(words, WORD_BITS * words)


def _cycles(words: int, own_steps: int) -> int:
    return 2 * (own_steps + 3 + count_slices(words)) + RESULT_DELAY + words


def erase_cycles(words: int) -> int:
    """Returns the cycles from a reset until `ready`. Erasure after a result takes no longer."""
    return 2 * count_slices(words) + _DRAIN


def inverse(x: int, p: int, max_bits: int) -> int:
    """Returns exactly the hardware's inverse, if x and p are below 2^max_bits and p is odd.

    For x below p, the result is x⁻¹ mod p where that exists, and 0 for x = 0.
    """
    # Through the divsteps, d·x ≡ f·2^k and e·x ≡ g·2^k modulo p.
    halvings = count_halvings(max_bits)
    twice_delta, f, g, d, e = 1, p, x, 0, 1 << halvings
    for _ in range(count_steps(max_bits)):
        if g & 1 and twice_delta > 0:
            twice_delta, f, g, d, e = -twice_delta, g, -f, e, -d
        odd = g & 1
        twice_delta, g, e = twice_delta + 2, (g + odd * f) >> 1, _halve(e + odd * d, p)
    e = d if f & 2 else -d  # f is ±1, so its second bit is its sign
    for _ in range(halvings - 1):
        e = _halve(e, p)
    e = _halve(-e, p)
    return e + p if e < 0 else e


def product(x: int, y: int, p: int, words: int) -> int:
    """Returns (x·y + q·p) / R mod R, where R = 2^(32·words) and q = -x·y/p mod R, for an odd p."""
    radix = 1 << WORD_BITS * words
    quotient = -x * y * pow(p, -1, radix) % radix
    return (x * y + quotient * p) // radix % radix


def _halve(e: int, p: int) -> int:
    return (e + (e & 1) * p) >> 1
