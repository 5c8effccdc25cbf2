"""A chat model on this machine."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

from penblend.errors import PenblendError
from penblend.inference import loading
from penblend.inference.chat import Chat
from penblend.inference.copying import Copying
from penblend.inference.downloads import Pinned, check_memory, download
from penblend.inference.replies import OPENING, answer_in, is_closed
from penblend.inference.reuse import is_kept_else_freed, reused
from penblend.inference.runtime import Runtime
from penblend.inference.sampling import Limits, sampled
from penblend.inference.search import Beam, Hypothesis, SearchTask
from penblend.inference.template import ChatTemplate
from penblend.inference.tokenizer import Tokens
from penblend.protocols import Candidate, Proposal, SamplingParams
from penblend.text.faults import Fault, Kind
from penblend.text.metrics.words import word_parts

_BEAM_MARGIN = 8  # of log probability, behind the best reply
_AVOIDING_WIDTH = 4  # of a beam, since the way round a word may begin with the one before it

_log = logging.getLogger("penblend")


def _load(chat_model: Pinned, device: str) -> Runtime:
    check_memory(chat_model)
    _log.info("Loading %s.", chat_model.name)
    model, tokenizer = loading.open_base(chat_model, as_stored=True)
    loading.check_causal(tokenizer, chat_model.name)
    return Runtime(model, tokenizer, device, is_stock=True)


class LocalBackend:
    """It loads its model when it is first asked. Chats that begin alike share that work."""

    def __init__(self, model: Pinned, device: str = "cpu") -> None:
        self._model, self._device = model, device

    @cached_property
    def runtime(self) -> Runtime:
        return reused(_load, self._model, self._device)

    @cached_property
    def _template(self) -> ChatTemplate:
        return ChatTemplate(self.runtime.tokenizer)

    def prepare(self) -> None:
        if "runtime" not in vars(self) and not is_kept_else_freed(_load, self._model, self._device):
            check_memory(self._model)
            download(self._model)

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[Proposal]:
        """Unlike a server, this writes a rewrite's opening tag itself, so no preamble can come."""
        found = [Proposal([], Fault(Kind.NO_REPLY))] * len(chats)
        for shared, avoids, prompts in self._groups(chats):
            tasks = [self._task(chats[place], prompt) for place, prompt in prompts.items()]
            beam = Beam(max(count, _AVOIDING_WIDTH) if avoids else count, _BEAM_MARGIN)
            searched = self.runtime.search(tasks, beam, shared)
            for place, hypotheses in zip(prompts, searched, strict=True):
                answers: dict[str, float] = {}
                for hypothesis in hypotheses[:count]:
                    if answer := self._answer(chats[place], hypothesis.tokens):
                        answers.setdefault(answer, hypothesis.logprob)
                if answers:
                    found[place] = Proposal(list(map(Candidate._make, answers.items())))
        return found

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> list[list[Candidate]]:
        """Unlike a server, this forces the start of each reply and its count of sentences."""
        runtime, constraints = self.runtime, params.constraints
        start = runtime.tokenizer.verbatim(constraints.start)
        found: list[list[Candidate]] = [[] for _ in chats]
        for shared, _, prompts in self._groups(chats):
            rows = [prompt + start for prompt in prompts.values()]
            room = runtime.positions - len(shared) - max(map(len, rows))
            longest = min(max(chats[place].max_tokens for place in prompts), room)
            limits = Limits(constraints.sentences, longest, params.decoding.min_p, bool(start))
            distinct = [list(row) for row in dict.fromkeys(map(tuple, rows))]
            steps = runtime.start_rows(shared, distinct)
            steps.repeat(list(map(distinct.index, rows)))
            lines = sampled(steps, runtime.tokenizer, params.decoding, limits, None)
            for place, line in zip(prompts, lines, strict=True):
                if line.ended and (text := answer_in(self._reply(start + line.tokens))):
                    found[place] = [Candidate(text, -sum(line.surprises))]
        return found

    def _groups(self, chats: Sequence[Chat]) -> Iterator[tuple[Tokens, bool, dict[int, Tokens]]]:
        """Yield the tokens that some chats share, whether they avoid words, and the rest."""
        groups: dict[tuple[tuple[int, ...], bool], dict[int, Tokens]] = defaultdict(dict)
        for place, chat in enumerate(chats):
            *earlier, last, reply = self._fitted(chat)
            opening = self.runtime.tokenizer.verbatim(self._opening(chat))
            groups[tuple(chain(*earlier)), bool(chat.avoided)][place] = last + reply + opening
        return ((list(shared), avoids, rest) for (shared, avoids), rest in groups.items())

    def _fitted(self, chat: Chat) -> list[Tokens]:
        """Leave out the earliest examples until the chat fits the model's context."""
        messages = list(chat.messages)
        while True:
            parts = self._template.tokens(messages)
            spare = self.runtime.positions - sum(map(len, parts))
            if spare >= chat.max_tokens or (len(messages) <= 2 and spare > 1):
                return parts
            if len(messages) <= 2:
                raise PenblendError(
                    f"{self._model.name} reads only {self.runtime.positions} tokens, which is too "
                    "few for this text. Choose another chat model."
                )
            del messages[1:3]

    def _task(self, chat: Chat, prompt: Tokens) -> SearchTask:
        tokenizer = self.runtime.tokenizer
        copying = Copying.of_words(tokenizer, chat.source) if chat.source else Copying([], [])
        allows = partial(self._allows, chat) if chat.avoided else None
        return SearchTask(prompt, copying, chat.max_tokens, 0, partial(self._stops, chat), allows)

    def _allows(self, chat: Chat, hypothesis: Hypothesis) -> bool:
        """Say whether a reply has no avoided word. Until it ends, its last word may yet grow."""
        written = word_parts(self._reply(hypothesis.tokens))
        return set(chat.avoided).isdisjoint(written if hypothesis.finished else written[:-1])

    def _opening(self, chat: Chat) -> str:
        return OPENING if chat.source else ""

    def _stops(self, chat: Chat, tokens: Sequence[int]) -> bool:
        return is_closed(self._reply(tokens), chat.source_text)

    def _answer(self, chat: Chat, tokens: Sequence[int]) -> str:
        return answer_in(self._opening(chat) + self._reply(tokens), chat.source_text)

    def _reply(self, tokens: Sequence[int]) -> str:
        return self.runtime.tokenizer.decode_lines(tokens)
