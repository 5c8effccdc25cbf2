"""From a corpus to the examples that a chat model is shown."""

import warnings
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from penblend.checks.models import CheckingModels
from penblend.corpus.corpus import Corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.pretrained.common_edits import common_edit
from penblend.pretrained.config import LanguageSettings
from penblend.pretrained.examples import (
    Examples,
    Pair,
    StyleExamples,
    best_pairs,
    for_entailment,
    is_showable,
    shuffled,
    spread,
)
from penblend.pretrained.instructions import instruction_for
from penblend.pretrained.keep_rates import KeepRates
from penblend.text.folding import is_lower_cased, is_tokenised, natural
from penblend.text.languages import ENGLISH
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS, MIN_SENTENCES_A_STYLE
from penblend.text.sentences import sentence_spans

MESSAGE_CHARACTERS = 600  # up to which a chat model is given several sentences at once

_MEASURED = 2000  # pairs or lines
_MOSTLY_KEPT = 0.6  # of each side's words, which shows that pairs are edited sentence by sentence
_SHORT_PASSAGE = 200  # characters
_OFTEN = 0.05  # of the sources
_NEARLY_ALL = 0.99


def examples_of_pairs(
    corpus: Corpus, settings: LanguageSettings, models: CheckingModels
) -> Examples:
    """Choose the best pairs, and say in words what they do."""
    if len(corpus.styles) > 2:
        sides = " and ".join(corpus.styles[:2])
        raise PenblendError(f"Describe only the sides of the pairs: {sides}.")
    form, (old, new) = form_of(corpus), corpus.texts.values()
    rows = shuffled(range(len(old)), _MEASURED)
    pairs = [(natural(old[row], *form), natural(new[row], *form)) for row in rows]
    if not (pairs := list(filter(is_showable, dict.fromkeys(pairs)))):
        raise PenblendError(
            f"Give pairs whose sides differ, of at most {MAX_PARAGRAPH_CHARACTERS} characters."
        )
    reverses = "claim" in models.usual_changes(for_entailment(pairs))
    kept = best_pairs(pairs, models, reverses)[: settings.kept]
    into = [pair[::-1] for pair in pairs], pairs
    is_unneeded = corpus.descriptions or models.language != ENGLISH
    edits = ("", "") if is_unneeded else common_edit(pairs[: settings.kept], models.encoder)
    styles = (
        StyleExamples(
            description=corpus.descriptions.get(name, ""),
            examples=tuple(pair[side] for pair in kept),
            instruction=f"{edits[side]} {instruction_for(into[side])}".strip(),
            keep_rates=KeepRates.of(into[side]),
        )
        for side, name in enumerate(corpus.styles)
    )
    return Examples(styles=tuple(styles))


def examples_of_lines(
    corpus: Corpus, settings: LanguageSettings, pairs: Sequence[Sequence[Pair]] = ()
) -> Examples:
    """Keep some lines of each style, with any `pairs` that were made into it."""
    form, styles = form_of(corpus), []
    for name, made in zip(corpus.styles, pairs or [[]] * len(corpus.styles), strict=True):
        texts = list(dict.fromkeys(spread(corpus.texts[name], _MEASURED)))
        usable = [natural(text, *form) for text in texts if len(text) <= MAX_PARAGRAPH_CHARACTERS]
        if len(usable) < min(len(texts), settings.kept):
            message = f"{name!r}: texts over {MAX_PARAGRAPH_CHARACTERS} characters are left out."
            warnings.warn(message, PenblendWarning, stacklevel=2)
        description = corpus.descriptions.get(name, "")
        if len(usable) < MIN_SENTENCES_A_STYLE and not description:
            raise PenblendError(
                f"A style needs {MIN_SENTENCES_A_STYLE} different sentences or a description, and "
                f"{name!r} has {len(usable)}. Add more, or --describe it."
            )
        lines, best = tuple(spread(usable, settings.kept)), tuple(made[: settings.kept])
        styles.append(StyleExamples(description=description, examples=lines, pairs=best))
    return Examples(styles=tuple(styles))


def passage_characters(corpus: Corpus) -> int:
    """Find the length that the pairs' sources reach, if they often have several sentences."""
    sample = spread(next(iter(corpus.texts.values())), _MEASURED)
    if fmean(len(sentence_spans(text)) > 1 for text in sample) < _OFTEN:
        return 0
    return int(np.quantile(list(map(len, sample)), _NEARLY_ALL))


def chat_passage_characters(corpus: Corpus, examples: Examples) -> int:
    """Find the longest passage that a chat model is given whole, for a model of these pairs.

    It loses facts from a long one. So that is risked only where the pairs recast whole passages.
    """
    rates = [style.keep_rates.usual for style in examples.styles if style.keep_rates]
    if min(rates) >= _MOSTLY_KEPT:
        return _SHORT_PASSAGE
    return max(MESSAGE_CHARACTERS, passage_characters(corpus))


def form_of(corpus: Corpus) -> tuple[bool, bool]:
    """Say whether preprocessing lower-cased the corpus, and whether it tokenised it.

    Lower case alone may be someone's own way of writing.
    """
    sample = corpus.sample(_MEASURED)
    tokenised = is_tokenised(sample)
    return tokenised and is_lower_cased(sample), tokenised
