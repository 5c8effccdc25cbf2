"""The arguments of `generate`, as what to write and how."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from penblend.corpus.arguments import check_range, check_seed, text_list
from penblend.corpus.corpus import tidy
from penblend.corpus.styles.target import Target
from penblend.corpus.styles.weights import apportion, normalised
from penblend.errors import PenblendError
from penblend.protocols import ContentConstraints, Decoding, Sampler, SamplingParams
from penblend.text.limits import MAX_BRIEF_CHARACTERS, MAX_CANDIDATES, MAX_SAMPLES, MAX_SENTENCES

Order = tuple[int, Target]  # how many sentences, and of what


@dataclass(frozen=True)
class GenerateOptions:
    """`Model.generate` explains each field."""

    n: int
    style: str | None = None
    blend: Mapping[str, float] | None = None
    mix: Mapping[str, float] | None = None
    seed: int | None = None
    temperature: float | None = None
    top_p: float = 1
    beam: int = 1
    independent: bool = False
    raw: bool = False
    start: str = ""
    about: str = ""
    sentences: int = 1

    def params(self, sampler: Sampler) -> SamplingParams:
        steered = sampler.selects and not self.raw
        return SamplingParams(
            self._decoding(sampler), self._constraints(sampler), self.independent, steered
        )

    def orders(self, sampler: Sampler, styles: Sequence[str]) -> list[Order]:
        check_range("n", self.n, 0, MAX_SAMPLES, whole=True)
        if sum(choice is not None for choice in (self.style, self.blend, self.mix)) > 1:
            raise PenblendError("Give only one of style, blend and mix.")
        if self.blend is not None:
            if (target := Target(normalised(self.blend, styles))).is_blend and not sampler.blends:
                raise PenblendError(
                    "This model has a network for each style, so it cannot blend. Use mix."
                )
            return [(self.n, target)]
        even = dict.fromkeys(styles if self.style is None else [self.style], 1)
        counts = apportion(self.n, normalised(even if self.mix is None else self.mix, styles))
        return [(k, Target.named(s, styles)) for s, k in zip(styles, counts, strict=True) if k]

    def _decoding(self, sampler: Sampler) -> Decoding:
        check_seed(seed := secrets.randbits(32) if self.seed is None else self.seed)
        check_range("top_p", self.top_p, 0.01, 1)
        check_range("beam", self.beam, 1, MAX_CANDIDATES, whole=True)
        if self.beam > 1 and (self.temperature or self.top_p < 1):
            raise PenblendError("Beam search does not sample, so it takes no temperature or top_p.")
        if self.beam > 1 and sampler.takes_constraints:
            raise PenblendError("A pretrained model samples. Beam search needs the recipe tiny.")
        usual = sampler.temperature or float(self.top_p < 1)
        temperature = usual if self.temperature is None else self.temperature
        check_range("temperature", temperature, 0, 10)
        random = torch.Generator().manual_seed(int(seed))
        return Decoding(temperature, self.top_p, self.beam, random)

    def _constraints(self, sampler: Sampler) -> ContentConstraints:
        check_range("sentences", self.sentences, 1, MAX_SENTENCES, whole=True)
        start, about = map(tidy, text_list([self.start, self.about]))
        if max(len(start), len(about)) > MAX_BRIEF_CHARACTERS:
            raise PenblendError(f"A start or topic has at most {MAX_BRIEF_CHARACTERS} characters.")
        constraints = ContentConstraints(start, about, int(self.sentences))
        if constraints != ContentConstraints() and not sampler.takes_constraints:
            raise PenblendError(
                "This model takes no start, topic or count of sentences. For those, train one "
                "with the default recipe."
            )
        return constraints
