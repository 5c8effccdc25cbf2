"""How often each style uses each run of up to three tokens, so that a search can keep to one.

A short fine-tuning sees only some of the text, where counting sees it all.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Self

import torch
from torch import Tensor

from penblend.corpus.spool import chunked
from penblend.engines.pretrained.prompts import Prompts
from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder
from penblend.storage.tensors import read_tensors

PHRASING = "phrasing.safetensors"

_LENGTH, _COUNTED = 3, 200_000  # tokens in a run; sentences in all, at most
_MULTIPLIER, _MODULUS = 1_000_003, 2**31 - 1  # part of the saved format
_ALL, _START = -1, -1  # in place of a style, and of a token
_UNSEEN, _BACKING_OFF = 2, 32  # counts
_LEAST, _MOST = -4.5, 0.7  # nats


def hashed(columns: Sequence[Tensor]) -> Tensor:
    hashes = torch.tensor(0)
    for column in columns:
        hashes = (hashes * _MULTIPLIER + column) % _MODULUS
    return hashes.int()


class Phrasing:
    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        """`hashes` are sorted, and have `counts`. `totals` has each style's tokens."""
        self.tensors = tensors

    @classmethod
    def counted(cls, styles: Sequence[Sequence[str]], prompts: Prompts) -> Self:
        """A run that came once is left out, since those would spell out the training text."""
        hashes, totals = [], []
        for style, texts in enumerate(styles):
            chosen = texts[:: len(texts) * len(styles) // _COUNTED + 1]
            rows = chain.from_iterable(map(prompts.encode, chunked(chosen)))
            tokens = torch.tensor([*chain(*([_START, _START, *row, prompts.end] for row in rows))])
            totals.append(len(tokens))
            for length in range(1, _LENGTH + 1):
                columns = tokens.unfold(0, length, 1).unbind(1)
                hashes += [_keys(group, columns) for group in (style, _ALL)]
        distinct, counts = torch.cat(hashes).unique(return_counts=True)
        recurring = {"hashes": distinct[counts > 1], "counts": counts[counts > 1].int()}
        return cls(recurring | {"totals": torch.tensor(totals)})

    @classmethod
    def read(cls, folder: CheckedFolder, styles: int) -> Self:
        tensors = read_tensors(folder, PHRASING)
        if set(tensors) != {"hashes", "counts", "totals"} or len(tensors["totals"]) != styles:
            raise PenblendError(f"The styles in {folder.config_path} are not those of {PHRASING}.")
        return cls(tensors)

    def leans(self, style: int, rows: Iterable[Sequence[int]], options: Tensor) -> Tensor:
        """[rows, options]: the nats by which this style makes each next token likelier."""
        before = torch.tensor([[_START, _START, *row[-2:]][-2:] for row in rows]).T[..., None]
        totals, columns = self.tensors["totals"], [*before, options.cpu()]
        own = self._chances(style, totals[style], columns)
        return (own / self._chances(_ALL, totals.sum(), columns)).log().clamp(_LEAST, _MOST)

    def _chances(self, group: int, total: Tensor, columns: Sequence[Tensor]) -> Tensor:
        # An unseen token is as likely in a small style as in all the text.
        chances = self._counts(group, columns[-1:]) / total + _UNSEEN / self.tensors["totals"].min()
        for length in range(2, _LENGTH + 1):
            run = columns[-length:]
            seen, begun = self._counts(group, run), self._counts(group, run[:-1])
            chances = (seen + _BACKING_OFF * chances) / (begun + _BACKING_OFF)
        return chances

    def _counts(self, group: int, columns: Sequence[Tensor]) -> Tensor:
        hashes, wanted = self.tensors["hashes"], _keys(group, columns)
        places = torch.searchsorted(hashes, wanted).clamp(max=len(hashes) - 1)
        return self.tensors["counts"][places] * (hashes[places] == wanted)


def _keys(group: int, columns: Sequence[Tensor]) -> Tensor:
    # Spread over the whole range, or one group's runs would have the hashes of the next one's.
    salt = pow(7, _LENGTH * (group + 2) + len(columns) + 11, _MODULUS)
    return hashed([torch.tensor(salt), *columns])
