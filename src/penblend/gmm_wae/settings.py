"""The settings that the thesis's network and loss read. docs/training.md explains each."""

from typing import Literal

from pydantic import Field

from penblend.storage.config import Share, Size, Validated, Weight


class AutoencoderSettings(Validated):
    """The defaults are `tiny`'s, and recipes.py has the thesis's values."""

    embedding: Size = 128
    hidden: Size = 256
    encoder: Size = 128
    latent: Size = 16
    latent_feed: Literal["inputs", "state", "both"] = "inputs"
    style_dims: int = Field(default=0, ge=0)
    copying: bool = False
    word_dropout: Share = 0
    dropout: Share = 0

    # Penalty weights, beside a cross-entropy per token of weight 1
    mmd: Weight = 3
    unit_variance: Weight = 1
    kl: Weight = 0
    rate: Weight = 0.6
    mixture: Weight = 1
    push_apart: Weight = 3
    multitask: Weight = 0
    disentangle: Weight = 0
