"""What decides among candidates, as a model saves it."""

from penblend.config import Validated
from penblend.engines.sentence_encoder import USUAL_ENCODER


class JudgingSettings(Validated):
    encoder: str = USUAL_ENCODER
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"


class Weights(Validated):
    """Log-odds of being usable, for each measure. benchmarks/ranker.py fits the defaults."""

    constant: float = -3.84
    likelihood: float = 0.24
    style: float = 2.13
    gain: float = 0.78
    likeness: float = 0.98
    kept: float = 0.67
    added: float = 0.44
    stretch: float = -0.36
    entailed: float = 0.76
    contradicted: float = 1.32
