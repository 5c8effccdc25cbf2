"""A model's examples in the style space: which voice a text has, and how far a rewrite went."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from penblend.checks.judge import StyleScale
from penblend.checks.models import CheckingModels
from penblend.checks.style_encoder import StyleEncoder
from penblend.emb2emb.landing import Landing
from penblend.errors import PenblendError
from penblend.gmm_wae.style_space import StyleGaussians
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.examples import Examples, spread
from penblend.pretrained.stock_examples import stock_rows
from penblend.text.languages import ENGLISH
from penblend.text.limits import MIN_SENTENCES_A_STYLE

OTHER = "(other)"  # text in general, against which a lone style is told

_GENERAL_TEXTS = 120
_FEWEST_CHARACTERS = 20
_MEASURED_EXAMPLES = 40  # of a style that is rewritten into


class Voice(NamedTuple):
    text: str
    style: str | None  # the likeliest
    shares: dict[str, float]  # each style's chance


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
            known[OTHER] = _general_texts()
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


def _general_texts() -> list[str]:
    """List some of the stock examples' sources, which have many voices and topics."""
    return [source for _, source, _ in spread(stock_rows(), _GENERAL_TEXTS)]


def landing_scale(
    config: LanguageConfig, examples: Examples, weights: Sequence[float], models: CheckingModels
) -> StyleScale | None:
    """Judge rewrites by the way to a style from its pairs' sources, or from text in general.

    A blend has its styles' examples in their shares. With too few examples, there is no judge.
    """
    used = [(style.examples, w) for style, w in zip(examples.styles, weights, strict=True) if w]
    if min(len(own) for own, _ in used) < MIN_SENTENCES_A_STYLE:
        return None
    if config.paired:
        pairs = examples.pairs_into(weights.index(max(weights)))[:_MEASURED_EXAMPLES]
        sources, targets = [old for old, _ in pairs], [new for _, new in pairs]
    elif config.language == ENGLISH:
        total = min(_MEASURED_EXAMPLES, *(len(own) / weight for own, weight in used))
        sources = _general_texts()
        targets = [text for own, weight in used for text in spread(own, round(total * weight))]
    else:
        return None  # since the way from English text in general would lead only to the language
    encode = models.style_encoder
    landing = Landing(encode(sources), encode(targets), config.paired)
    return StyleScale(lambda old, new: landing(encode(old), encode(new)).tolist(), landing.least)
