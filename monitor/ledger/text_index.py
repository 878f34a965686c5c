"""An index that rules out most `joined_texts` without reading them.

It is a Bloom filter of their n-grams, which are their runs of n bytes. Texts can hold a part only
if they hold each of its n-grams. A bit may be set by chance, so the index never rules texts in.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from monitor.ledger import joined_texts
from monitor.ledger.bet_filter import Condition

# A page of hexadecimal ids holds nearly every run of four digits, but few of the runs of five.
_SHORT, _LONG = 2, 5
_BYTES_TO_EACH = 4  # Of text, to a byte of index. Then at least half of the bits stay clear.
_AT_ONCE = 2**15  # Bytes. The hashes of more would not stay in the processor's cache.
_SCATTER = 0x9E3779B97F4A7C15  # Fibonacci hashing: 2**64 over the golden ratio.


def of(texts: bytes) -> joined_texts.Bytes:
    """The index of some joined texts. Give them `lowered` wherever that changes them."""
    bits = np.zeros(8 * (len(texts) // _BYTES_TO_EACH + 1), bool)
    for length, first in product((_SHORT, _LONG), range(0, len(texts), _AT_ONCE)):
        hashes = _hashes(texts[first : first + _AT_ONCE + length - 1], length)
        hashes *= len(bits)
        hashes >>= 32
        bits[hashes.view(np.int64)] = True
    return np.packbits(bits, bitorder="little")


@lru_cache(maxsize=64)
def needed(conditions: tuple[Condition, ...]) -> tuple[int, ...]:
    """The hashes of some n-grams that any text has if it meets these conditions. It may be none."""
    hashes: list[int] = []
    for each in conditions:
        if each.comparison in ("=", "~") and isinstance(each.value, str):
            part = joined_texts.part_sought(each)
            hashes += _hashes(part, _LONG if len(part) >= _LONG else _SHORT).tolist()
    return tuple(hashes)


def may_hold(index: bytes | memoryview, hashes: Iterable[int]) -> bool:
    bits = 8 * len(index)
    return all(index[(bit := each * bits >> 32) >> 3] >> (bit & 7) & 1 for each in hashes)


def _hashes(text: bytes, length: int) -> NDArray[np.uint64]:
    """32 bits for each n-gram."""
    blurred = np.frombuffer(text + bytes(8), np.uint8) | joined_texts.CASE
    words = np.ndarray(max(len(text) - length + 1, 0), "<u8", blurred, strides=(1,))
    # The shift makes a word's later bytes overflow, so that only its first `length` count.
    hashes: NDArray[np.uint64] = words * np.uint64((_SCATTER << 64 - 8 * length) % 2**64)
    hashes >>= 32
    return hashes
