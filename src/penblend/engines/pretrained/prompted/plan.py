"""From a few examples, or a description, to a model that writes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from penblend.config import Run
from penblend.corpus.corpus import Corpus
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


@dataclass(frozen=True)
class PromptedPlan:
    recipe: str
    settings: PromptedSettings
    base: str
    learns_attributes = False

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any], base: str | None) -> Self:
        require_extra("pretrained")
        return cls(recipe, PromptedSettings.parse(overrides, "Bad setting"), base or USUAL_BASE)

    def build(self, corpus: Corpus) -> PromptedEngine:
        if corpus.paired:
            raise PenblendError(
                f"The recipe {self.recipe} takes labelled text. For pairs, use --recipe fluent."
            )
        if not corpus.styles:
            raise PenblendError("Found no sentences. Give a few, or --describe STYLE=DESCRIPTION.")
        styles = tuple(self._style(name, corpus) for name in corpus.styles)
        model, prompts, fields = opened_for(corpus, self.base)
        check_causal(prompts, self.base, USUAL_BASE)
        config = PromptedConfig(
            **fields,
            recipe=self.recipe,
            settings=self.settings,
            run=Run(progress=1),
            sentences=tuple(len(style.examples) for style in styles),
        )
        return PromptedEngine(config, model, prompts, Styles(styles=styles))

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
        kept = min(self.settings.kept, len(usable))
        examples = tuple(usable[place * len(usable) // kept] for place in range(kept))
        return Style(description=description, examples=examples)
