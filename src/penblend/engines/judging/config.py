"""What decides among candidates, as a model saves it."""

from penblend.config import Validated
from penblend.engines.sentence_encoder import USUAL_ENCODER


class JudgingSettings(Validated):
    encoder: str = USUAL_ENCODER
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"


class Weights(Validated):
    """Log-odds of being usable, for each measure. benchmarks/ranker.py fits the defaults."""

    constant: float = 0
    likelihood: float = 0.3
    style: float = 2
    gain: float = 1
    likeness: float = 2
    kept: float = 2
    added: float = -1
    stretch: float = -1
    entailed: float = 1
    contradicted: float = 1
