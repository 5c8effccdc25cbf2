"""Fitting the judge."""

from penblend.data.corpus import Corpus
from penblend.data.holdout import hold_out
from penblend.data.tokenizer import Tokenizer
from penblend.models.judge import Judge, judged_form
from penblend.nn.cnn import SentenceCNN
from penblend.training.classifier import Course, fit_classifier
from penblend.training.examples import Examples
from penblend.training.loop import denormals_flushed, seeded

_VOCABULARY = 12_000
_COURSE = Course(learning_rate=6e-3, batch_tokens=2048, steps=range(100, 1200))


def fit_judge(corpus: Corpus, seed: int) -> tuple[Judge, Corpus]:
    """The judge, and the sentences that were held out from it."""
    train, held_out = hold_out(corpus)
    train = Corpus({style: list(map(judged_form, own)) for style, own in train.texts.items()})
    tokenizer = Tokenizer.fit(train.sample(), _VOCABULARY)
    with seeded(seed), denormals_flushed():
        network = SentenceCNN(tokenizer.size, len(corpus.styles))
        fit_classifier(network, Examples(train, tokenizer), _COURSE, seed)
    return Judge(tokenizer, network, corpus.styles), held_out
