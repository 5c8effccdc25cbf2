"""Beam search for what a base would write in the gaps of sentences. All else is copied."""

import torch
import torch.nn.functional as F
from torch import Tensor

from penblend.migrations.on_base.adapted import GAP, AdaptedDecoder
from penblend.migrations.on_base.backbone import Memory
from penblend.training.tokens.tokenizer import END

_LONGEST_FILL = 4
_HOPELESS_NATS = 9


def fill_gaps(
    writer: AdaptedDecoder, gapped: Tensor, condition: Tensor, bonus: Tensor, width: int
) -> list[list[list[int]]]:
    """Find up to `width` ways to complete each row of `gapped` [B, S].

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
