"""Rewriting by a fluent model, against transformers' `generate` on the same weights."""

import argparse
import json
import time
from pathlib import Path

import torch
import transformers
from runs import read

import penblend
from penblend.inference.loading import suits_bfloat16
from penblend.inference.steps import padded
from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.words import words

BATCH = 50


@torch.inference_mode()
def generated(base, tokenizer, sources):
    """Greedily, on batches sorted by length. For an encoder-decoder."""
    rows = [tokenizer.prompt("", tokens) for tokens in tokenizer.encode(sources)]
    order, texts = sorted(range(len(rows)), key=lambda n: len(rows[n])), {}
    for start in range(0, len(rows), BATCH):
        places = order[start : start + BATCH]
        tokens, attention_mask = padded([rows[place] for place in places], tokenizer.end)
        written = base.generate(
            input_ids=tokens,
            attention_mask=attention_mask,
            decoder_input_ids=torch.tensor([tokenizer.decoder_opening] * len(places)),
            max_new_tokens=2 * tokens.shape[1] + 16,
        )
        for place, row in zip(places, written.tolist(), strict=True):
            texts[place] = tokenizer.decode(
                [token for token in row if token not in tokenizer.special]
            )
    return [texts[place] for place in range(len(rows))]


def show(name, rewrite, sources, targets):
    started = time.monotonic()
    texts = rewrite(sources)
    rate = len(sources) / (time.monotonic() - started)
    bleu = corpus_bleu(list(map(words, texts)), list(map(words, targets)))
    print(json.dumps({"system": name, "a second": round(rate, 1), "bleu": round(bleu, 2)}))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("pairs", type=Path, help="a TSV file of sources and targets")
    args = arguments.parse_args()
    pairs = list(zip(*(line.split("\t")[:2] for line in read(args.pairs)[1:]), strict=True))
    model = penblend.load(args.model)
    model._engine = model._engine.student()
    for name, options in ("--plain", {"plain": True}), ("default", {}):
        show(name, lambda texts, o=options: [r.text for r in model.rewrite(texts, **o)], *pairs)

    base, tokenizer = model._engine.fine_tuned.merged(), model._engine.fine_tuned.tokenizer
    base.generation_config = transformers.GenerationConfig(
        eos_token_id=tokenizer.end,
        pad_token_id=tokenizer.end,
        decoder_start_token_id=tokenizer.decoder_opening[0],
    )
    show("transformers", lambda texts: generated(base, tokenizer, texts), *pairs)
    if suits_bfloat16(base.config.hidden_size):
        base.bfloat16()
        show("transformers, bfloat16", lambda texts: generated(base, tokenizer, texts), *pairs)
