"""What a server offers: a model's styles or, with no model, any style that is described."""

from dataclasses import replace
from typing import NamedTuple, Self

from penblend.api.model import Model, Placement
from penblend.api.rewrite import prompted_model
from penblend.protocols import Options
from penblend.rewriting.pipeline import Rewriting

# For a program whose user can only choose from a list
_USUAL_DESCRIPTIONS = (
    "polite business English",
    "plain words, with no jargon",
    "a warm, friendly voice",
    "casual, chatty English",
)


class Served(NamedTuple):
    """If it is `bare`, its model only holds the pretrained models that all descriptions share."""

    model: Model
    bare: bool = False

    @classmethod
    def with_no_model(cls, teacher: str | None, placement: Placement) -> Self:
        """Offer any described style. Nothing is downloaded or loaded until it is needed."""
        return cls(prompted_model(_USUAL_DESCRIPTIONS[0], None, teacher, placement), bare=True)

    @property
    def styles(self) -> list[str]:
        return list(_USUAL_DESCRIPTIONS) if self.bare else self.model.styles

    def rewriting(self, options: Options, described: bool = False) -> Rewriting:
        """Start a rewrite into `options.to`, which is a style's name or else its description."""
        if options.proofread or not (described or self.bare):
            return self.model._rewriting(options)
        return self.model._described(options.to or "")._rewriting(replace(options, to=None))
