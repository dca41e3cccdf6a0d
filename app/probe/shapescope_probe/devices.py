"""Lets a script that asks for a GPU run on the CPU. `torch.cuda.is_available()` still tells the truth."""

from __future__ import annotations

import contextlib
import functools
import types
from typing import Any, Sequence

from .recorder import Json

GPUS = ("cuda", "mps")
TENSOR_TYPES = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")
CUDA_ANSWERS = {
    "set_device": None, "synchronize": None, "init": None, "reset_peak_memory_stats": None, "current_device": 0,
    "reset_max_memory_allocated": None, "get_device_name": "CPU", "get_device_capability": (0, 0),
    "is_bf16_supported": True, "mem_get_info": (1 << 30, 1 << 30), "is_current_stream_capturing": False,
    "get_device_properties": types.SimpleNamespace(name="CPU", total_memory=1 << 30, major=0, minor=0),
}  # fmt: skip


def on_cpu(device: Any) -> Any:
    is_named = type(device) is str or type(device).__name__ == "device"
    return "cpu" if type(device) is int or (is_named and str(device).startswith(GPUS)) else device


def call_on_cpu(function: Any, args: Sequence[Any], kwargs: Json) -> Any:
    name = getattr(function, "__name__", "")
    if name in ("cuda", "pin_memory"):
        return args[0]
    if name == "record_stream":
        return None
    if name == "to" and len(args) > 1:
        args = (args[0], on_cpu(args[1]), *args[2:])
    elif name == "_parse_to" and args:
        args = (on_cpu(args[0]), *args[1:])
    elif name == "type" and len(args) > 1 and type(args[1]) is str:
        args = (args[0], args[1].replace(".cuda.", "."), *args[2:])
    if "device" in kwargs:
        kwargs = {**kwargs, "device": on_cpu(kwargs["device"])}
    if kwargs.get("pin_memory"):
        kwargs = {**kwargs, "pin_memory": False}
    return function(*args, **kwargs)


class Idle(contextlib.nullcontext):  # type: ignore[type-arg]
    """A stream, an event or a device's context, with nothing to wait for."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def wait(self, *args: Any, **kwargs: Any) -> float:
        return 0.0

    record = synchronize = wait_stream = wait_event = elapsed_time = wait


def stand_in_for_gpu(torch: Any) -> None:
    for name, answer in CUDA_ANSWERS.items():
        setattr(torch.cuda, name, lambda *args, answer=answer, **kwargs: answer)
    for name in TENSOR_TYPES:
        setattr(torch.cuda, name + "Tensor", getattr(torch, name + "Tensor"))
    for name in ("Stream", "Event", "stream", "current_stream", "device"):
        setattr(torch.cuda, name, Idle)
    restore = torch.serialization.default_restore_location
    torch.serialization.default_restore_location = lambda storage, location: restore(storage, on_cpu(location))
    set_type = torch.set_default_tensor_type
    torch.set_default_tensor_type = lambda kind: set_type(kind.replace(".cuda.", ".") if type(kind) is str else kind)


def train_in_one_process(torch: Any) -> None:
    """Distributed training becomes that of a single rank, in the process that the probe sees."""
    distributed, spawn = torch.distributed, torch.multiprocessing.spawn
    if not distributed.is_available():
        return
    start, wrap = distributed.init_process_group, torch.nn.parallel.DistributedDataParallel.__init__

    def start_alone(*args: Any, **kwargs: Any) -> None:
        start("gloo", store=distributed.HashStore(), rank=0, world_size=1)

    def wrap_for_cpu(self: Any, module: Any, *devices: Any, **kwargs: Any) -> None:
        wrap(self, module, **{**kwargs, "device_ids": None, "output_device": None})

    def run_here(fn: Any, args: Sequence[Any] = (), nprocs: int = 1, join: bool = True, **kwargs: Any) -> Any:
        return fn(0, *args) if join else spawn(fn, args, nprocs, join, **kwargs)

    distributed.init_process_group, torch.multiprocessing.spawn = start_alone, run_here
    torch.nn.parallel.DistributedDataParallel.__init__ = wrap_for_cpu


def train_lightning_on_cpu(module: Any) -> None:
    """In this process, too, for the probe sees no other."""
    construct = module.Trainer.__init__

    @functools.wraps(construct)
    def construct_for_cpu(trainer: Any, *args: Any, **kwargs: Any) -> None:
        kwargs = {name: value for name, value in kwargs.items() if name not in ("gpus", "strategy", "num_nodes")}
        if str(kwargs.get("precision")) in ("16", "16-mixed", "bf16", "bf16-mixed"):
            del kwargs["precision"]
        construct(trainer, *args, **{**kwargs, "accelerator": "cpu", "devices": 1})

    module.Trainer.__init__ = construct_for_cpu
