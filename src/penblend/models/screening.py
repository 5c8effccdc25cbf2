"""Reasons not to trust a rewrite."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel, Levenshtein
from torch import Tensor

from penblend.data.differences import pieces
from penblend.data.protected import Protected
from penblend.data.seen import Seen
from penblend.data.sentences import Span
from penblend.metrics.loops import loops
from penblend.models.coder import Coder

NO_CHANGE = "the model made no change"

_FAITHFUL = 0.8  # the share of characters that a reconstruction must have in common
_MOSTLY = 0.7
_SPARE_CHARACTERS = 30


def source_faults(
    coder: Coder, sources: Sequence[str], vectors: Tensor, unfamiliar: Sequence[Sequence[Span]]
) -> list[str]:
    """Why each source cannot be rewritten; empty if it can."""
    if coder.autoencoder.content_dim:  # slots hold the tokens as they are
        faithful = list(map(coder.tokenizer.keeps, sources))
    else:
        pairs = zip(sources, coder.decode(vectors), strict=True)
        faithful = [Indel.normalized_similarity(*pair) >= _FAITHFUL for pair in pairs]
    faults = []
    for source, whole, spans in zip(sources, faithful, unfamiliar, strict=True):
        if not whole:
            faults.append("the model cannot reconstruct it")
        elif sum(end - start for start, end in spans) > _MOSTLY * len("".join(source.split())):
            faults.append("the model has not seen most of its words")
        else:
            faults.append("")
    return faults


def without_invented_words(source: str, candidate: str, seen: Seen) -> str:
    """Undo each edit that spelled a word found in neither the training text nor the source."""
    old, new = pieces(source), pieces(candidate)
    invented = {piece for piece in set(new) - set(old) if not seen.has_every_word(piece)}
    if not invented:
        return candidate
    kept: list[str] = []
    for edit in Levenshtein.opcodes(old, new):
        written = new[edit.dest_start : edit.dest_end]
        kept += old[edit.src_start : edit.src_end] if invented.intersection(written) else written
    return "".join(kept).strip()


def fault(source: str, candidate: str, protected: Protected) -> str:
    """Empty if the candidate is fit to be the answer."""
    if candidate == source:
        return NO_CHANGE
    if lost := protected.lost(source, candidate):
        return f"the rewrite would lose a protected term: {lost[0]}"
    if (
        not any(map(str.isalpha, candidate))
        or len(candidate) > 2 * len(source) + _SPARE_CHARACTERS
        or candidate.count("\ufffd") > source.count("\ufffd")
        or (loops(candidate) and not loops(source))
    ):
        return "the rewrite would be garbled"
    return ""
