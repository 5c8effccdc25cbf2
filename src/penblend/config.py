"""The settings that define a model, and the contents of its config.json."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from penblend.errors import PenblendError
from penblend.limits import MAX_CODES, MAX_STYLES, MAX_TOKENS

FORMAT_VERSION = 1

Size = Annotated[int, Field(ge=1, le=4096)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


class Validated(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_default=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Validate, shortening pydantic's report to one line that starts with `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            reason = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                reason = "there is no such setting"
            raise PenblendError(": ".join(filter(None, [origin, place, reason]))) from None


class Settings(Validated):
    """Everything that a recipe chooses. docs/training.md explains each field."""

    # Network
    network: Literal["slots", "lstm"] = "slots"
    vocabulary: int = Field(default=4000, ge=256, le=65000)
    longest: int = Field(default=MAX_TOKENS, ge=16, le=MAX_TOKENS)
    embedding: Size = 128
    hidden: Size = 256
    encoder: Size = 128
    slot: Size = 48
    adapter: Size = 64
    latent_feed: Literal["inputs", "state", "both"] = "inputs"
    labels: Literal["none", "embedding", "separate"] = "none"
    seq2seq: Literal["no", "direct", "mlp"] = "no"

    # Input noise
    noise: Literal["none", "delete", "swap"] = "swap"
    noise_rate: Share = 0.9
    word_dropout: Share = 0
    dropout: Share = 0

    # Bottleneck and prior
    latent: Size = 16
    bottleneck: Literal["stochastic", "deterministic", "bounded"] = "stochastic"
    prior: Literal["styles", "standard"] = "styles"
    prior_spread: Weight = 1
    prior_pace: Weight = 4
    style_dims: int = Field(default=0, ge=0)

    # Penalty weights, beside a cross-entropy per token of weight 1
    mmd: Weight = 3
    unit_variance: Weight = 1
    kl: Weight = 0
    rate: Weight = 0.6
    mixture: Weight = 1
    push_apart: Weight = 3
    multitask: Weight = 0
    disentangle: Weight = 0

    # Optimisation
    learning_rate: float = Field(default=6e-3, gt=0)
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


class Run(Validated):
    """What a training run was asked for, and how far it has come."""

    seed: int = Field(default=0, ge=0, le=2**32)
    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)
    processes: int = Field(default=1, ge=1)
    data: str = ""  # a digest of the corpus
    init: str = ""  # the fingerprint of the model that it started from
    step: int = 0
    progress: Share = 0

    def deadline(self, started: float, usual_minutes: float) -> float:
        """The monotonic time at which what is left of the run must end."""
        minutes = self.minutes or (math.inf if self.steps else usual_minutes)
        return started + 60 * minutes * (1 - self.progress)


class BaseConfig(Validated):
    """The pretrained model that a model stands on, and does not hold."""

    name: str  # a hub id or a folder
    revision: str
    digest: str
    width: int = Field(ge=1, le=2**15)
    layers: int = Field(ge=1, le=256)
    learned: int = Field(ge=2, le=65536)  # how many tokens, from the first, the editor can write


class ModelConfig(Validated):
    """A model's settings, with what was learned about its data."""

    recipe: str
    settings: Settings
    styles: tuple[str, ...] = Field(min_length=1, max_length=MAX_STYLES)
    paired: bool
    lower_cased: bool = False
    tokenised: bool = False  # with spaces before its punctuation
    base: BaseConfig | None = None
    vocabulary: int = Field(ge=1, le=2**19)
    max_tokens: int = Field(ge=1, le=MAX_TOKENS)
    buckets: int = Field(ge=1, le=2**20)
    run: Run = Run()
    sentences: tuple[int, ...] = ()
    held_out: dict[str, float] = {}
    warnings: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _base_fits(self) -> Self:
        if self.base and self.settings.network != "slots":
            raise ValueError("a base needs network=slots")
        return self


class MappingSettings(Validated):
    """docs/mappings.md explains each field."""

    kind: Literal["offsetnet", "resnet", "mlp", "mean-offset"] = "offsetnet"
    slotwise: bool = False
    width: Size = 512
    loss: Literal["vectors", "tokens"] = "vectors"
    distance: Literal["cosine", "l2"] = "cosine"
    style_weight: Share = 0.5
    adversarial: Weight = 0.008
    classifier_noise: Weight = 0.5
    learning_rate: float = Field(default=3e-4, gt=0)
    fgim_threshold: Share = 0.02

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.slotwise and (self.kind == "mean-offset" or self.loss == "tokens"):
            raise ValueError("a slotwise mapping is neither a mean offset nor trained on tokens")
        return self


class MappingConfig(Validated):
    settings: MappingSettings
    styles: tuple[str, ...] = Field(min_length=2, max_length=MAX_STYLES)
    paired: bool
    dim: int = Field(ge=1, le=2**20)
    slots: tuple[int, int] = (0, 0)
    codes: int = Field(default=0, ge=0, le=MAX_CODES)
    autoencoder: str  # its fingerprint
