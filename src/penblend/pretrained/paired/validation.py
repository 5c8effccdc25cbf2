"""A fine-tuned model on held-out pairs: its loss, and how much too readily it copies."""

import numpy as np
import torch
import torch.nn.functional as F

from penblend.inference.copying import Copying
from penblend.pretrained.paired.dataset import PairedDataset
from penblend.training.finetuning.objective import NO_LABEL, Objective

_TOKENS, _BATCH_ROWS = 2400, 8
_MOST_PENALTY = 4


def held_out_fit(objective: Objective, examples: PairedDataset, style: int) -> tuple[float, float]:
    """Find the loss into this style, and the penalty on copying that offsets the model's caution.

    Where many wordings would do, the source's is the likeliest even if few people would keep it.
    With the penalty, the likeliest token leaves the source as often as the answers do.
    """
    tokenizer, losses, leads, edited = examples.tokenizer, [], [], []
    chosen = np.array(
        sorted(examples.spread(style, _TOKENS), key=lambda n: len(examples.texts(n)[0]))
    )
    for rows in np.array_split(chosen, (len(chosen) - 1) // _BATCH_ROWS + 1):
        batch = examples.batch(rows, None)
        logits, tokens = objective.logits(batch)
        labels = batch.labels[batch.labels != NO_LABEL]
        losses.append(F.cross_entropy(logits, torch.searchsorted(tokens, labels), reduction="none"))
        copied = torch.zeros_like(logits, dtype=torch.bool)
        place = 0
        for source, answer in (tokenizer.encode(examples.texts(row)) for row in rows.tolist()):
            copying = Copying(source, [not tokenizer.continues_word(token) for token in source])
            for written in range(len(answer) + 1):
                copies = tokens.new_tensor(list(copying.logit_bias(answer[:written])))
                copied[place + written, torch.searchsorted(tokens, copies)] = True
            place += len(answer) + 1
        best_copy, best_other = (
            logits.masked_fill(m, -torch.inf).amax(1) for m in (~copied, copied)
        )
        leads.append((best_copy - best_other)[copied.any(1)])
        edited.append(~(copied & (tokens == labels[:, None])).any(1)[copied.any(1)])
    # The least that would do: where the pairs never vary, far more would do as well.
    lead, edits = torch.cat(leads), int(torch.cat(edited).sum())
    penalty = lead.kthvalue(edits).values.nan_to_num().clamp(0, _MOST_PENALTY) if edits else 0
    return torch.cat(losses).mean().item(), round(float(penalty), 3)
