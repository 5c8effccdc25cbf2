"""The one interface to a chat model, wherever it runs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from penblend.protocols import Candidate, Proposal, SamplingParams


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class BiasedSource(NamedTuple):
    """A text that a reply may copy from, with the logit bias for copying each of its words."""

    text: str
    word_biases: Sequence[float]


class Chat(NamedTuple):
    """One request for a reply. A server cannot steer by `source` or by `avoided`."""

    messages: Sequence[Message]
    max_tokens: int
    source: BiasedSource | None = None  # with one, the answer is asked for between tags
    avoided: tuple[str, ...] = ()  # words, in lower case, that the reply must not have

    @property
    def source_text(self) -> str:
        return self.source.text if self.source else ""


class ChatBackend(Protocol):
    """Answers come back on one line, with no frame. One that was cut short is left out."""

    def prepare(self) -> None:
        """Download what it needs, and load nothing."""

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[Proposal]:
        """Find up to `count` different replies to each chat, the likeliest first."""

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> list[list[Candidate]]:
        """Draw at most one random reply to each chat."""


def without_system_role(messages: Sequence[Message]) -> list[Message]:
    """Move a system message into the user's first one, for models that know no such role."""
    first, *rest = messages
    if first.role != "system":
        return list(messages)
    return [Message("user", f"{first.content}\n\n{rest[0].content}"), *rest[1:]]
