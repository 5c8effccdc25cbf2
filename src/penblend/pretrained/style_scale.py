"""How far a rewrite went towards a model's examples, in the style space."""

from collections.abc import Sequence

from penblend.checks.judge import StyleScale
from penblend.checks.models import CheckingModels
from penblend.emb2emb.landing import Landing
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.examples import Examples, spread
from penblend.pretrained.stock_examples import general_texts
from penblend.text.languages import ENGLISH
from penblend.text.limits import MIN_SENTENCES_A_STYLE

_MEASURED_EXAMPLES = 40  # of a style that is rewritten into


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
    encode = models.style_encoder
    landing = Landing(encode(sources), encode(targets), config.paired)
    return StyleScale(lambda old, new: landing(encode(old), encode(new)).tolist(), landing.least)
