"""A chat model whose replies go through a journal, so that a resumed job asks for none again."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from penblend.cli.journal import Journal
from penblend.inference.chat import Chat, ChatBackend
from penblend.protocols import Candidate, Proposal, SamplingParams

_BATCH_CHATS = 32


class JournaledChat:
    """All else that the job does is quick and repeatable, so it is simply done again."""

    def __init__(self, backend: ChatBackend, journal: Journal) -> None:
        self._backend, self._journal = backend, journal

    def prepare(self) -> None:
        self._backend.prepare()

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[Proposal]:
        """Find the replies a batch at a time, so that an interruption loses little."""
        replies = []
        for start in range(0, len(chats), _BATCH_CHATS):
            batch = chats[start : start + _BATCH_CHATS]
            replies += self._journal.answer([batch, count], partial(self._completed, batch, count))
        return list(map(Proposal, _candidates(replies)))

    def _completed(self, chats: Sequence[Chat], count: int) -> list[list[Candidate]]:
        return [proposal.candidates for proposal in self._backend.complete(chats, count)]

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> list[list[Candidate]]:
        """Draw or replay the replies. No other call may share the random generator."""
        return _candidates(
            self._journal.answer(chats, partial(self._backend.sample, chats, params))
        )


def _candidates(replies: Sequence[Sequence[Any]]) -> list[list[Candidate]]:
    return [[Candidate(*reply) for reply in own] for own in replies]
