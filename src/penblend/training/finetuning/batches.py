"""What the tasks' batches have in common."""

from collections.abc import Iterator, Sequence

from penblend.corpus.spool import chunked
from penblend.inference.tokenizer import BaseTokenizer

NO_LABEL = -100  # at a place that has no loss


def token_lengths(texts: Sequence[str], tokenizer: BaseTokenizer, longest: int) -> Iterator[int]:
    """Count each text's tokens, or give 0 if the base cannot take it."""
    for chunk in chunked(texts):
        for row in tokenizer.encode(chunk):
            yield len(row) if len(row) <= longest and tokenizer.spells(row) else 0
