"""The parent of a run's processes. It holds them to the memory limit, and ends them all."""
from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
from collections.abc import Callable

from .job import Job

_PR_SET_CHILD_SUBREAPER = 36


def supervise(job: Job, run: Callable[[], None]) -> None:
    # A worker whose parent has gone then stays a descendant of this process.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.setsid()
    job.tell(news="started")
    script = os.fork()
    if script == 0:
        os.setsid()
        run()
        return
    job.dialogue.close()
    try:
        ending = _watch(job, script)
    finally:
        _end_descendants()
    job.tell(news="ended", **ending)


def _watch(job: Job, script: int) -> dict[str, int]:
    wakeups, waker = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    limit = job.request["memory"]
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == script:
            return {"status": os.waitstatus_to_exitcode(status)}
        if ended:
            continue
        ready = select.select([job.control.fileno(), wakeups], [], [], 0.1)[0]
        if job.control.fileno() in ready:
            return {}
        if ready:
            os.read(wakeups, 4096)
        if limit and _uses_more_than(limit - _written(job)):
            return {"memory": True}


def _text_of(path: str) -> bytes:
    """Empty for a process that has just ended."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := _text_of(f"/proc/{name}/stat").rpartition(b")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.pop(os.getpid(), [])
    for process in found:
        found.extend(children.pop(process, []))
    return found


def _end_descendants() -> None:
    while processes := _descendants():
        for process in processes:
            with contextlib.suppress(OSError):
                os.kill(process, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.wait()


def _written(job: Job) -> int:
    """The throwaway layer lies in memory too. All of its parts share one file system, of which each tells."""
    if job.root is None or job.request["keeps_writes"]:
        return 0
    sizes = [0]
    # Any one of these may have no layer.
    for folder in (os.path.realpath(job.request["folder"]), "/tmp", "/etc"):
        with contextlib.suppress(OSError):
            usage = os.statvfs(f"/proc/self/fd/{job.root}{folder}")
            if not usage.f_flag & os.ST_RDONLY:
                sizes.append((usage.f_blocks - usage.f_bfree) * usage.f_frsize)
    return max(sizes)


def _uses_more_than(limit: int) -> bool:
    processes = _descendants()

    def total(file: str, field: bytes) -> int:
        lines = (line for process in processes for line in _text_of(f"/proc/{process}/{file}").splitlines())
        return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(field))

    # The first sum is quick, but counts what workers share once for each of them. Mapped files count in neither.
    quick = total("status", b"RssAnon:") + total("status", b"RssShmem:")
    return quick > limit and total("smaps_rollup", b"Pss_Anon:") + total("smaps_rollup", b"Pss_Shmem:") > limit
