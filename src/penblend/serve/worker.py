"""One thread for the model, and a bounded queue in which requests take short turns."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

import torch

from penblend.errors import ServerFailure
from penblend.text.limits import MAX_WAITING

Answer = TypeVar("Answer")

_TURN = 12  # the cost of a long job's turn, which a short one may have to wait for
_SHARED_TURN = 32  # the cost of the short jobs that share a turn
_CHAT_CHARACTERS = 25  # that cost 1, so that a chat model's turn is about three sentences


class Busy(Exception):
    """The queue is full."""


def chat_cost(text: str) -> float:
    """Weigh a text by its length, since a chat model takes about a second a sentence."""
    return max(len(text) / _CHAT_CHARACTERS, 1)


@dataclass(eq=False)
class _Job:
    kind: Hashable
    work: Callable[[list[Any]], Sequence[Any]]
    items: Sequence[Any]  # that are still to do
    answers: list[Any] = field(default_factory=list)
    ending: asyncio.Future[None] = field(default_factory=asyncio.Future)


class Worker:
    def __init__(self, cost: Callable[[Any], float] = lambda item: 1) -> None:
        self._cost = cost
        self._waiting: list[_Job] = []
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def each(
        self, kind: Hashable, work: Callable[[list[Any]], Sequence[Answer]], items: Sequence[Any]
    ) -> Sequence[Answer]:
        """Run `work(items)`, which answers each item. Jobs of one `kind` may share a call.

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
        return (await self.each(object(), lambda _: [work()], [""]))[0]

    def turn_length(self, items: Sequence[Any]) -> int:
        """Count the first items that fit in one turn, which takes at least one."""
        totals = accumulate(map(self._cost, items[:_TURN]))
        return max(sum(total <= _TURN for total in totals), 1)

    async def _drain(self) -> None:
        while jobs := self._take():
            await self._answer(jobs)

    def _take(self) -> list[_Job]:
        """Take the next job and, if it is short, as many short ones of its kind as fit."""
        waiting = [job for job in self._waiting if not job.ending.done()]
        jobs = waiting[:1]
        if jobs and self._is_short(first := jobs[0]):
            room = _SHARED_TURN - sum(map(self._cost, first.items))
            for job in waiting[1:]:
                may_share = job.kind == first.kind and self._is_short(job)
                if may_share and (cost := sum(map(self._cost, job.items))) <= room:
                    jobs.append(job)
                    room -= cost
        self._waiting = [job for job in waiting if job not in jobs]
        return jobs

    def _is_short(self, job: _Job) -> bool:
        return self.turn_length(job.items) == len(job.items)

    async def _answer(self, jobs: list[_Job]) -> None:
        lengths = {job: self.turn_length(job.items) for job in jobs}
        items = [item for job, length in lengths.items() for item in job.items[:length]]
        work = torch.inference_mode()(jobs[0].work)
        try:
            answers = iter(await asyncio.wrap_future(self._thread.submit(work, items)))
        except Exception as error:
            for job in jobs:
                # A request at fault fails alone, but a failing server is not waited for again.
                if len(jobs) > 1 and not isinstance(error, ServerFailure):
                    await self._answer([job])
                elif not job.ending.done():
                    job.ending.set_exception(error)
            return
        for job, length in lengths.items():
            job.answers += [next(answers) for _ in range(length)]
            job.items = job.items[length:]
            if job.items:
                self._waiting.append(job)
            elif not job.ending.done():
                job.ending.set_result(None)
