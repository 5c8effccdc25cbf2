"""A model's examples in the style space: which voice a text has."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from penblend.checks.style_encoder import StyleEncoder
from penblend.errors import PenblendError
from penblend.gmm_wae.style_space import StyleGaussians
from penblend.pretrained.stock_examples import general_texts
from penblend.text.limits import MIN_SENTENCES_A_STYLE

OTHER = "(other)"  # text in general, against which a lone style is told

_FEWEST_CHARACTERS = 20


class Voice(NamedTuple):
    text: str
    style: str | None  # the likeliest
    shares: dict[str, float]  # each style's chance
    avoided: dict[str, str] = {}  # its terms that a glossary avoids, with what to say instead


class Voices:
    """A style that has only a description takes no part."""

    def __init__(self, examples: Mapping[str, Sequence[str]], device: str) -> None:
        known = {name: own for name, own in examples.items() if len(own) >= MIN_SENTENCES_A_STYLE}
        if not known:
            raise PenblendError(
                f"A voice is told by {MIN_SENTENCES_A_STYLE} or more examples, and this model "
                "keeps none. Train one on your own text, with the default recipe."
            )
        if len(known) == 1:
            known[OTHER] = general_texts()
        self._encode, self.styles = StyleEncoder(device), list(known)
        self._gaussians = StyleGaussians(list(map(self._encode, known.values())))

    def __call__(self, texts: Sequence[str]) -> list[Voice]:
        """Give each text's voice. One that is too short to tell has no style and no shares."""
        telling = list(dict.fromkeys(t for t in texts if len(t) >= _FEWEST_CHARACTERS))
        rows = self._gaussians.shares(self._encode(telling)).tolist()
        found = {}
        for text, row in zip(telling, rows, strict=True):
            shares = dict(zip(self.styles, row, strict=True))
            found[text] = Voice(text, max(shares, key=shares.__getitem__), shares)
        return [found.get(text) or Voice(text, None, {}) for text in texts]
