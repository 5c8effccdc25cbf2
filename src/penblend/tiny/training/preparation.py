"""From a corpus to what training needs: a split, a vocabulary and the model's sizes."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.corpus.spool import Texts
from penblend.errors import PenblendError, PenblendWarning
from penblend.gmm_wae.initialisation import start_copying, start_remembering
from penblend.gmm_wae.network import RecurrentNetwork
from penblend.storage.config import Run
from penblend.text.folding import is_lower_cased, is_tokenised
from penblend.text.sentences import fitting_spans
from penblend.tiny.config import LatentConfig, Settings
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.parts import LatentParts
from penblend.tiny.training.examples import Examples
from penblend.training.tokens.seen import Seen
from penblend.training.tokens.tokenizer import Tokenizer

_FEWEST_SLOTS = 32
_SPARE_LENGTH = 1.25  # new text takes more tokens than the text that the vocabulary was fitted to


@dataclass
class Prepared:
    train: Examples
    validation: Examples


def prepare(corpus: Corpus, vocabulary: Tokenizer | None, settings: Settings) -> Prepared:
    """Split the corpus and tokenise it, fitting a vocabulary if none is given."""
    longest, one_way = settings.longest, settings.seq2seq != "no"
    if one_way and not corpus.paired:
        raise PenblendError("A seq2seq recipe needs pairs: columns named source and target.")
    train, validation = hold_out(corpus)
    vocabulary = vocabulary or Tokenizer.fit(train.sample(), settings.vocabulary)
    examples, overlong = _fitting_examples(train, vocabulary, longest, one_way)
    if overlong:
        outcome = "pairs were left out" if corpus.paired else "sentences were split"
        message = f"{overlong:,} {outcome}, for being over {longest} tokens long."
        warnings.warn(message, PenblendWarning, stacklevel=2)
    if not len(examples.styles):
        raise PenblendError(f"Every pair is over {longest} tokens. Give pairs of sentences.")
    held_out, _ = _fitting_examples(validation, vocabulary, longest, one_way)
    return Prepared(examples, held_out)


def _fitting_examples(
    corpus: Corpus, tokenizer: Tokenizer, longest: int, one_way: bool
) -> tuple[Examples, int]:
    examples = Examples(corpus, tokenizer, one_way)
    overlong = [examples.rows.lengths[rows] > longest for rows in examples.groups]
    if corpus.paired:
        overlong = [overlong[0] | overlong[1]] * 2
    if not (count := int(np.sum(overlong[0] if corpus.paired else np.concatenate(overlong)))):
        return examples, 0

    def pieces(text: str) -> list[str]:
        spans = fitting_spans(text, (0, len(text)), lambda t: tokenizer.count(t) <= longest)
        return [] if corpus.paired else [text[start:end] for start, end in spans]

    texts = {
        style: Texts.of(
            p
            for text, over in zip(sentences, flags, strict=True)
            for p in (pieces(text) if over else [text])
        )
        for (style, sentences), flags in zip(corpus.texts.items(), overlong, strict=True)
    }
    return Examples(Corpus(texts, corpus.paired), tokenizer, one_way), count


def untrained_parts(
    corpus: Corpus, data: Prepared, recipe: str, settings: Settings, run: Run
) -> LatentParts:
    lengths, sample = data.train.rows.lengths, corpus.sample()
    slots = 16 * math.ceil(_SPARE_LENGTH * np.quantile(lengths, 0.9995) / 16)
    config = LatentConfig(
        recipe=recipe,
        settings=settings,
        styles=tuple(corpus.styles),
        paired=corpus.paired,
        lower_cased=is_lower_cased(sample),
        tokenised=is_tokenised(sample),
        vocabulary=data.train.tokenizer.size,
        max_tokens=min(max(slots, _FEWEST_SLOTS), settings.longest),
        buckets=min(max(int(lengths.sum()) // 2, 1024), 2**17, 2**21 // len(corpus.styles)),
        run=run,
        sentences=tuple(map(len, data.train.groups)),
    )
    model = Autoencoder(config)
    frequencies = torch.from_numpy(data.train.rows.frequencies(config.vocabulary))
    for style in range(len(model.networks)):
        model.network(style).decoder.bias.data.copy_(frequencies.log())
    for part in model.networks.modules():
        if settings.memory and isinstance(part, nn.LSTM):
            start_remembering(part, settings.memory)
    for network in model.networks:
        if settings.copying and isinstance(network, RecurrentNetwork):
            start_copying(network, settings.latent)
    return LatentParts(config, data.train.tokenizer, model, Seen.of(corpus))
