"""Tells the person when the script reaches for the network that it does not have."""
from __future__ import annotations

import functools
import socket
import sys
from collections.abc import Callable
from typing import Any

from .job import Job


def watch_network(job: Job) -> None:
    told: set[str] = set()

    def refused(host: object) -> None:
        frames = []
        frame: Any = sys._getframe()
        while frame:
            frames.append([frame.f_code.co_filename, frame.f_lineno])
            frame = frame.f_back
        name = str(host)[:200]
        job.tell(news="refused", host=name, frames=frames[:200])
        if name not in told:
            told.add(name)
            print(f"shapescope: A live run has no network, so {name} is out of reach. --allow-network lifts that.",
                  file=sys.stderr)

    def watched(function: Callable[..., Any], host_of: Callable[..., object]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except OSError as error:
                if not isinstance(error, BlockingIOError) and (host := host_of(*args, **kwargs)):
                    refused(host)
                raise

        return call

    def peer(_: socket.socket, address: object) -> object:
        return address[0] if isinstance(address, tuple) else None

    setattr(socket, "getaddrinfo", watched(socket.getaddrinfo, lambda host, *_, **__: host))  # noqa: B010
    setattr(socket.socket, "connect", watched(socket.socket.connect, peer))  # noqa: B010
