"""What fine-tuning on pairs and on labelled sentences have in common."""

import warnings
from collections.abc import Mapping
from typing import Any

from torch import nn

from penblend.config import BaseReference
from penblend.corpus.corpus import Corpus
from penblend.engines import bases
from penblend.engines.pretrained.adapters import add_adapters
from penblend.engines.pretrained.config import TuningSettings
from penblend.engines.pretrained.engine import open_base
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.protocols import Pacing
from penblend.errors import PenblendError, PenblendWarning
from penblend.optimisation.batches import BatchOrder
from penblend.optimisation.loop import seeded
from penblend.text.folding import is_lower_cased, is_tokenised

_SECOND_HALF_PACE = 4  # LoRA+ (Hayou et al. 2024)
_LOADED_A_SECOND = 30e6  # weights


def opened_for(
    corpus: Corpus, base: str, as_stored: bool = False
) -> tuple[Any, Prompts, dict[str, Any]]:
    """A base, and the fields that a config takes from it and from the corpus."""
    name, revision = bases.located(base)
    model, prompts = open_base(name, revision, as_stored)
    sample = corpus.sample()
    return (
        model,
        prompts,
        {
            "base": BaseReference(name=name, revision=revision, digest=bases.digest(model)),
            "styles": corpus.styles,
            "paired": corpus.paired,
            "lower_cased": is_lower_cased(sample),
            "tokenised": is_tokenised(sample),
        },
    )


def adapt(
    base: Any,
    settings: TuningSettings,
    order: BatchOrder,
    seed: int,
    paces: Mapping[nn.Module, float],
) -> Pacing:
    """Gives the base its adapters. `paces` are for any other parts that train."""
    closing_seconds = base.num_parameters() / _LOADED_A_SECOND
    with seeded(seed):
        second_halves = add_adapters(base, settings.rank)
    return Pacing(
        settings.learning_rate,
        {**dict.fromkeys(second_halves, _SECOND_HALF_PACE), **paces},
        settings.epochs,
        order.steps_an_epoch,
        settings.checkpoint_seconds,
        closing_seconds,
    )


def check_left_out(what: str, left_out: int, none_left: bool, longest: int) -> None:
    why = f"over {longest} tokens long, or with characters that the base cannot spell"
    if none_left:
        raise PenblendError(f"Every {what} is {why}. Give shorter texts, or another --base.")
    if left_out:
        message = f"{left_out:,} {what.split()[0]}s were left out: {why}."
        warnings.warn(message, PenblendWarning, stacklevel=2)
