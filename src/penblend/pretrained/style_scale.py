"""How far a rewrite went towards a model's examples, in the style space."""

from collections.abc import Sequence
from functools import cache

from penblend.checks.judge import StyleScale
from penblend.checks.models import CheckingModels
from penblend.emb2emb.landing import Landing
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.examples import Examples, spread
from penblend.pretrained.stock_examples import general_texts
from penblend.text.languages import ENGLISH
from penblend.text.limits import MIN_SENTENCES_A_STYLE, MIN_VOICED_CHARACTERS

_MEASURED_EXAMPLES = 40  # of a style that is rewritten into
_CONTRASTED_EXAMPLES = 12  # of each other style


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
        sources = general_texts()
        targets = [text for own, weight in used for text in spread(own, round(total * weight))]
    else:
        return None  # since the way from English text in general would lead only to the language
    encode, points = models.style_encoder, models.style_encoder(targets)
    landing = Landing(encode(sources), points, config.paired)
    unused = (style.examples for style, w in zip(examples.styles, weights, strict=True) if not w)
    others = [spread(own, _CONTRASTED_EXAMPLES) for own in unused if len(own) > 1]

    @cache
    def landing_from(other: int) -> Landing:
        return Landing(encode(others[other]), points, paired=False)

    def already(texts: Sequence[str]) -> set[str]:
        """Find those that have come all the way, from text in general and from each other style."""
        telling = [text for text in texts if len(text) >= MIN_VOICED_CHARACTERS]
        return {
            text
            for text, point in zip(telling, encode(telling), strict=True)
            if landing.has_arrived(point)
            and all(landing_from(n).has_arrived(point) for n in range(len(others)))
        }

    def scores(old: Sequence[str], new: Sequence[str]) -> list[float]:
        return landing(encode(old), encode(new)).tolist()

    # Pairs may ask for one word's change, such as a curse's, which hardly moves a point.
    return StyleScale(scores, landing.least, None if config.paired else already)
