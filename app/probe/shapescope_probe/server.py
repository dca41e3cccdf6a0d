"""The warm interpreter. It imports libraries, never the person's code, and forks for each run."""
from __future__ import annotations

import json
import os
import select
import socket
import traceback

from .job import Job
from .launch import launch
from .supervisor import supervise
from .warmth import Warmth


class Server:
    def __init__(self, jobs: socket.socket) -> None:
        jobs.set_inheritable(False)
        self._jobs = jobs
        self._warmth = Warmth()
        # A run says here which further libraries it has imported, so that the next one finds them loaded.
        self._lessons, self._teacher = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._supervisors: list[int] = []

    def serve(self) -> None:
        self._jobs.send(b"ready")
        while True:
            if self._lessons in select.select([self._jobs, self._lessons], [], [])[0]:
                self._warmth.learn(json.loads(self._lessons.recv(1 << 20)))
                continue
            message, descriptors, _, _ = socket.recv_fds(self._jobs, 1, 8)
            if not message:
                os._exit(0)
            job = Job.of(descriptors)
            self._start(job)
            job.close()
            self._supervisors = [one for one in self._supervisors if os.waitpid(one, os.WNOHANG)[0] == 0]

    def _start(self, job: Job) -> None:
        is_fit = self._warmth.prepare(job.request)
        if select.select([job.control], [], [], 0)[0]:
            return  # It has been cancelled meanwhile.
        if not is_fit:
            job.tell(news="spoilt", library=self._warmth.unforkable)
        elif supervisor := os.fork():
            self._supervisors.append(supervisor)
        else:
            try:
                self._jobs.close()
                self._lessons.close()
                supervise(job, lambda: launch(job, self._warmth, self._teacher))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
