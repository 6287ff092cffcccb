"""Seeded random numbers that are the same on every machine, in Python and in C."""

from collections.abc import Iterator

_64_BITS = 2**64 - 1


def park_miller(seed: int) -> Iterator[float]:
    """The lessons' numbers between 0 and 1. Seed 42 gives 0.000329, then 0.524587."""
    modulus = 2**31 - 1
    state = seed % modulus or 1  # a state of 0 would stay 0 for ever
    while True:
        state = state * 16807 % modulus
        yield state / modulus


def mix(bits: int) -> int:
    """Scramble 64 bits, so that neighbouring numbers give unrelated ones."""
    bits &= _64_BITS
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _64_BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _64_BITS
    return bits ^ bits >> 31


def split_mix(state: int) -> Iterator[int]:
    """SplitMix64, the source of a network's starting weights and of its shuffles."""
    while True:
        state += 0x9E3779B97F4A7C15
        yield mix(state)


def shuffled(rows: int, seed: int, epoch: int) -> list[int]:
    """The order in which one epoch visits the rows: a Fisher-Yates shuffle."""
    numbers = split_mix(mix(seed + mix(epoch + 1)))
    order = list(range(rows))
    for i in range(rows):
        j = i + ((next(numbers) >> 32) * (rows - i) >> 32)
        order[i], order[j] = order[j], order[i]
    return order
