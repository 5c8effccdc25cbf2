"""Pairs as a base's tokens, and batches of them in both directions."""

from random import Random

import numpy as np

from penblend.corpus.corpus import Corpus
from penblend.inference.steps import padded
from penblend.inference.tokenizer import BaseTokenizer
from penblend.pretrained.paired.cues import cue, measured_controls
from penblend.training.batches import BatchOrder
from penblend.training.finetuning.objective import NO_LABEL, TokenBatch
from penblend.training.finetuning.trainer import token_lengths
from penblend.training.tokens.rows import Indices

_COPIES = 0.05  # of the pairs, at most: they teach little, and take as long as any other
_CONTROLLED, _CONTROL_GIVEN = 0.5, 0.85
_WITH_ATTRIBUTES = 0.3  # of the usual shares that are controlled, and that go backward


class PairedDataset:
    """Example n rewrites pair n backward, and example n + len(pairs) rewrites it forward."""

    def __init__(self, corpus: Corpus, tokenizer: BaseTokenizer, longest: int) -> None:
        self.sides, self.attributes = [*corpus.texts.values()], [*corpus.attributes.values()]
        self.tokenizer, self.pairs = tokenizer, len(self.sides[0])
        self._lengths = np.stack([token_lengths(side, tokenizer, longest) for side in self.sides])
        usable = self._lengths.min(0) > 0
        self.left_out = int((~usable).sum())
        copies = np.flatnonzero(usable & np.fromiter(map(str.__eq__, *self.sides), bool))
        usable[copies[max(int(_COPIES * self.pairs), 1) :]] = False
        self.groups = [np.flatnonzero(usable), np.flatnonzero(usable) + self.pairs]
        self._rarity = _WITH_ATTRIBUTES if self.attributes else 1

    def order(self, batch_tokens: int, backward: float, seed: int) -> BatchOrder:
        """An epoch is every pair forward, and enough of them backward to make that share."""
        answers, sources = self._lengths.flatten(), self._lengths[::-1].flatten()
        backward *= self._rarity
        return BatchOrder(
            self.groups,
            sources + answers,
            batch_tokens,
            seed,
            shares=[backward / (1 - backward) / 2, 1 / 2],
            keys=sources // 2 * (answers.max() + 2) + answers,
        )

    def spread(self, style: int, tokens: int) -> Indices:
        """Choose evenly spaced examples that go into this style, with about `tokens` in all."""
        return self.groups[style][:: int(self._lengths[:, self.groups[0]].sum()) // tokens + 1]

    def texts(self, example: int) -> tuple[str, str]:
        style, pair = divmod(example, self.pairs)
        return self.sides[1 - style][pair], self.sides[style][pair]

    def batch(self, examples: Indices, random: Random | None, repeated: bool = False) -> TokenBatch:
        """Make a batch. With `random`, some examples are told the controls that they meet."""
        tokenizer, asked, answers = self.tokenizer, [], []
        for example in examples.tolist():
            source, answer = tokenizer.encode(self.texts(example))
            asked.append(tokenizer.prompt(self._cue(example, random), source))
            answers.append(answer)
        before = asked if tokenizer.causal else [tokenizer.decoder_opening] * len(asked)
        rows = list(zip(before, answers, strict=True))
        written, attention_mask = padded([first + answer for first, answer in rows], tokenizer.end)
        wanted = [
            [NO_LABEL] * (len(first) - 1) + [*answer, tokenizer.end] for first, answer in rows
        ]
        labels, _ = padded(wanted, NO_LABEL)
        if tokenizer.causal:
            return TokenBatch(written, attention_mask, None, labels, repeated)
        return TokenBatch(*padded(asked, tokenizer.end), written, labels, repeated)

    def _cue(self, example: int, random: Random | None) -> str:
        forward, pair = divmod(example, self.pairs)
        controls = {}
        if random and random.random() < _CONTROLLED * self._rarity:
            measured = measured_controls(*self.texts(example)).items()
            controls = {name: value for name, value in measured if random.random() < _CONTROL_GIVEN}
        return cue(not forward, [column[pair] for column in self.attributes if forward], controls)
