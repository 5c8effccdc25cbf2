"""How a batch of sentences is led to one style, or to a blend, and how well each got there."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.inference.sampling import Line
from penblend.inference.tokenizer import Tokens
from penblend.pretrained.styled.markers import Markers

# In log odds
_PLAIN = 8  # of a sentence's odds, beyond which selection would only favour caricatures
_FAINT, _STRONGEST = 2.2, 3  # of a marker
_HEARD = 5.5  # of one voice's markers, in an even blend
_SUBJECT_ODDS = 4
_FOR_A_MARKER, _FOR_THE_SUBJECT, _FOR_A_MISSING_VOICE = 1.2, 2, 3
_FOR_BALANCE, _FOR_IMBALANCE = 1, 1.4

_TOWARDS_HOST = 0.6
_SUBJECT_LETTERS, _OPENING = 5, 2
_MOST_FOR_A_SUBJECT = 0.8  # a style with more of the weight than this needs no other's subject


class OneVoice:
    evenness = 1.0

    def __init__(self, markers: Markers, weights: Tensor, rows: int) -> None:
        self.weights, self.subjects = weights.expand(rows, -1), torch.zeros(rows, 0).long()
        self._odds = markers.odds(range(len(weights)))[weights.argmax()]

    def logit_bias(self, lines: Sequence[Line], options: Tensor) -> Tensor:
        return torch.zeros(())

    def penalty(self, tokens: Tokens) -> float:
        return float((1 - self._odds[tokens].sum() / _PLAIN).clamp(0, 2))


class Blend:
    """A sentence settles in one voice, its host, whatever vector leads it.

    So each row is given a subject from another voice, and is steered to the markers that it lacks.
    """

    def __init__(
        self, markers: Markers, weights: Tensor, rows: int, random: torch.Generator | None
    ) -> None:
        styles = weights.nonzero()[:, 0].tolist()
        self._shares, odds, rates = weights[styles], markers.odds(styles), markers.rates(styles)
        self.evenness = float(self._shares.min()) * len(styles)
        self._marks = ((odds - _FAINT).clamp(0, _STRONGEST) * (markers.letters != 0)).T
        # Plain words favour a voice too, a little each, and together would drown the other.
        self._evidence = (odds - odds.mean(0)).clamp(-_STRONGEST, _STRONGEST).T / 2
        # The best host shows in its short words, such as "thou", which suit any subject.
        is_long = markers.letters >= _SUBJECT_LETTERS
        grammar = (rates * self._marks.T * ~is_long * (markers.letters > 0)).sum(1) + 1e-6
        hosts = (self._shares * grammar**2).multinomial(rows, True, generator=random)
        hosting = torch.eye(len(weights))[styles][hosts]
        self.weights = torch.lerp(weights, hosting, _TOWARDS_HOST)
        subjects = rates.sqrt() * is_long * (odds > _SUBJECT_ODDS)
        self.subjects = torch.zeros(rows, 0).long()
        if subjects.any(1).all() and weights.max() <= _MOST_FOR_A_SUBJECT:
            guests = self._shares * (1 - hosting[:, styles]) / subjects.sum(1)
            self.subjects = (guests @ subjects).multinomial(1, generator=random)

    def logit_bias(self, lines: Sequence[Line], options: Tensor) -> Tensor:
        shown = torch.stack([self._shown(line.tokens) for line in lines])
        lacking = self._shares * (shown.sum(1, keepdim=True) + _HEARD) - shown
        marking = (self._marks[options] * (lacking / 2).tanh().clamp(min=-0.3)[:, None]).sum(2)
        subjects = self.subjects[[line.row for line in lines]]
        written = subjects.new_tensor([line.tokens for line in lines])
        # Pushed to the front, a subject is only called by its name.
        naming = (options[:, :, None] == subjects[:, None]).any(2).float()
        naming *= 1 if written.shape[1] >= _OPENING else -1
        is_new = (options[:, :, None] != written[:, None]).all(2)
        gaps = torch.stack([self._gaps(line.tokens) for line in lines])
        balancing = (self._evidence[options] * (gaps / 2).tanh()[:, None]).sum(2)
        logit_bias = _FOR_A_MARKER * marking + _FOR_THE_SUBJECT * naming + _FOR_BALANCE * balancing
        return logit_bias * is_new

    def penalty(self, tokens: Tokens) -> float:
        shown = self._shown(tokens)
        faint = (1 - shown / (2 * _HEARD * self._shares)).clamp(min=0).max()
        apart = self._gaps(tokens).abs().max()
        return float(_FOR_A_MISSING_VOICE * faint + _FOR_IMBALANCE * apart)

    def _gaps(self, tokens: Tokens) -> Tensor:
        """Give the log odds that each voice lacks of its wanted share of the sentence."""
        gaps = self._shares.log() - self._evidence[tokens].sum(0)
        return gaps - gaps.mean()

    def _shown(self, tokens: Tokens) -> Tensor:
        """A marker counts once, or repeating it would pay."""
        return self._marks[sorted(set(tokens))].sum(0)
