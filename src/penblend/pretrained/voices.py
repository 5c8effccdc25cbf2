"""A model's examples in the style space: which voice a text has."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.checks.style_encoder import StyleEncoder
from penblend.errors import PenblendError
from penblend.gmm_wae.plane import Plane
from penblend.gmm_wae.style_space import StyleGaussians
from penblend.pretrained.stock_examples import general_texts
from penblend.text.limits import MIN_SENTENCES_A_STYLE, MIN_VOICED_CHARACTERS

OTHER = "(other)"  # text in general, against which a lone style is told

_SPREAD_WEIGHT = 0.25  # against the means, in choosing a map's axes; at 1, the rings overlap


class Voice(NamedTuple):
    text: str
    style: str | None  # the likeliest
    shares: dict[str, float]  # each style's chance
    avoided: dict[str, str] = {}  # its terms that a glossary avoids, with what to say instead


def with_a_voice(examples: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Give the styles that have enough examples for their voice to be told."""
    return {name: own for name, own in examples.items() if len(own) >= MIN_SENTENCES_A_STYLE}


class Voices:
    """A style that has only a description takes no part."""

    def __init__(self, examples: Mapping[str, Sequence[str]], device: str) -> None:
        if not (known := with_a_voice(examples)):
            raise PenblendError(
                f"A voice is told by {MIN_SENTENCES_A_STYLE} or more examples, and this model "
                "keeps none. Train one on your own text, with the default recipe."
            )
        if len(known) == 1:
            known[OTHER] = general_texts()
        self._encode, self.styles = StyleEncoder(device), list(known)
        self._groups = list(map(self._encode, known.values()))
        self._gaussians = StyleGaussians(self._groups)

    def __call__(self, texts: Sequence[str]) -> list[Voice]:
        """Give each text's voice. One that is too short to tell has no style and no shares."""
        telling = list(dict.fromkeys(t for t in texts if len(t) >= MIN_VOICED_CHARACTERS))
        rows = self._gaussians.shares(self._encode(telling)).tolist()
        found = {}
        for text, row in zip(telling, rows, strict=True):
            shares = dict(zip(self.styles, row, strict=True))
            found[text] = Voice(text, max(shares, key=shares.__getitem__), shares)
        return [found.get(text) or Voice(text, None, {}) for text in texts]

    def outlines(self) -> list[list[list[float]]]:
        return self._plane.outlines()

    def points(self, texts: Sequence[str]) -> list[list[float]]:
        return self._plane.points(self._encode(texts) @ self._axes)

    @cached_property
    def _axes(self) -> Tensor:
        """Find the projection [dim, 2] that parts the whitened means, and then the examples."""
        means, deviation = self._gaussians.means, self._gaussians.variance.sqrt()
        spreads = [(own - own.mean(0)) * (_SPREAD_WEIGHT / len(own)) ** 0.5 for own in self._groups]
        rows = torch.cat([means - means.mean(0), *spreads]) / deviation
        return (torch.linalg.svd(rows, full_matrices=False).Vh[:2] / deviation).T

    @cached_property
    def _plane(self) -> Plane:
        # The dimensions are correlated, so the Gaussians' own variance would draw too small a ring.
        variance = torch.stack([(own @ self._axes).var(0) for own in self._groups]).mean(0)
        return Plane(self._gaussians.means @ self._axes, variance.expand(len(self.styles), -1))
