"""The pretrained models of the checks, each for the language that it knows."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from penblend.checks.corrections import Corrections
from penblend.checks.entailment import EntailmentModel, Relation
from penblend.checks.name_finder import NameFinder
from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.checks.style_encoder import StyleEncoder
from penblend.checks.verifier import Case, Opinion, Verifiers
from penblend.checks.word_checks import changes, usual_changes
from penblend.inference.downloads import STYLE_ENCODER, Pinned, download, pinned
from penblend.inference.reuse import reused
from penblend.text.faults import Kind
from penblend.text.languages import ENGLISH, language_of
from penblend.text.protected import Protected

_CONTRADICTION = 0.9  # the probability above which one text reverses another
_ENTAILMENT = 0.5  # the probability above which one text follows from another


class ModelNames(NamedTuple):
    encoder: Pinned
    entailment: Pinned  # which reads the user's pairs, and no rewrite
    name_finder: Pinned | None
    language: str = ENGLISH


class CheckingModels:
    """Each model is loaded when it is first needed."""

    def __init__(self, names: ModelNames, device: str = "cpu") -> None:
        self._names, self._device, self.language = names, device, names.language

    def prepare(self, texts: Iterable[str]) -> None:
        """Download the models that judge the rewrites of these texts."""
        Verifiers(self.language, self._device).prepare(texts)
        if self._names.name_finder:
            download(self._names.name_finder)

    def prepare_for_examples(self) -> None:
        """Download the models that read a style's examples."""
        download(self._names.encoder)
        download(self._names.entailment)
        download(pinned(STYLE_ENCODER))

    def prepare_for_proofreading(self) -> None:
        """Download the model that weighs a proofreader's edits."""
        download(pinned(STYLE_ENCODER))

    def corrected(self, protected: Protected | None, source: str, reply: str) -> str:
        """Keep only those of a reply's edits that mend an error."""
        return self._corrections(protected or Protected(), source, reply)

    def verify(self, cases: Sequence[Case], allowed: Collection[Kind] = ()) -> list[Opinion]:
        """Give the verifier's opinion of each case, where the `allowed` faults count for little."""
        return self._verifiers(cases, allowed)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return reused(SentenceEncoder, self._names.encoder, self._device)

    @cached_property
    def style_encoder(self) -> StyleEncoder:
        return reused(StyleEncoder, self._device)

    def names(self, text: str) -> set[str] | None:
        """Find a text's words that are part of a name, or give None if no model can tell."""
        if self._names.name_finder and language_of(text, self.language) == ENGLISH:
            return self._name_finder(text)
        return None

    def relations(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Read each of the user's pairs in both directions."""
        return self._entailment.relations(pairs)

    def usual_changes(self, pairs: Sequence[tuple[str, str]]) -> set[str]:
        """Find the kinds of change in meaning that these pairs make as a rule."""
        usual = usual_changes(
            changes(*pair, language=self.language) + _changes_of_claim(relation)
            for pair, relation in zip(pairs, self.relations(pairs), strict=True)
        )
        return usual | {"negation"} if "claim" in usual else usual

    @cached_property
    def _verifiers(self) -> Verifiers:
        return reused(Verifiers, self.language, self._device)

    @cached_property
    def _corrections(self) -> Corrections:
        return reused(Corrections, self._device)

    @cached_property
    def _entailment(self) -> EntailmentModel:
        return reused(EntailmentModel, self._names.entailment, self._device)

    @cached_property
    def _name_finder(self) -> NameFinder:
        assert self._names.name_finder
        return reused(NameFinder, self._names.name_finder, self._device)


def _changes_of_claim(relation: Relation) -> list[str]:
    found = {
        "claim": relation.contradicted > _CONTRADICTION,
        "addition": relation.follows < _ENTAILMENT <= relation.covers,
        "omission": relation.covers < _ENTAILMENT <= relation.follows,
    }
    return [kind for kind, holds in found.items() if holds]
