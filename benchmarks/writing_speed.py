"""Raw samples of a fluent model, against transformers' `generate` on the same weights."""

import argparse
import json
import time
from pathlib import Path

import torch
import transformers

import penblend
from penblend.inference.loading import suits_bfloat16
from penblend.inference.sampling import TOP_K

BATCH = 50


@torch.inference_mode()
def generated(base, engine, style):
    """One batch, with the same prefixes, temperature and tails."""
    tokenizer, settings, prefix = (
        engine.fine_tuned.tokenizer,
        engine.config.settings,
        engine._styled.prefix,
    )
    weights = torch.eye(len(engine.config.styles))[style]
    leading = prefix(prefix.prior.blend(weights, torch.randn(BATCH, 1, settings.latent)))
    opening = base.get_input_embeddings()(torch.tensor([tokenizer.opening] * BATCH))
    inputs = torch.cat([opening, leading.to(opening)], 1)
    written = base.generate(inputs_embeds=inputs, attention_mask=torch.ones(inputs.shape[:2]))
    return [
        tokenizer.decode([t for t in row if t not in tokenizer.special]) for row in written.tolist()
    ]


def show(name, write, styles):
    started = time.monotonic()
    texts = [text for style in styles for text in write(style)]
    rate, words = len(texts) / (time.monotonic() - started), len(" ".join(texts).split())
    print(json.dumps({"system": name, "a second": round(rate, 1), "words": words / len(texts)}))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path)
    model = penblend.load(arguments.parse_args().model)
    engine, places = model._engine, range(len(model.styles))
    show("--raw", lambda style: model.generate(BATCH, style=style, raw=True, seed=0), model.styles)

    base, tokenizer = engine.fine_tuned.merged(), engine.fine_tuned.tokenizer
    settings = engine.config.settings
    base.generation_config = transformers.GenerationConfig(
        eos_token_id=[tokenizer.end, *filter(tokenizer.breaks_line, range(tokenizer.size))],
        pad_token_id=tokenizer.end,
        do_sample=True,
        temperature=settings.temperature,
        top_k=TOP_K,
        min_p=settings.min_p ** (1 / settings.temperature),  # it cuts after the temperature
        max_new_tokens=settings.longest,
    )
    torch.manual_seed(0)
    show("transformers", lambda style: generated(base, engine, style), places)
    if suits_bfloat16(base.config.hidden_size):
        base.bfloat16()
        show("transformers, bfloat16", lambda style: generated(base, engine, style), places)
