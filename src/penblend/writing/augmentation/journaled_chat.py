"""A chat model whose replies go through a journal, so that a resumed job asks for none again."""

from collections.abc import Callable, Sequence

from penblend.inference.chat import Chat, ChatBackend
from penblend.protocols import Candidate, Proposal, SamplingParams
from penblend.rewriting.journal import Journal

Replies = list[list[Candidate]]  # for each chat

_BATCH_CHATS = 32


class JournaledChat:
    """All else that the job does is quick and repeatable, so it is simply done again."""

    def __init__(self, backend: ChatBackend, journal: Journal) -> None:
        self._backend, self._journal = backend, journal

    def prepare(self) -> None:
        self._backend.prepare()

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[Proposal]:
        """Find the replies a batch at a time, so that an interruption loses little."""

        def ask(new: list[Chat]) -> Replies:
            return [proposal.candidates for proposal in self._backend.complete(new, count)]

        replies = []
        for start in range(0, len(chats), _BATCH_CHATS):
            replies += self._replies(chats[start : start + _BATCH_CHATS], ask)
        return list(map(Proposal, replies))

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> Replies:
        """Draw or replay the replies. No other call may share the random generator."""
        return self._replies(chats, lambda new: self._backend.sample(new, params))

    def _replies(self, chats: Sequence[Chat], ask: Callable[[list[Chat]], Replies]) -> Replies:
        return [list(map(Candidate._make, found)) for found in self._journal.answers(chats, ask)]
