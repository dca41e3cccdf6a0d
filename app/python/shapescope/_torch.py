"""A pipeline as a dataset of PyTorch's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from ._loading import Batches, _Pass

_MOST_WORKERS = 1024


class TorchBatches(IterableDataset):  # type: ignore[misc]
    """Workers take the elements in turn, so a loader gives the same epochs with any number of them."""

    def __init__(self, batches: Batches) -> None:
        self._batches = batches
        # A worker gets a new copy of this object for each epoch, so their passes are counted in shared memory.
        self._passes = torch.zeros(_MOST_WORKERS, dtype=torch.int64).share_memory_()

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        if worker is None:
            return iter(self._batches)
        passes = int(self._passes[worker.id])
        self._passes[worker.id] = passes + 1
        if worker.id == 0:
            self._passes[worker.num_workers :] = passes + 1
        epoch, first = self._batches._next
        return _Pass(self._batches, epoch + passes, (0 if passes else first) + worker.id, worker.num_workers)
