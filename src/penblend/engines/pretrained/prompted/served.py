"""Drafts of new sentences from a server, which is shown a style's examples."""

from collections.abc import Mapping

import torch

from penblend.corpus.corpus import sentence_hash
from penblend.engines.pretrained.asking.server import Question, ServerTeacher
from penblend.engines.pretrained.prompted.config import PromptedSettings, Style
from penblend.engines.pretrained.prompted.lists import described_style
from penblend.engines.protocols import Draft, Manner
from penblend.errors import PenblendError
from penblend.limits import MAX_TOKENS
from penblend.styles.target import Target


class ServedSampler:
    """A server gives no probabilities to select by, so every draft that passes is kept."""

    blends = takes_a_brief = True
    selects, at_once, for_sameness = False, 32, 0

    def __init__(
        self, settings: PromptedSettings, server: ServerTeacher, styles: Mapping[str, Style]
    ) -> None:
        self.temperature, self._shown = settings.temperature, settings.shown
        self._server, self._styles = server, list(styles.items())
        self._seen = {sentence_hash(text) for style in styles.values() for text in style.examples}

    def surplus(self, target: Target) -> float:
        return 1

    def draw(self, target: Target, count: int, manner: Manner) -> list[Draft]:
        if manner.decoding.beam > 1:
            raise PenblendError("A server has no beam search. Leave out the beam, or the server.")
        texts = self._server.replies([self._question(target, manner) for _ in range(count)])
        return [Draft(text * text.startswith(manner.brief.start), True, 0) for text in texts]

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return sentence_hash(text) in self._seen

    def _question(self, target: Target, manner: Manner) -> Question:
        """Each has its own choice of examples, or the answers would be alike."""
        decoding, brief = manner.decoding, manner.brief
        wanted = "one sentence" if brief.sentences == 1 else f"{brief.sentences} sentences"
        request = f"Each time, write {wanted} unlike those before, on one line, and nothing else."
        request += " Mix these styles in each sentence." * target.is_blend
        examples: list[str] = []
        for weight, (name, style) in zip(target.weights, self._styles, strict=True):
            if weight:
                request += described_style(name, style)
                order = torch.randperm(len(style.examples), generator=decoding.generator).tolist()
                examples += [
                    style.examples[n] for n in order[: max(round(weight * self._shown), 1)]
                ]
        last = "Another." + f" It is about {brief.about}." * bool(brief.about)
        last += f" It begins: {brief.start}" * bool(brief.start)
        seed = int(torch.randint(2**31, (), generator=decoding.generator))
        turns = [("Another.", example) for example in examples]
        most = brief.sentences * MAX_TOKENS
        return Question(request, turns, last, most, seed, decoding.temperature, decoding.top_p)
