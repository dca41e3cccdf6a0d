"""Which batches of an epoch are read."""

from __future__ import annotations

import itertools
import math
import sys
import time
from dataclasses import dataclass, replace
from typing import Any, Iterable, Iterator

from .datasets import length_of
from .parcels import Ticket

RECORDS, SAMPLED_RECORDS, FIRST_BATCHES, MOST_BATCHES, SWEEP = 1024, 256, 4, 256, 32
SKIPPING_SECONDS = 0.25


@dataclass
class Schedule:
    """Stands in a loader's sampler. It gives the same indices, and in a long epoch only some of them."""

    sampler: Any
    batches: bool
    is_iterable: bool
    hurried: Any
    pass_id: int = 0
    mode: str = "look"
    # Only the first batch and the last.
    is_glance: bool = False
    # How many records of this loader have been asked for.
    asked: int = 0
    samples: bool = True
    has_skipped: bool = False
    follow: tuple[int, int] = (0, 1)
    dataset_length: int = 0
    # Each record that any epoch may have is read, once, and with its original.
    is_thorough: bool = False

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Ticket]:
        if self.mode == "follow":
            index, draws = self.follow
            ticket = self.ticket([index] * (1 if self.is_iterable else draws), 0)
            ticket.skip = index
            return iter([ticket])
        if self.mode == "scan":
            tickets = (self.ticket(indices, position) for position, indices in enumerate(self.sweep()))
            return (replace(ticket, meeting=self.meeting()) for ticket in tickets)
        # Not within the generator: a sampler may draw when it is asked for an iterator.
        sampler = self.every_record() if self.is_thorough else self.sampler
        return self.tickets(iter(sampler), None if self.is_iterable else length_of(sampler))

    def every_record(self) -> Any:
        data = sys.modules["torch"].utils.data
        if self.is_iterable or type(self.sampler) is not data.BatchSampler:
            return self.sampler
        indices = self.sampler.sampler
        if type(indices) is data.WeightedRandomSampler:
            indices = indices.weights.nonzero().flatten().tolist()
        elif type(indices) is data.RandomSampler:
            indices = range(len(indices.data_source))
        elif type(indices) is data.DistributedSampler:
            indices = range(len(indices.dataset))
        return data.BatchSampler(indices, self.sampler.batch_size, drop_last=False)

    def meeting(self) -> int:
        """Another sampler may keep records of unlike shapes apart."""
        if type(self.sampler).__module__ != "torch.utils.data.sampler" or getattr(self.sampler, "batch_size", 1) < 2:
            return 0
        order = type(self.sampler.sampler).__name__
        if self.is_iterable or order == "SequentialSampler":
            return int(self.sampler.batch_size)
        return -1 if order == "RandomSampler" else 0

    def sweep(self) -> Iterable[list[Any]]:
        if self.is_iterable:
            return itertools.repeat([None] * SWEEP)
        sampler = getattr(self.sampler, "sampler", self.sampler)
        if not type(sampler).__module__.startswith("torch.") or not self.dataset_length:
            return (list(indices) if self.batches else [indices] for indices in self.sampler)
        starts = range(0, self.dataset_length, SWEEP)
        return (list(range(start, min(start + SWEEP, self.dataset_length))) for start in starts)

    def ticket(self, indices: Any, position: int, is_last: bool = False, is_optional: bool = False) -> Ticket:
        samples = self.samples and (self.asked < SAMPLED_RECORDS or is_last) and not self.is_glance
        ticket = Ticket(indices, position, self.pass_id, self.mode, self.asked, samples, is_last, is_optional)
        ticket.is_thorough = self.is_thorough
        return ticket

    def size_of(self, indices: Any) -> int:
        return (length_of(indices) or 1) if self.batches else 1

    def tickets(self, batches: Iterator[Any], length: int | None) -> Iterator[Ticket]:
        needed = 1 if self.is_glance else 2
        stride, wanted, count, allowed, skipping = 1, 0, 0, MOST_BATCHES, 0.0
        held: tuple[Any, int] | None = None
        mark = time.perf_counter()
        for position, indices in enumerate(batches):
            if position == 0:
                allowed = (
                    needed if self.is_glance else max(FIRST_BATCHES, min(RECORDS // self.size_of(indices), allowed))
                )
                stride = math.ceil((length - FIRST_BATCHES) / max(allowed - FIRST_BATCHES, 1)) if length else 1
            is_last = position + 1 == length
            is_over = position >= needed and (count >= allowed or self.hurried.value == self.pass_id)
            if self.mode != "look" or self.is_iterable or is_last or (position >= wanted and not is_over):
                skipping += time.perf_counter() - mark if held else 0
                yield self.ticket(
                    indices, position, is_last, self.mode == "look" and position >= needed and not is_last
                )
                self.asked += self.size_of(indices)
                held, count, mark = None, count + 1, time.perf_counter()
                wanted = position + (stride if count >= FIRST_BATCHES else 1)
                continue
            self.has_skipped, held = True, (indices, position)
            if skipping + time.perf_counter() - mark > SKIPPING_SECONDS:
                if length and type(self.sampler) is sys.modules["torch"].utils.data.BatchSampler:
                    yield self.stand_in_for_last(indices, length)
                return
        if held:
            yield self.ticket(*held, is_last=True)

    def stand_in_for_last(self, indices: list[Any], length: int) -> Ticket:
        """The end is too far to walk to. This batch has its size, and in an unshuffled epoch its records too."""
        size, records = self.sampler.batch_size, len(self.sampler.sampler)
        last = range((length - 1) * size, min(length * size, records))
        is_sequential = type(self.sampler.sampler) is sys.modules["torch"].utils.data.SequentialSampler
        return self.ticket(list(last) if is_sequential else indices[: len(last)], length - 1, is_last=True)
