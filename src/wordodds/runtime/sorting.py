"""Radix sort inside kernels. NumPy's sort is as fast on some processors, but seven times slower on AMD's Zen 4."""

import numpy as np

from wordodds.runtime.kernels import step

u64 = np.uint64
_DIGIT_BITS = 11


def sorting_room(items: int) -> np.ndarray:
    """The `room` that `radix_sort` needs for so many items."""
    return np.empty((2, 1 << _DIGIT_BITS), np.uint32 if items < 2**32 else u64)


@step
def radix_sort(
    keys: np.ndarray,
    spare_keys: np.ndarray,
    values: np.ndarray,
    spare_values: np.ndarray,
    bits: int,
    room: np.ndarray,
) -> None:
    """Sort unsigned keys of so many bits, and `values` with them. Ties keep their order."""
    passes, count = -(-bits // _DIGIT_BITS), len(keys)
    if passes == 0 or count < 2:
        return
    width = u64(-(-bits // passes))
    mask, places, coming = (u64(1) << width) - u64(1), room[0], room[1]
    for digit in range(mask + u64(1)):
        coming[digit] = 0
    for at in range(count):
        coming[keys[at] & mask] += 1
    for done in range(passes):
        shift, total = width * u64(done), u64(0)
        for digit in range(mask + u64(1)):
            places[digit], total, coming[digit] = total, total + coming[digit], 0
        for at in range(count):
            key = keys[at]
            place = places[key >> shift & mask]
            spare_keys[place], places[key >> shift & mask] = key, place + u64(1)
            spare_values[place] = values[at]
            if done < passes - 1:
                coming[key >> shift + width & mask] += 1
        keys, spare_keys, values, spare_values = spare_keys, keys, spare_values, values
    for at in range(count if passes % 2 else 0):
        spare_keys[at], spare_values[at] = keys[at], values[at]
