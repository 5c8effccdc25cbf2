"""Train a verifier's adapter. Run it again to go on from its last checkpoint.

Its first course is the written rows, each round of marked candidates but the last, and then all of
them. Its second is the drills, among some of those rows again. With `--foreign`, a third is the
rows that are not in English.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch
from rows import DATA, NO_FAULT, SOME_FAULT, Row, marked, written
from safetensors.torch import load_file, save_file

from penblend.checks.verifier import FAULTS, adapt, logits_of
from penblend.inference.downloads import pinned
from penblend.inference.loading import load_encoder
from penblend.text.languages import ENGLISH, language_of

RANK, TUNED_LAYERS = 16, 12  # the top ones, and never the lowest third
BATCH_ROWS, SORTED_ROWS = 16, 256
LEARNING_RATES = {"down": 1e-4, "up": 5e-4, "weight": 5e-4, "bias": 5e-4}
WARM_UP_STEPS, CHECKPOINT_STEPS = 20, 50
STYLE_WEIGHT = 0.4
REVISED_TWINS, REVISED_MARKED = 1600, 2000


def first_weights(model) -> dict[str, torch.Tensor]:
    """Start each update at zero, and each fault at the base's label that is nearest to it."""
    layers = model.base_model.encoder.layer
    tuned = layers[max(len(layers) - TUNED_LAYERS, len(layers) // 3) :]
    modules, weights = {*tuned.modules(), *model.pooler.modules()}, {}
    for name, layer in model.named_modules():
        if layer in modules and isinstance(layer, torch.nn.Linear):
            weights[f"{name}.down"] = torch.randn(RANK, layer.in_features) / layer.in_features**0.5
            weights[f"{name}.up"] = torch.zeros(layer.out_features, RANK)
    labels = {label.lower(): place for place, label in model.config.id2label.items()}
    nearest = ["contradiction" if f in ("changed", "actor") else "neutral" for f in FAULTS]
    rows = model.classifier.weight[[labels[label] for label in ("entailment", *nearest)]]
    weights["classifier.weight"] = torch.cat([0.3 * rows, torch.zeros_like(rows[:1])])
    weights["classifier.bias"] = torch.tensor([math.log(len(FAULTS)), *[0.0] * len(FAULTS), 1])
    return weights


def batches(rows: list[Row], seed: int) -> list[list[Row]]:
    """Shuffle the rows into batches of like lengths."""
    random, found = Random(seed), []
    rows = random.sample(rows, len(rows))
    for start in range(0, len(rows), SORTED_ROWS):
        alike = sorted(rows[start : start + SORTED_ROWS], key=lambda r: sum(map(len, r.case)))
        cut = [alike[n : n + BATCH_ROWS] for n in range(0, len(alike), BATCH_ROWS)]
        found += random.sample(cut, len(cut))
    return found


def course(steady: list[list[Row]], decaying: list[list[Row]]) -> Iterator[tuple[list[Row], float]]:
    """Give each batch its share of the learning rate, which rises, holds and then falls."""
    total = len(steady) + len(decaying)
    for step, batch in enumerate(steady + decaying):
        yield batch, min((step + 1) / WARM_UP_STEPS, (total - step) / len(decaying), 1)


def lessons(foreign: bool) -> list[tuple[list[Row], float]]:
    twins = [row for path in sorted(DATA.glob("written/*.tsv")) for row in written(path)]
    rounds = [marked(path) for path in sorted(DATA.glob("marked/*.tsv"))]
    steady = [b for seed, rows in enumerate([twins, *rounds[:-1]]) for b in batches(rows, seed)]
    candidates = [row for rows in rounds for row in rows]
    # Some written rows come again, since the chat model seldom makes some kinds of fault.
    last = batches(candidates + Random(0).sample(twins, len(candidates) // 5), len(rounds))
    drills = [row for path in sorted(DATA.glob("drills/*.tsv")) for row in marked(path)]
    revised = Random(1).sample(twins, REVISED_TWINS) + Random(1).sample(candidates, REVISED_MARKED)
    schedule = [*course(steady, last), *course([], batches(drills + revised, len(rounds) + 1))]
    if foreign:
        rows = [r for r in twins + candidates + drills if language_of(r.case.source) != ENGLISH]
        schedule += course(batches(rows, 0), batches(rows, 1))
    return schedule


def loss_of(logits: torch.Tensor, rows: list[Row]) -> torch.Tensor:
    """Add the cross-entropies of having a fault, of its kind and of the style, where known."""
    logprobs, losses = logits[:, :-1].log_softmax(1), []
    for row, logprob, styled in zip(rows, logprobs, logits[:, -1], strict=True):
        loss = -logprob[0] if row.fault == NO_FAULT else -logprob[1:].logsumexp(0)
        if row.fault not in (NO_FAULT, SOME_FAULT):
            loss = loss - 0.5 * logprob[1:].log_softmax(0)[[*FAULTS].index(row.fault)]
        if row.styled is not None:
            loss = loss + STYLE_WEIGHT * torch.nn.functional.softplus(
                -styled if row.styled else styled
            )
        losses.append(loss)
    return torch.stack(losses).mean()


def save(path: Path, tensors: dict[str, torch.Tensor]) -> None:
    save_file({name: tensor.detach() for name, tensor in tensors.items()}, f"{path}.partial")
    Path(f"{path}.partial").replace(path)


def main(args: argparse.Namespace) -> None:
    torch.manual_seed(0)
    args.folder.mkdir(parents=True, exist_ok=True)
    model, tokenizer = load_encoder(pinned(args.base), "cpu", "AutoModelForSequenceClassification")
    weights, narrow = first_weights(model), bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    adapt(model.bfloat16() if narrow else model, weights)
    trained = {name: model.get_parameter(name) for name in weights}
    groups = [{"params": [weight], "name": name} for name, weight in trained.items()]
    optimiser, step = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0), 0

    if (checkpoint := args.folder / "checkpoint.safetensors").exists():
        state = load_file(checkpoint)
        step = int(state["step"])
        for name, weight in trained.items():
            weight.data = state[name]
            moments = {part: state[f"{name}/{part}"] for part in ("exp_avg", "exp_avg_sq")}
            optimiser.state[weight] = moments | {"step": torch.tensor(float(step))}

    schedule = lessons(args.foreign)
    for batch, share in schedule[step:]:
        for group in optimiser.param_groups:
            group["lr"] = share * LEARNING_RATES[group["name"].rpartition(".")[2]]
        with torch.autocast("cpu", enabled=narrow):
            loss = loss_of(logits_of(model, tokenizer, [row.case for row in batch]), batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
        step += 1
        print(f"Step {step} of {len(schedule)}: {loss.item():.3f}", flush=True)
        if step % CHECKPOINT_STEPS == 0 or step == len(schedule):
            state = {
                f"{n}/{k}": v for n, w in trained.items() for k, v in optimiser.state[w].items()
            }
            save(checkpoint, trained | state | {"step": torch.tensor(step)})
            save(args.folder / f"{step}.safetensors", {n: w.half() for n, w in trained.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a DeBERTa model of entailment, by hub id")
    parser.add_argument("folder", type=Path, help="for the checkpoint, and an adapter beside each")
    parser.add_argument("--foreign", action="store_true", help="for the multilingual adapter")
    main(parser.parse_args())
