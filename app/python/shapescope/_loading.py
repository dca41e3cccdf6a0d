"""Iterating a pipeline, epoch after epoch."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._elements import array_reader_of, packer_of
from ._native import FilePath, Handle, Json, PipelineError

if TYPE_CHECKING:
    import tensorflow as tf
    from torch.utils.data import IterableDataset

_ENDLESS = -1


class State(TypedDict):
    """Where to go on. It holds plain numbers, and is the same on every rank."""

    seed: int
    shards: int
    length: int
    epoch: int
    position: int


def load(
    file: FilePath,
    *,
    seed: int = 0,
    shard: tuple[int, int] | None = None,
    equal_steps: bool | None = None,
    threads: int | None = None,
    set: Mapping[str, object] | None = None,
    pipeline: str | None = None,
) -> Batches:
    """Opens a pipeline, a script, or a data file or folder. Nothing in it is executed.

    `shard` is `(i, n)`. Among processes that train together it defaults to this one's rank, and `equal_steps` to true:
    every shard then has as many elements as the shortest. `set` and `pipeline` are as on the command line.
    Raises PipelineError if the pipeline cannot be built or followed.
    """
    rank = _rank()
    index, count = shard or rank
    if not 0 <= index < count:
        raise ValueError(f"shard needs (i, n) with i from 0 to n - 1, but is {shard}")
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, but is {threads}")
    request = _native.request_for(file, seed, pipeline, set)
    request["shard"] = [int(index), int(count)]
    request["equal_steps"] = rank[1] > 1 if equal_steps is None else bool(equal_steps)
    request["prefers_training"] = True
    request["threads"] = int(threads or 0)
    return Batches(request)


def _rank() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


class Batches:
    """The elements of a pipeline as NumPy arrays. Each pass over it is the next epoch."""

    def __init__(self, request: Json) -> None:
        self._request = request
        # Streams that no pass is using. They keep their caches.
        self._idle: list[Handle] = []
        handle, self._about = self._open()
        self._idle.append(handle)
        self._next = self._reached = (0, 0)

    @property
    def element_spec(self) -> Any:
        """The element's nest of tuples and dicts, with an ArraySpec for each array."""
        return packer_of(self._about["spec"], lambda spec: lambda _: spec)(None)

    def __len__(self) -> int:
        length: int = self._about["length"]
        if length < 0:
            raise TypeError("This pipeline never ends" if length == _ENDLESS else "Only running tells its length")
        return length

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        epoch, first = self._begin()
        return _Pass(self, epoch, first)

    def __getstate__(self) -> Json:
        return {**vars(self), "_idle": []}

    def state_dict(self) -> State:
        """Where the latest pass has come to."""
        epoch, position = self._reached
        return State(seed=self._request["seed"], shards=self._request["shard"][1], length=self._about["length"],
                     epoch=epoch, position=position)  # fmt: skip

    def load_state_dict(self, state: State) -> None:
        """The next pass gives the rest of that epoch."""
        own, given = dict(self.state_dict()), dict(state)
        for name in ("seed", "shards", "length"):
            if given[name] != own[name]:
                raise ValueError(f"The state was saved with {name} {given[name]}, but this pipeline has {own[name]}")
        self._next = self._reached = (int(state["epoch"]), int(state["position"]))

    def to_torch(self) -> IterableDataset[Any]:
        """For `DataLoader(..., batch_size=None)`, with or without workers."""
        from ._torch import TorchBatches

        return TorchBatches(self)

    def to_tensorflow(self) -> tf.data.Dataset[Any]:
        """For `fit`, or for further stages of tf.data."""
        from ._tensorflow import dataset_of

        return dataset_of(self)

    def _begin(self) -> tuple[int, int]:
        epoch, first = self._reached = self._next
        self._next = (epoch + 1, 0)
        return epoch, first

    def _open(self) -> tuple[Handle, Json]:
        handle = Handle()
        request = {**self._request, "threads": 1} if _native.is_forked() else self._request
        return handle, handle.ask(_native.library().shapescopeLoad, request)

    def _idle_handle(self) -> Handle:
        while self._idle:
            if (handle := self._idle.pop()).process == os.getpid():
                return handle
        handle, about = self._open()
        if about != self._about:
            raise PipelineError(f"{self._request['file']} or its data has changed since it was loaded")
        return handle


class _Pass:
    """Every `stride`th element of an epoch, from the position `first`. After a failure it goes on with the next."""

    def __init__(self, batches: Batches, epoch: int, first: int, stride: int = 1) -> None:
        self._handle: Handle | None = None
        self._batches, self._epoch, self._position, self._stride = batches, epoch, first, stride
        self._pack = packer_of(batches._about["spec"], array_reader_of)
        self._words = _native.Words()
        self._start()

    def __iter__(self) -> _Pass:
        return self

    def __next__(self) -> Any:
        if self._handle and self._handle.process != os.getpid():
            self._start()
        if not self._handle:
            raise StopIteration
        library, count = _native.library(), _native.NOTHING_YET
        while count == _native.NOTHING_YET:
            count = library.shapescopeTake(self._handle.address, ctypes.byref(self._words))
        if count == _native.ENDED:
            self._report(self._epoch + 1, 0)
            self._let_go()
            raise StopIteration
        self._position += self._stride
        self._report(self._epoch, self._position)
        if count == _native.FAILED:
            _native.parsed(library.shapescopeAnswer(self._handle.address))
        return self._pack(iter(self._words[:count]))

    def __del__(self) -> None:
        self._let_go()

    def _start(self) -> None:
        self._handle = self._batches._idle_handle()
        _native.library().shapescopeStart(self._handle.address, self._epoch, self._position, self._stride)

    def _report(self, epoch: int, position: int) -> None:
        if self._batches._next == (self._epoch + 1, 0):
            self._batches._reached = (epoch, position)

    def _let_go(self) -> None:
        if self._handle:
            self._batches._idle.append(self._handle)
        self._handle = None
