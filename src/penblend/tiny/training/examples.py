"""Tokenised sentences, and the noised or paired examples made from them."""

from random import Random

import torch

from penblend.corpus.corpus import Corpus
from penblend.tiny.config import Settings
from penblend.tiny.controls import control_features, measured_controls
from penblend.tiny.networks.editor import NO_ACTION
from penblend.tiny.training.noise import Noise, StyleSwap, deletion, no_noise
from penblend.tiny.training.objective import Batch
from penblend.training.tokens.edits import edit_script
from penblend.training.tokens.rows import Indices, LabelledRows
from penblend.training.tokens.sequences import pad
from penblend.training.tokens.tokenizer import Tokenizer

_NOISE_SAMPLE_TOKENS = 2_000_000
_COPIED_PAIRS = 0.05
_UNCONTROLLED, _CONTROL_GIVEN = 0.4, 0.8
_BACKWARD_SHARE = 0.2  # of paired training; most users rewrite from source to target


class Examples(LabelledRows):
    def __init__(self, corpus: Corpus, tokenizer: Tokenizer, one_way: bool = False) -> None:
        """With `one_way`, a pair is only ever read from its source to its target."""
        super().__init__(corpus, tokenizer)
        self.paired, self.one_way = corpus.paired, one_way
        backward = 0 if one_way else _BACKWARD_SHARE
        self.shares = [backward, 1 - backward] if self.paired else None

    def partner(self, row: int) -> int:
        return (row + len(self.groups[0])) % len(self.styles)

    def noise(self, settings: Settings) -> Noise:
        if self.paired or settings.noise == "none":
            return no_noise
        if settings.noise == "delete":
            return deletion(settings.noise_rate)
        sample = [
            [self.tokenizer.words(self.rows[row]) for row in rows]
            for rows in self.spread(_NOISE_SAMPLE_TOKENS)
        ]
        return StyleSwap(sample, settings.noise_rate)

    def batch(self, rows: Indices, noise: Noise, random: Random) -> Batch:
        sources, source_styles, scripts = [], [], []
        for row, style in zip(rows.tolist(), self.styles[rows].tolist(), strict=True):
            target = self.tokenizer.words(self.rows[row])
            if self.one_way or (self.paired and random.random() >= _COPIED_PAIRS):
                source, source_style = self.tokenizer.words(self.rows[self.partner(row)]), 1 - style
            else:
                source, source_style = noise(target, style, random)
            sources.append([token for word in source for token in word])
            source_styles.append(source_style)
            scripts.append(edit_script(source, target))
        controls = [_some_controls(script, random) for script in scripts if self.paired]
        return Batch(
            pad(sources),
            torch.tensor(source_styles),
            self.tokens(rows),
            torch.from_numpy(self.styles[rows]),
            pad(scripts, NO_ACTION),
            torch.tensor(controls) if controls else None,
        )


def _some_controls(script: list[int], random: Random) -> list[float]:
    """Give the controls, but often none or only one, as when rewriting."""
    share = _CONTROL_GIVEN * (random.random() >= _UNCONTROLLED)
    measured = measured_controls(script).items()
    return control_features({name: value for name, value in measured if random.random() < share})
