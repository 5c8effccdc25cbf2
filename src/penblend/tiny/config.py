"""The latent engine's settings, and its config.json."""

from typing import Literal, Self

from pydantic import Field, model_validator

from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.storage.config import ModelConfig, Share, Size, Weight
from penblend.text.limits import MAX_TOKENS


class Settings(AutoencoderSettings):
    """These are all that a recipe chooses. docs/training.md explains each field."""

    # Network
    network: Literal["slots", "lstm"] = "slots"
    vocabulary: int = Field(default=4000, ge=256, le=65000)
    longest: int = Field(default=MAX_TOKENS, ge=16, le=MAX_TOKENS)
    slot: Size = 48
    labels: Literal["none", "embedding", "separate"] = "none"
    seq2seq: Literal["no", "direct", "mlp"] = "no"

    # Input noise
    noise: Literal["none", "delete", "swap"] = "swap"
    noise_rate: Share = 0.9

    # Bottleneck and prior
    bottleneck: Literal["stochastic", "deterministic", "bounded"] = "stochastic"
    prior: Literal["styles", "standard"] = "styles"
    prior_spread: Weight = 1
    prior_pace: Weight = 4
    prior_steps: int = Field(default=0, ge=0)  # after which the Gaussians stay still; 0 for never

    # Optimisation
    learning_rate: float = Field(default=6e-3, gt=0)
    optimiser: Literal["adamw", "soap"] = "adamw"
    embedding_pace: Weight = 1
    memory: int = Field(default=0, ge=0)
    batch_tokens: int = Field(default=1024, ge=16)
    writing: float = Field(default=1, gt=0, le=1)
    one_style_batches: bool = False
    epochs: int = Field(default=20, ge=1)
    checkpoint_seconds: Weight = 60

    # What `generate` does unless told otherwise
    temperature: Weight = 0.8
    min_p: Share = 0
    select: bool = True

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.bottleneck != "stochastic" and (self.kl or self.rate or self.unit_variance):
            raise ValueError("kl, rate and unit_variance must be 0 unless bottleneck is stochastic")
        if self.labels == "separate" and not self.one_style_batches:
            raise ValueError("labels=separate needs one_style_batches=true")
        if self.labels != "none" and self.network == "slots":
            raise ValueError("network=slots reads the style from the text, so labels must be none")
        if self.seq2seq != "no" and (self.network != "lstm" or self.prior != "standard"):
            raise ValueError("seq2seq needs network=lstm and prior=standard")
        if self.style_dims >= self.latent or (self.disentangle and not self.style_dims):
            raise ValueError("style_dims must be below latent, and above 0 to disentangle")
        return self


class LatentConfig(ModelConfig):
    engine: Literal["latent"] = "latent"
    settings: Settings
    vocabulary: int = Field(ge=1, le=2**19)
    max_tokens: int = Field(ge=1, le=MAX_TOKENS)
    buckets: int = Field(ge=1, le=2**20)
