"""Integers as little-endian lists of words."""

from collections.abc import Iterable


def count_words(bits: int, word_bits: int) -> int:
    """Returns the number of words that hold `bits` bits."""
    return -(-bits // word_bits)


def split(value: int, word_bits: int, count: int) -> list[int]:
    """Returns `value` as `count` words, least significant first."""
    if not 0 <= value < 1 << (word_bits * count):
        raise ValueError(f"Value must fit in {count} words of {word_bits} bits, not {value:#x}")
    mask = (1 << word_bits) - 1
    return [value >> (word_bits * index) & mask for index in range(count)]


def join(words: Iterable[int], word_bits: int) -> int:
    """Returns the integer that is made of `words`, least significant first."""
    return sum(word << (word_bits * index) for index, word in enumerate(words))


def mask(bits: Iterable[int]) -> int:
    """Returns the number in which just those bits are set."""
    return sum(1 << bit for bit in set(bits))
