"""The examples that a chat model is shown, and how they are chosen from the user's data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import TypeVar

from rapidfuzz.distance import Indel, Levenshtein
from torch import Tensor

from penblend.checks.models import CheckingModels
from penblend.checks.word_checks import changes
from penblend.pretrained.keep_rates import KeepRates
from penblend.storage.config import Validated
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS
from penblend.text.metrics.words import bare_words, words
from penblend.text.protected import Protected

Pair = tuple[str, str]
Encode = Callable[[Sequence[str]], Tensor]  # sentences, to vectors of length 1
Item = TypeVar("Item")
Texts = TypeVar("Texts", bound=tuple[str, ...])

_READ_PAIRS = 300  # to choose among
_JUDGED_CHARACTERS = 8000
_FEWEST_JUDGED = 16  # pairs
_USUAL_CHARACTERS = 200  # a longer pair is worth less, since every request must read it
_ENOUGH_CHANGE = 0.5  # the share of words, beyond which a pair is no more telling
_LOOSE_WORTH = 0.2
_MOST_OVERLAP = 0.3  # of two examples' words, or they show the same thing twice
_NEAREST = 600  # sentences, among which mirrored pairs are sought
_FEWEST_WORDS = 6  # of a mirrored pair's sides, or their likeness is chance
_LEAST_SHARED = 0.5  # of a mirrored pair's words


class StyleExamples(Validated):
    """For a model of pairs, the two styles' `examples` are the sides of the pairs."""

    description: str = ""
    examples: tuple[str, ...] = ()
    instruction: str = ""  # what the data shows of how to rewrite into this style
    keep_rates: KeepRates | None = None  # of all the pairs into this style
    pairs: tuple[Pair, ...] = ()  # made or found for labelled text, into this style, best first


class Examples(Validated):
    """examples.json, in the order of the config's styles."""

    styles: tuple[StyleExamples, ...]

    def pairs_into(self, style: int) -> list[Pair]:
        """List the pairs that a model of pairs has kept, if any, with this style as the target."""
        sides = [side.examples for side in self.styles]
        return list(zip(sides[1 - style], sides[style], strict=True)) if sides else []


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """Take up to `most` evenly spaced items."""
    count = min(most, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def shuffled(items: Sequence[Item], most: int, seed: int = 0) -> list[Item]:
    """Take up to `most` items at random, each only once."""
    places = Random(seed).sample(range(len(items)), min(len(items), most))
    return list(dict.fromkeys(items[place] for place in places))


def is_showable(pair: Pair) -> bool:
    """Say whether a pair changes anything, and is short enough for a prompt."""
    return pair[0] != pair[1] and max(map(len, pair)) <= MAX_PARAGRAPH_CHARACTERS


def within(groups: Sequence[Texts], characters: int, fewest: int) -> list[Texts]:
    """Take as many of the first groups of texts as fit in `characters`, but at least `fewest`."""
    sizes = accumulate(sum(map(len, texts)) for texts in groups)
    return list(groups[: max(sum(size <= characters for size in sizes), fewest)])


def for_entailment(pairs: Sequence[Pair]) -> list[Pair]:
    """Take as many of the first pairs as the entailment model reads in some seconds."""
    return within(pairs, _JUDGED_CHARACTERS, _FEWEST_JUDGED)


def best_pairs(pairs: Sequence[Pair], models: CheckingModels, reverses: bool = False) -> list[Pair]:
    """Order pairs so that the first are faithful, change much, and are unlike one another.

    A loose pair would teach the chat model to invent. `reverses` says that the pairs are
    meant to contradict their sources.
    """
    if not (pairs := pairs[:_READ_PAIRS]):
        return []
    old, new = (models.encoder(side) for side in zip(*pairs, strict=True))
    worth = {pair: _worth(pair, models.language, reverses) for pair in pairs}
    cosines = zip(pairs, (old * new).sum(1).tolist(), strict=True)
    ranked = _varied_first({pair: cosine * worth[pair] for pair, cosine in cosines})
    judged = for_entailment(ranked)
    fidelities = (
        found.contradicted if reverses else found.follows * found.covers
        for found in models.relations(judged)
    )
    best = {pair: worth[pair] * share for pair, share in zip(judged, fidelities, strict=True)}
    return _varied_first(best) + ranked[len(judged) :]


def _worth(pair: Pair, language: str, reverses: bool) -> float:
    """Judge a pair by its words. Entailment often misses a name or a number that comes or goes."""
    old, new = map(bare_words, pair)
    change = Indel.normalized_distance(old, new)
    worth = min(change, _ENOUGH_CHANGE) * min(_USUAL_CHARACTERS / max(map(len, pair)), 1)
    if reverses:
        return worth * (1 - change)
    is_loose = changes(*pair, language=language) or Protected(language=language).lost(*pair)
    return worth * (_LOOSE_WORTH if is_loose else 1)


def mirrored_pairs(sources: Sequence[str], targets: Sequence[str], cosines: Tensor) -> list[Pair]:
    """Find sentences of two styles that happen to say nearly the same, the nearest first."""
    if not (sources and targets):
        return []
    best, nearest = cosines.max(1)
    worth = {}
    for place in best.argsort(descending=True, stable=True)[:_NEAREST].tolist():
        pair = sources[place], targets[int(nearest[place])]
        old, new = map(words, pair)
        shared = Levenshtein.normalized_similarity(old, new)
        if _LEAST_SHARED <= shared < 1 and min(len(old), len(new)) >= _FEWEST_WORDS:
            worth[pair] = shared + float(best[place])
    return _varied_first(worth)


def _varied_first(worth: Mapping[Pair, float]) -> list[Pair]:
    """Sort by worth, but put last each pair that is much like a better one."""
    varied: dict[Pair, set[str]] = {}
    ranked = sorted(worth, key=lambda pair: -worth[pair])
    for pair in ranked:
        used = set(bare_words(" ".join(pair)))
        if not _overlaps(used, varied.values()):
            varied[pair] = used
    return [*varied, *(pair for pair in ranked if pair not in varied)]


def _overlaps(used: set[str], others: Iterable[set[str]]) -> bool:
    return any(len(used & other) > _MOST_OVERLAP * len(used | other) for other in others)
