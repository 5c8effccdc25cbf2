"""A blend of voices from a chat model, which writes in only one if it is asked for a mixture.

So it writes in the plainer voices, and then rewrites that towards the most marked one.
"""

from collections.abc import Sequence

import torch

from penblend.checks.style_encoder import StyleEncoder
from penblend.corpus.styles.target import Target
from penblend.gmm_wae.style_space import StyleGaussians
from penblend.inference.chat import ChatBackend
from penblend.pretrained.examples import StyleExamples, spread
from penblend.pretrained.prompts import as_described, biased, style_in_words
from penblend.pretrained.stock_examples import general_texts

_MEASURED_EXAMPLES, _SHOWN_EXAMPLES = 40, 8
_EVEN_COPY_BONUS = 0.5  # where the marked voice has half of the weight
_BONUS_FOR_A_SHARE = 4  # that it has less
_DISTANCE_PENALTY = 4  # for each variance


class ChatBlend:
    """One blend of styles that each have examples. Drafts are first written for its `host`."""

    def __init__(
        self,
        styles: Sequence[tuple[str, StyleExamples]],
        weights: Sequence[float],
        encode: StyleEncoder,
    ) -> None:
        used = [place for place, weight in enumerate(weights) if weight]
        texts = [spread(styles[place][1].examples, _MEASURED_EXAMPLES) for place in used]
        self._encode = encode
        self._gaussians = gaussians = StyleGaussians([*map(encode, [*texts, general_texts()])])
        self._weights = torch.tensor([*(weights[place] for place in used), 0])
        general = torch.eye(len(used) + 1)[-1]
        marked = used[int(gaussians.distances(gaussians.means, general).argmax())]
        rest = [0 if place == marked else weight for place, weight in enumerate(weights)]
        self.host = Target([weight / sum(rest) for weight in rest])
        name, style = styles[marked]
        wanted = (
            style.description or f"the style of {style_in_words(name, style) or 'the examples'}"
        )
        self._prompt = as_described(wanted, spread(style.examples, _SHOWN_EXAMPLES))
        self._bias = _EVEN_COPY_BONUS + _BONUS_FOR_A_SHARE * (0.5 - weights[marked])

    def rewritten(self, texts: Sequence[str], backend: ChatBackend) -> list[str]:
        """Give each text the marked voice too. One that gets no reply becomes empty."""
        replies = backend.complete([self._prompt.chat(biased(text, self._bias)) for text in texts])
        return [answers[0].text if answers else "" for answers, _ in replies]

    def penalties(self, texts: Sequence[str]) -> list[float]:
        """Penalise each text by how far it lands from the blend."""
        distances = self._gaussians.distances(self._encode(texts), self._weights)
        return (_DISTANCE_PENALTY * distances).tolist()
