"""From a few examples, or a description, to a model that writes and rewrites."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from penblend.config import Run
from penblend.corpus.corpus import Corpus
from penblend.engines.pretrained.asking.lessons import USUAL_TEACHER
from penblend.engines.pretrained.prompted.config import (
    USUAL_BASE,
    PromptedConfig,
    PromptedSettings,
    Style,
    Styles,
)
from penblend.engines.pretrained.prompted.engine import PromptedEngine
from penblend.engines.pretrained.training.tuning import opened_for
from penblend.engines.pretrained.writing.engine import check_causal
from penblend.errors import PenblendError, PenblendWarning
from penblend.extras import require_extra
from penblend.limits import MAX_BRIEF_CHARACTERS, MIN_SENTENCES_A_STYLE
from penblend.text.names import changed_terms

Item = TypeVar("Item")


@dataclass(frozen=True)
class PromptedPlan:
    recipe: str
    settings: PromptedSettings
    base: str
    rewriter: str | None
    learns_attributes = False

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any], base: str | None) -> Self:
        require_extra("pretrained")
        settings = PromptedSettings.parse(overrides, "Bad setting")
        return cls(recipe, settings, base or USUAL_BASE, None if base else USUAL_TEACHER)

    def build(self, corpus: Corpus) -> PromptedEngine:
        if not corpus.styles:
            raise PenblendError("Found no sentences. Give a few, or --describe STYLE=DESCRIPTION.")
        if corpus.paired and len(corpus.styles) > 2:
            raise PenblendError(
                f"Describe only the sides of the pairs: {' and '.join(corpus.styles[:2])}."
            )
        styles = (
            self._sides(corpus)
            if corpus.paired
            else tuple(self._style(name, corpus) for name in corpus.styles)
        )
        _, prompts, fields = opened_for(corpus, self.base, as_stored=True)
        check_causal(prompts, self.base, USUAL_BASE)
        config = PromptedConfig(
            **fields,
            recipe=self.recipe,
            settings=self.settings,
            rewriter=self.rewriter,
            changed_terms=changed_terms(zip(*(s.examples for s in styles), strict=True))
            if corpus.paired
            else None,
            run=Run(progress=1),
            sentences=tuple(len(style.examples) for style in styles),
        )
        return PromptedEngine(config, Styles(styles=styles), Path("config.json"))

    def _sides(self, corpus: Corpus) -> tuple[Style, ...]:
        pairs = dict.fromkeys(zip(*corpus.texts.values(), strict=True))
        usable = [p for p in pairs if p[0] != p[1] and max(map(len, p)) <= MAX_BRIEF_CHARACTERS]
        if not usable:
            raise PenblendError(
                f"Give pairs whose sides differ and are at most {MAX_BRIEF_CHARACTERS} characters "
                "long."
            )
        sides = zip(corpus.styles, zip(*self._spread(usable), strict=True), strict=True)
        return tuple(
            Style(description=corpus.descriptions.get(name, ""), examples=own)
            for name, own in sides
        )

    def _spread(self, items: Sequence[Item]) -> tuple[Item, ...]:
        kept = min(self.settings.kept, len(items))
        return tuple(items[place * len(items) // kept] for place in range(kept))

    def _style(self, name: str, corpus: Corpus) -> Style:
        texts: Sequence[str] = list(dict.fromkeys(corpus.texts[name]))
        usable = [text for text in texts if len(text) <= MAX_BRIEF_CHARACTERS]
        if len(usable) < len(texts):
            message = f"{name!r}: texts over {MAX_BRIEF_CHARACTERS} characters are left out."
            warnings.warn(message, PenblendWarning, stacklevel=2)
        description = corpus.descriptions.get(name, "")
        if len(usable) < MIN_SENTENCES_A_STYLE and not description:
            raise PenblendError(
                f"A style needs {MIN_SENTENCES_A_STYLE} different sentences or a description, and "
                f"{name!r} has {len(usable)}. Add more, or --describe it."
            )
        return Style(description=description, examples=self._spread(usable))
