"""What the latent engine cannot be trusted with: strange sources, and words that it made up."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from penblend.text.differences import pieces
from penblend.text.faults import Fault, Kind
from penblend.text.sentences import Span
from penblend.training.tokens.seen import Seen

_MOSTLY = 0.7
_COMPOUND = re.compile(r"(?<!\w)\w+(?:-\w+)+")


def source_fault(source: str, reconstructs: bool, unfamiliar: Sequence[Span]) -> Fault | None:
    """Say why a source cannot be rewritten, if it cannot."""
    if not reconstructs:
        return Fault(Kind.UNRECONSTRUCTED)
    if sum(end - start for start, end in unfamiliar) > _MOSTLY * len("".join(source.split())):
        return Fault(Kind.UNFAMILIAR)
    return None


def without_invented_words(source: str, candidate: str, seen: Seen) -> str:
    """Undo each edit that spelled a word found in neither the training text nor the source."""
    old, new = pieces(source), pieces(_with_whole_compounds(source, candidate))
    invented = {piece for piece in set(new) - set(old) if not seen.has_every_word(piece)}
    if not invented:
        return "".join(new)
    kept: list[str] = []
    for edit in Levenshtein.opcodes(old, new):
        written = new[edit.dest_start : edit.dest_end]
        kept += old[edit.src_start : edit.src_end] if invented.intersection(written) else written
    return "".join(kept).strip()


def _with_whole_compounds(source: str, candidate: str) -> str:
    """Undo an edit of one half, as from "rip-off" to "great-off"."""
    compounds = _COMPOUND.findall(source)
    by_half = {half: compound for compound in compounds for half in compound.split("-")}

    def whole(match: re.Match[str]) -> str:
        edited = (by_half[half] for half in match[0].split("-") if half in by_half)
        return match[0] if match[0] in compounds else next(edited, match[0])

    return _COMPOUND.sub(whole, candidate) if compounds else candidate
