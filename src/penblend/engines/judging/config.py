"""What decides among candidates, as a model saves it."""

from penblend.config import RankerWeights, Validated
from penblend.engines.sentence_encoder import USUAL_ENCODER


class JudgingSettings(Validated):
    encoder: str = USUAL_ENCODER
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"


# benchmarks/ranker.py fits both: for a judge that has its models, and for one that has none.
BY_READERS = RankerWeights(
    constant=-2.04,
    likelihood=0.1,
    kept=0.66,
    added=0.39,
    stretch=0.14,
    style=0.42,
    gain=0.88,
    likeness=0.47,
    entailed=1.23,
    contradicted=0.03,
    unwanted=-1.34,
)
BY_WORDS = RankerWeights(constant=-0.36, likelihood=0.27, kept=0.39, added=0.12, stretch=-0.64)
