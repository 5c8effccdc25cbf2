"""Labelled sentences as a base's tokens, and batches of them."""

from collections.abc import Sequence
from itertools import chain, pairwise
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.corpus import Corpus
from penblend.corpus.spool import Texts
from penblend.inference.steps import padded
from penblend.inference.tokenizer import AFTER_SOURCE, BaseTokenizer, Tokens
from penblend.pretrained.styled.parts import PREFIX_TOKENS
from penblend.pretrained.synthetic_pairs import StyledPair
from penblend.text.metrics.words import words
from penblend.training.batches import BatchOrder
from penblend.training.finetuning.objective import NO_LABEL
from penblend.training.finetuning.trainer import token_lengths
from penblend.training.tokens.rows import Indices

_WITH_A_TOPIC = 0.25
_RUNS = (1, 1, 1, 2, 3)  # sentences in an example, where the data has an order
_NEIGHBOURS, _FEWEST_NEIGHBOURS, _CLOSER = 2000, 200, 1.5
_LONG_WORD = 4


class Batch(NamedTuple):
    inputs: Tensor  # [B, S]
    attention_mask: Tensor  # [B, S]
    labels: Tensor  # [B, S]
    leading: Tensor  # [B, S], the places that the prefix takes
    styles: Tensor  # [B]
    rewrites: Tensor  # [B], whether the row has a source
    repeated: bool  # whether the model has been through all the sentences already


class StyledDataset:
    """Example n starts with sentence n, counting through the styles. The pairs come after those."""

    def __init__(
        self,
        corpus: Corpus,
        tokenizer: BaseTokenizer,
        longest: int,
        ordered: bool,
        pairs: Sequence[StyledPair] = (),
    ) -> None:
        self.tokenizer, self.texts = tokenizer, Texts.of(chain(*corpus.texts.values()))
        sides = [pair.source for pair in pairs], [pair.text for pair in pairs]
        sizes = np.stack([token_lengths(side, tokenizer, longest) for side in sides])
        fitting = np.flatnonzero(sizes.all(0)).tolist()
        self._pairs, self._pair_lengths = [pairs[n] for n in fitting], sizes.sum(0)[fitting]
        self._styles = np.repeat(range(len(corpus.styles)), list(map(len, corpus.texts.values())))
        self._lengths = token_lengths(self.texts, tokenizer, longest)
        usable = self._lengths > 0
        self.left_out = int((~usable).sum())
        self.groups = [
            np.flatnonzero(usable & (self._styles == s)) for s in range(len(corpus.styles))
        ]
        self._styles = np.append(self._styles, np.array([p.style for p in self._pairs], int))
        self._runs = np.resize(_RUNS if ordered else 1, len(usable))
        self._line_break = tokenizer.markup("\n")[-1]

    def order(self, batch_tokens: int, seed: int, rewriting: float) -> BatchOrder:
        """`rewriting` is the pairs' share of the examples."""
        lengths = [self._lengths[self._run(example)].sum() for example in range(len(self.texts))]
        sizes = np.append(lengths, self._pair_lengths).astype(int) + PREFIX_TOKENS
        if not self._pairs:
            return BatchOrder(self.groups, sizes, batch_tokens, seed)
        groups = [*self.groups, np.arange(len(self.texts), len(sizes))]
        shares = [(1 - rewriting) / len(self.groups)] * len(self.groups) + [rewriting]
        return BatchOrder(groups, sizes, batch_tokens, seed, shares=shares)

    def spread(self, tokens: int) -> Indices:
        """Choose evenly spaced examples, shortest first, with about `tokens` in all."""
        chosen = np.concatenate(self.groups)[:: int(self._lengths.sum()) // tokens + 1]
        return chosen[np.argsort(self._lengths[chosen])]

    def batch(self, examples: Indices, random: Random | None, repeated: bool = False) -> Batch:
        """Make a batch. With `random`, some examples are told their topic."""
        tokenizer, rows, labels, leading = self.tokenizer, [], [], []
        for example in examples.tolist():
            if example < len(self.texts):
                texts = [self.texts[place] for place in self._run(example)]
                asked = tokenizer.opening + (self._topic(texts[0], random) if random else [])
            else:
                source, text, _ = self._pairs[example - len(self.texts)]
                texts = [text]
                asked = [
                    *tokenizer.opening,
                    *tokenizer.encode([source])[0],
                    *tokenizer.markup(AFTER_SOURCE),
                ]
            sentences = tokenizer.encode(texts)
            rows.append([*asked, *[tokenizer.end] * PREFIX_TOKENS, *chain(*sentences)])
            leading.append([0] * len(asked) + [1] * PREFIX_TOKENS + [0] * sum(map(len, sentences)))
            # Each sentence's labels end the line. The next one's first token is left to the base.
            ended = ([*tokens[1:], self._line_break] for tokens in sentences)
            unsaid = [NO_LABEL] * (len(asked) + PREFIX_TOKENS - 1)
            labels.append([*unsaid, sentences[0][0], *chain(*ended)])
        return Batch(
            *padded(rows, tokenizer.end),
            padded(labels, NO_LABEL)[0],
            padded(leading, 0)[0].bool(),
            torch.from_numpy(self._styles[examples]),
            torch.from_numpy(examples >= len(self.texts)),
            repeated,
        )

    def _run(self, first: int) -> list[int]:
        run = [first]
        for place in range(first + 1, min(first + self._runs[first], len(self.texts))):
            if self._styles[place] != self._styles[first] or not self._lengths[place]:
                break
            run.append(place)
        return run

    def _topic(self, text: str, random: Random) -> Tokens:
        """Pick one of the sentence's longer words, which is likely to say what it is about."""
        named = [word for word in text.split() if word.isalpha() and len(word) >= _LONG_WORD]
        if not named or random.random() >= _WITH_A_TOPIC:
            return []
        rarest = max(random.choices(named, k=3), key=lambda word: self.tokenizer.encode([word])[0])
        return self.tokenizer.encode([rarest])[0]


def has_an_order(corpus: Corpus) -> bool:
    """Say whether a sentence shares more words with the next one than with a distant one."""
    near, far = [], []
    for texts in corpus.texts.values():
        bags = [_long_words(text) for text in texts[:_NEIGHBOURS]]
        near += _overlaps(bags)
        Random(0).shuffle(bags)
        far += _overlaps(bags)
    return len(near) >= _FEWEST_NEIGHBOURS and fmean(near) > _CLOSER * fmean(far)


def _long_words(text: str) -> set[str]:
    return {word for word in words(text) if len(word) > _LONG_WORD}


def _overlaps(bags: Sequence[set[str]]) -> list[bool]:
    return [not first.isdisjoint(second) for first, second in pairwise(bags)]
