"""One thread for the model, and a bounded queue whose like requests are answered together."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from penblend.limits import MAX_REQUEST_ITEMS, MAX_WAITING

Answer = TypeVar("Answer")


class Busy(Exception):
    """The queue is full."""


@dataclass(eq=False)
class _Job:
    kind: Hashable
    work: Callable[[list[Any]], Sequence[Any]]
    items: Sequence[Any]
    answer: asyncio.Future[Sequence[Any]] = field(default_factory=asyncio.Future)


class Worker:
    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def each(
        self, kind: Hashable, work: Callable[[list[Any]], Sequence[Answer]], items: Sequence[Any]
    ) -> Sequence[Answer]:
        """`work(items)`, which gives an answer an item. Jobs of one `kind` may share a call."""
        if len(self._waiting) >= MAX_WAITING:
            raise Busy
        self._waiting.append(job := _Job(kind, work, items))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await job.answer

    async def alone(self, work: Callable[[], Answer]) -> Answer:
        return (await self.each(object(), lambda _: [work()], [None]))[0]

    async def _drain(self) -> None:
        while self._waiting:
            await self._answer(self._take())

    def _take(self) -> list[_Job]:
        """The oldest job, and as many of its kind as fit."""
        jobs = self._waiting[:1]
        room = MAX_REQUEST_ITEMS - len(jobs[0].items)
        for job in self._waiting[1:]:
            if job.kind == jobs[0].kind and len(job.items) <= room:
                jobs.append(job)
                room -= len(job.items)
        self._waiting = [job for job in self._waiting if job not in jobs]
        return jobs

    async def _answer(self, jobs: list[_Job]) -> None:
        items = [item for job in jobs for item in job.items]
        try:
            answers = iter(await asyncio.wrap_future(self._thread.submit(jobs[0].work, items)))
        except Exception as error:
            if len(jobs) > 1:  # so that only the request at fault fails
                for job in jobs:
                    await self._answer([job])
            elif not jobs[0].answer.done():
                jobs[0].answer.set_exception(error)
            return
        for job in jobs:
            share = [next(answers) for _ in job.items]
            if not job.answer.done():
                job.answer.set_result(share)
