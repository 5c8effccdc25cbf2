"""Rewriting as Emb2Emb does: encode, map and decode."""

from collections.abc import Sequence

import torch

from penblend.protocols import Candidate, Proposal, Source, VectorMove, VectorSpace


def mapped(vectors: VectorSpace, mapping: VectorMove, sources: Sequence[Source]) -> list[Proposal]:
    """Propose one candidate for each source. With nothing to compare, it needs no probability."""
    moved = mapping(torch.from_numpy(vectors.encode([source.text for source in sources])))
    return [Proposal([Candidate(text, 0)]) for text in vectors.decode(moved.numpy())]
