"""Rewriting as Emb2Emb does: encode, map and decode."""

from collections.abc import Sequence

import torch

from penblend.engines.protocols import IsSound, Proposal, Request, VectorSpace, Verdict
from penblend.errors import PenblendError


class MappedRewriter:
    def __init__(self, vectors: VectorSpace, request: Request) -> None:
        if request.mapping is None:
            raise PenblendError(
                "This model rewrites only through a mapping. Fit one with `penblend map`, and "
                "name it with --mapping."
            )
        if request.guidance or request.target.attributes:
            raise PenblendError("A mapping over this model takes no guidance or controls.")
        self._vectors, self._mapping = vectors, request.mapping

    def propose(self, sources: Sequence[str]) -> list[Proposal]:
        moved = self._mapping(torch.from_numpy(self._vectors.encode(sources)))
        return [Proposal([text]) for text in self._vectors.decode(moved.numpy())]

    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        pairs = zip(sources, candidates, strict=True)
        return [Verdict({t: 0 for t in texts if is_sound(old, t)}) for old, texts in pairs]
