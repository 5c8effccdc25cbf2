"""More candidates from a base that fills gaps: the editor says where, and the base says what."""

from collections.abc import Sequence
from itertools import chain, islice

import torch
import torch.nn.functional as F
from torch import Tensor

from penblend.migrations.on_base.adapted import GAP, AdaptedDecoder
from penblend.migrations.on_base.backbone import Memory
from penblend.tiny.parts import LatentParts
from penblend.training.tokens.edits import INSERT, KEEP, edit_script
from penblend.training.tokens.sequences import sorted_batches
from penblend.training.tokens.tokenizer import END

_PATTERNS, _FILLS = 3, 5
# A word gains nats by the n-gram classifier's evidence. Any more, and gaps fill with lists of them.
_MOST_GAIN, _MOST_LOSS = 2, 4
_STRETCH = 0.5  # how far past the wanted style's mean the base is asked to write
_BATCH_ROWS = 48
_LONGEST_FILL = 4
_HOPELESS_NATS = 9


def refilled(
    parts: LatentParts,
    writer: AdaptedDecoder,
    sources: Sequence[str],
    candidates: Sequence[Sequence[str]],
    origins: Sequence[int],
    to: int,
) -> list[list[str]]:
    """Find other words for each source, in the places that its first few candidates changed.

    The edits of pairs take out content as well as style, and a base would invent other content.
    """
    found: list[list[str]] = [[] for _ in sources]
    if writer.backbone.gap is None or parts.config.paired:
        return found
    patterns = [_patterns(parts, *pair) for pair in zip(sources, candidates, strict=True)]
    owners = [number for number, gappings in enumerate(patterns) for _ in gappings]
    evidence = parts.autoencoder.classifier.token_evidence(len(writer.bias)).T
    centres = parts.autoencoder.centres()
    for places, rows in sorted_batches(list(chain(*patterns)), _BATCH_ROWS):
        origin = [origins[owners[place]] for place in places]
        condition = centres[to] + _STRETCH * (centres[to] - centres[origin])
        bonus = (evidence[to] - evidence[origin]).clamp(-_MOST_LOSS, _MOST_GAIN)
        for place, fills in zip(
            places, fill_gaps(writer, rows, condition, bonus, _FILLS), strict=True
        ):
            found[owners[place]] += [text.strip() for text in parts.lines(fills)]
    return found


def _patterns(parts: LatentParts, source: str, candidates: Sequence[str]) -> list[tuple[int, ...]]:
    tokens, *others = parts.tokenizer.encode([source, *candidates])
    words = parts.tokenizer.words
    every = (_gapped(tokens, edit_script(words(tokens), words(candidate))) for candidate in others)
    return list(islice(dict.fromkeys(every), _PATTERNS))


def _gapped(source: Sequence[int], script: Sequence[int]) -> tuple[int, ...]:
    """Give the tokens that the script keeps, with a gap wherever it changes them."""
    row: list[int] = []
    read = 0
    for action in script[:-1]:  # the last one copies the end mark
        if action == KEEP:
            row.append(source[read])
        elif row[-1:] != [GAP]:
            row.append(GAP)
        read += action != INSERT
    return tuple(row)


def fill_gaps(
    writer: AdaptedDecoder, gapped: Tensor, condition: Tensor, bonus: Tensor, width: int
) -> list[list[list[int]]]:
    """Find up to `width` ways to fill the gaps in each row of `gapped` [B, S], by beam search.

    `bonus` [B, common tokens] is added to the log probability of a token written in a gap.
    """
    found: list[list[tuple[float, list[int]]]] = [[] for _ in gapped]
    memory, state = writer.read_gapped(gapped), writer.start(condition)
    bonus = F.pad(bonus, (0, 1), value=-torch.inf).index_fill(1, torch.tensor(END), -torch.inf)
    # For each hypothesis: its row, its place there, and how many tokens it has put in this gap
    row = torch.arange(len(gapped))
    read, filled, score = torch.zeros_like(row), torch.zeros_like(row), torch.zeros(len(row))
    written = torch.full_like(row, END)[:, None]
    while len(row):
        row_memory = Memory._make(part[row] for part in memory)
        state = writer.step(written[:, -1], state, condition[row], row_memory)
        in_gap = gapped[row, read] == GAP
        expected = gapped[row, read + in_gap]
        logits, column = writer.short_logits(state[0], expected)
        log_p = logits.log_softmax(1)
        guesses = (log_p + bonus[row]).scatter(1, column[:, None], -torch.inf).topk(width)
        closed = ~in_gap | (filled >= _LONGEST_FILL)
        # Choice 0 copies the expected token, which ends any gap.
        gains = [
            log_p.gather(1, column[:, None]),
            guesses.values.masked_fill(closed[:, None], -torch.inf),
        ]
        scores = score[:, None] + torch.cat(gains, 1)
        parent, choice = _best_of_each_row(scores, row, width)
        token = torch.cat([expected[:, None], guesses.indices], 1)[parent, choice]
        for ended in parent[token == END].tolist():
            found[row[ended]].append((float(scores[ended, 0]), written[ended, 1:].tolist()))
        parent, choice, token = (part[token != END] for part in (parent, choice, token))
        copied = choice == 0
        row, score = row[parent], scores[parent, choice]
        read = read[parent] + copied * (1 + in_gap[parent])
        filled = (filled[parent] + 1) * ~copied
        written = torch.cat([written[parent], token[:, None]], 1)
        state = state[0][parent], state[1][parent]
    return [[tokens for _, tokens in sorted(finished, reverse=True)[:width]] for finished in found]


def _best_of_each_row(scores: Tensor, row: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Choose places in `scores` [hypotheses, choices]. Their `row` is sorted, and stays so."""
    flat, rows = scores.flatten(), row.repeat_interleave(scores.shape[1])
    order = flat.argsort(descending=True, stable=True)
    order = order[rows[order].argsort(stable=True)]
    first = torch.searchsorted(rows, rows)
    hopeful = flat[order] > flat[order[first]] - _HOPELESS_NATS
    best = order[hopeful & (torch.arange(len(order)) - first < width)]
    return best // scores.shape[1], best % scores.shape[1]
