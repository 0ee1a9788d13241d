"""What a checkpoint holds, and which rank moves which part of it. It needs neither h5py nor MPI."""

from __future__ import annotations

import dataclasses
import math
import re
import urllib.parse
from collections.abc import Iterator

from ._array import Array, Element, dense_strides
from ._selection import Selection


@dataclasses.dataclass(frozen=True)
class Offer:
    """What one rank has under a key."""

    shape: tuple[int, ...]
    element: Element
    axis: int | None  # None for a whole array.

    def __str__(self) -> str:
        part = "whole" if self.axis is None else f"a shard along axis {self.axis}"
        return f"{self.element.name} {self.shape}, {part}"


@dataclasses.dataclass(frozen=True)
class Place:
    """Where one rank's part of an array is."""

    shape: tuple[int, ...]  # Of the whole array.
    element: Element
    corner: tuple[int, ...]
    offset: int | None = None  # Of the whole array in the file, if it lies there as in memory.

    @property
    def start(self) -> int:
        """Where the corner is in the file."""
        strides = dense_strides(self.shape, self.element.size)
        return (self.offset or 0) + sum(i * step for i, step in zip(self.corner, strides))


Part = tuple[Array, Place]


def cut(part: Part, most_bytes: int) -> Iterator[Part]:
    """Yields blocks whose elements, one block after another, are the part's in C order."""
    array, place = part
    most = max(1, most_bytes // array.element.size)
    for spans in Selection(..., array.shape).tiles(most, (1,) * len(array.shape)):
        corner = tuple(start + span.start for start, span in zip(place.corner, spans))
        yield array.block(spans), Place(place.shape, place.element, corner, place.offset)


def dataset_name(key: str) -> str:
    """The key itself, but for %XX in place of what HDF5 would take for a path."""
    if key in ("", "."):
        return "%2E" if key else "%"
    return re.sub(
        "[%/\0\ud800-\udfff]",
        lambda found: urllib.parse.quote(found[0], safe="", errors="surrogatepass"),
        key,
    )


def key_of(name: str) -> str:
    return "" if name == "%" else urllib.parse.unquote(name, errors="surrogatepass")


def _without_axis(offer: Offer) -> Offer:
    shape = tuple(n for axis, n in enumerate(offer.shape) if axis != offer.axis)
    return dataclasses.replace(offer, shape=shape)


def lay_out(argument: str, offers: list[dict[str, Offer]]) -> list[dict[str, Place]]:
    """Joins each key's shards in the order of the ranks that have it."""
    holders: dict[str, list[int]] = {}
    for rank, offered in enumerate(offers):
        for key in offered:
            holders.setdefault(key, []).append(rank)
    places: list[dict[str, Place]] = [{} for _ in offers]
    for key, ranks in holders.items():
        first = offers[ranks[0]][key]
        for rank in ranks[1:]:
            if _without_axis(offers[rank][key]) != _without_axis(first):
                kind = ValueError if offers[rank][key].element == first.element else TypeError
                raise kind(
                    f"{argument}[{key!r}]: on rank {ranks[0]} it is {first}, "
                    f"but on rank {rank} it is {offers[rank][key]}"
                )
        shape, corner = list(first.shape), [0] * len(first.shape)
        if first.axis is not None:
            shape[first.axis] = sum(offers[rank][key].shape[first.axis] for rank in ranks)
        for rank in ranks:
            places[rank][key] = Place(tuple(shape), first.element, tuple(corner))
            if first.axis is not None:
                corner[first.axis] += offers[rank][key].shape[first.axis]
    return places


def share_whole_arrays(offers: list[dict[str, Offer]], places: list[dict[str, Place]]) -> None:
    """Leaves each whole array to one of the ranks that have it: the one with the least to write."""
    written = [0] * len(offers)
    for key in dict.fromkeys(key for offered in offers for key in offered):
        ranks = [rank for rank, offered in enumerate(offers) if key in offered]
        offer = offers[ranks[0]][key]
        if offer.axis is None:
            writer = min(ranks, key=written.__getitem__)
            written[writer] += math.prod(offer.shape) * offer.element.size
            for rank in ranks:
                if rank != writer:
                    del places[rank][key]
