"""One thread for the model, and a bounded queue in which requests take short turns."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch

from penblend.limits import MAX_WAITING

Answer = TypeVar("Answer")

TURN = 12  # items of a long job, which a short one may have to wait for
_SHARED_TURN = 32  # items of short jobs


class Busy(Exception):
    """The queue is full."""


@dataclass(eq=False)
class _Job:
    kind: Hashable
    work: Callable[[list[Any]], Sequence[Any]]
    items: Sequence[Any]  # that are still to do
    answers: list[Any] = field(default_factory=list)
    ending: asyncio.Future[None] = field(default_factory=asyncio.Future)


class Worker:
    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def each(
        self, kind: Hashable, work: Callable[[list[Any]], Sequence[Answer]], items: Sequence[Any]
    ) -> Sequence[Answer]:
        """`work(items)`, which gives an answer an item. Jobs of one `kind` may share a call.

        If the caller is cancelled, the job gets no further turn.
        """
        if len(self._waiting) >= MAX_WAITING:
            raise Busy
        if not items:
            return []
        self._waiting.append(job := _Job(kind, work, items))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        await job.ending
        return job.answers

    async def alone(self, work: Callable[[], Answer]) -> Answer:
        return (await self.each(object(), lambda _: [work()], [None]))[0]

    async def _drain(self) -> None:
        while jobs := self._take():
            await self._answer(jobs)

    def _take(self) -> list[_Job]:
        """The job whose turn it is and, if it is short, as many short ones of its kind as fit."""
        waiting = [job for job in self._waiting if not job.ending.done()]
        jobs, room = [], _SHARED_TURN
        if waiting and len(waiting[0].items) > TURN:
            jobs, room = waiting[:1], 0
        for job in waiting:
            if job.kind == waiting[0].kind and len(job.items) <= min(room, TURN):
                jobs.append(job)
                room -= len(job.items)
        self._waiting = [job for job in waiting if job not in jobs]
        return jobs

    async def _answer(self, jobs: list[_Job]) -> None:
        items = [item for job in jobs for item in job.items[:TURN]]
        work = torch.inference_mode()(jobs[0].work)
        try:
            answers = iter(await asyncio.wrap_future(self._thread.submit(work, items)))
        except Exception as error:
            if len(jobs) > 1:  # so that only the request at fault fails
                for job in jobs:
                    await self._answer([job])
            elif not jobs[0].ending.done():
                jobs[0].ending.set_exception(error)
            return
        for job in jobs:
            job.answers += [next(answers) for _ in job.items[:TURN]]
            job.items = job.items[TURN:]
            if job.items:
                self._waiting.append(job)
            elif not job.ending.done():
                job.ending.set_result(None)
