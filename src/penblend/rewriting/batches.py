"""Cutting a stream into batches, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

_ITEM_CHARACTERS = 200  # on average; a batch of longer items has fewer of them


class BatchSizes(NamedTuple):
    """Batches double from the `first` size to the `largest`, so that results soon appear."""

    first: int
    largest: int


CHUNKS = BatchSizes(1000, 1000)


def batches(
    items: Iterable[Item], size: Callable[[Item], int], sizes: BatchSizes
) -> Iterator[list[Item]]:
    """Cut the items into batches whose bounds depend on nothing but the items and `sizes`."""
    batch, characters, most = [], 0, sizes.first
    for item in items:
        batch.append(item)
        characters += size(item)
        if len(batch) >= most or characters >= most * _ITEM_CHARACTERS:
            yield batch
            batch, characters, most = [], 0, min(2 * most, sizes.largest)
    if batch:
        yield batch
