"""The pretrained models of the checks and the ranker, and what they say of a pair of texts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.checks.entailment import EntailmentModel
from penblend.checks.meaning import changes, usual_changes
from penblend.checks.name_finder import NameFinder
from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.inference.downloads import MULTILINGUAL_ENTAILMENT, Pinned, download, pinned
from penblend.text.languages import ENGLISH, language_of

CONTRADICTION = 0.9  # the probability above which one text reverses another
ENTAILMENT = 0.5  # the probability above which one text follows from another


class Relation(NamedTuple):
    """How a rewrite stands to its source, in probabilities."""

    follows: float  # the rewrite from the source, so that it adds nothing
    covers: float  # the source from the rewrite, so that it loses nothing
    contradicted: float  # from the source to the rewrite
    opposed: float  # the lesser contradiction of the two directions
    conflict: float  # the greater

    @property
    def entailed(self) -> float:
        return (self.follows + self.covers) / 2


class ModelNames(NamedTuple):
    encoder: Pinned
    entailment: Pinned  # for the `language`, whereas any other has the multilingual one
    name_finder: Pinned | None
    language: str = ENGLISH


class RankerModels:
    """Each model is loaded when it is first needed."""

    def __init__(self, names: ModelNames, device: str = "cpu") -> None:
        self._names, self._device, self.language = names, device, names.language

    def prepare(self, texts: Iterable[str]) -> None:
        """Download the models that these texts will need."""
        needed = [self._names.encoder, self._names.entailment, self._names.name_finder]
        if self.language == ENGLISH and any(language_of(text) != ENGLISH for text in texts):
            needed.append(pinned(MULTILINGUAL_ENTAILMENT))
        for model in filter(None, needed):
            download(model)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._names.encoder, self._device)

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """Give [pairs, 2], as `EntailmentModel` does, by a model that knows each one's language."""
        chances = torch.empty(len(pairs), 2)
        is_foreign = [self.language == ENGLISH != language_of(text) for text, _ in pairs]
        for foreign in set(is_foreign):
            places = [place for place, own in enumerate(is_foreign) if own == foreign]
            model = self._multilingual if foreign else self._entailment
            chances[places] = model([pairs[place] for place in places])
        return chances

    def names(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """Find the names in those texts that are English, if there is a model for it."""
        english = [text for text in texts if language_of(text, self.language) == ENGLISH]
        return self._name_finder(english) if english and self._names.name_finder else {}

    def relations(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Read each (source, rewrite) in both directions."""
        both = self.entailment([*pairs, *((new, old) for old, new in pairs)])
        entailed, contradicted = both.view(2, len(pairs), 2).unbind(2)
        columns = *entailed, contradicted[0], *contradicted.aminmax(dim=0)
        return list(map(Relation, *(column.tolist() for column in columns)))

    def usual_changes(self, pairs: Sequence[tuple[str, str]]) -> set[str]:
        """Find the kinds of change in meaning that these pairs make as a rule."""
        usual = usual_changes(
            changes(*pair, language=self.language) + _changes_of_claim(relation)
            for pair, relation in zip(pairs, self.relations(pairs), strict=True)
        )
        return usual | {"negation"} if "claim" in usual else usual

    @cached_property
    def _entailment(self) -> EntailmentModel:
        return EntailmentModel(self._names.entailment, self._device)

    @cached_property
    def _multilingual(self) -> EntailmentModel:
        return EntailmentModel(pinned(MULTILINGUAL_ENTAILMENT), self._device)

    @cached_property
    def _name_finder(self) -> Callable[[Sequence[str]], dict[str, list[str]]]:
        assert self._names.name_finder
        return NameFinder(self._names.name_finder, self._device)


def _changes_of_claim(relation: Relation) -> list[str]:
    found = {
        "claim": relation.contradicted > CONTRADICTION,
        "addition": relation.follows < ENTAILMENT <= relation.covers,
        "omission": relation.covers < ENTAILMENT <= relation.follows,
    }
    return [kind for kind, holds in found.items() if holds]
