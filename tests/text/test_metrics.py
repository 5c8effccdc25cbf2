import math

import numpy as np
import pytest
import sacrebleu

from penblend.text.metrics.bleu import bleu, bleu_counts
from penblend.text.metrics.diversity import NgramPool, entropy, jsd
from penblend.text.metrics.intervals import bootstrap_mean, half_sample
from penblend.text.metrics.loops import loops
from penblend.text.metrics.sari import corpus_sari, sari_counts, sentence_sari
from penblend.text.metrics.word_models import START, KneserNey
from penblend.text.metrics.words import words

# Ghabussi 2021, Table 4.2: the judge's votes for each style, the style asked for, and the JSD
TABLE_4_2 = [
    ([70.27, 3.87, 19.98, 5.88], 0, 0.116),
    ([0.31, 96.58, 3.03, 0.08], 1, 0.012),
    ([1.76, 9.94, 87.68, 0.63], 2, 0.045),
    ([5.25, 3.28, 2.46, 89.00], 3, 0.040),
]


@pytest.mark.parametrize(("votes", "style", "published"), TABLE_4_2)
def test_jsd_gives_the_thesiss_values(votes, style, published):
    assert jsd(votes, np.eye(4)[style]) == pytest.approx(published, abs=0.001)


def test_jsd_and_entropy_are_in_nats():
    assert jsd([1, 0], [0, 5]) == pytest.approx(math.log(2))
    assert jsd([3, 3], [0.5, 0.5]) == 0
    assert entropy([2, 2, 2, 0]) == pytest.approx(math.log(3))


@pytest.mark.parametrize(
    "context", [(START, START), ("the", "cat"), ("new", "cat"), ("new", "new")]
)
def test_kneser_ney_sums_to_one(context):
    model = KneserNey(
        map(str.split, ["the cat sat", "the cat ran far", "a cat sat", "the cat sat"])
    )
    total = sum(model.probability(word, context) for word in [*model.vocabulary, "unseen"])
    assert total == pytest.approx(1)


def test_kneser_ney_by_hand():
    # Twice the same sentence: only the trigram counts double.
    model = KneserNey([["a"], ["a"]])
    unigram = (0.25 + 0.75 * 2 / 3) / 2
    bigram = 0.25 + 0.75 * unigram
    assert model.probability("a", (START, START)) == pytest.approx((1.25 + 0.75 * bigram) / 2)


def test_distinct_counts_types_over_tokens_within_sentences():
    sentences, both = [["a", "b", "a"], ["a", "b"]], np.ones(2, dtype=bool)
    assert NgramPool(sentences, 1).distinct(both) == 2 / 5
    assert NgramPool(sentences, 2).distinct(both) == 2 / 3
    assert NgramPool(sentences, 5).distinct(both) == 0


def test_summed_counts_give_sacrebleus_corpus_score():
    outputs = ["the cat sat on the mat today", "a dog ran far away"]
    references = [
        ["the cat sat on a mat", "a dog ran far off"],
        ["a cat sat on the mat", "dogs ran"],
    ]
    counts = [
        bleu_counts(output.split(), [text.split() for text in own])
        for output, *own in zip(outputs, *references, strict=True)
    ]
    expected = sacrebleu.corpus_bleu(outputs, references, tokenize="none").score
    assert bleu(np.sum(counts, axis=0)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("output", "published"),
    [
        ("About 95 you now get in .", 26.83),
        ("About 95 species are now agreed .", 58.90),
        ("About 95 species are currently agreed .", 50.72),
    ],
)
def test_sentence_sari_on_the_worked_example_of_xu_et_al(output, published):
    references = [
        "About 95 species are currently known .",
        "About 95 species are now accepted .",
        "95 species are now accepted .",
    ]
    source = words("About 95 species are currently accepted .")
    score = sentence_sari(source, words(output), list(map(words, references)))
    assert score == pytest.approx(published, abs=0.01)


def test_corpus_sari_by_hand():
    source, reference = list("abcdef"), list("abcdxy")
    assert corpus_sari(np.array(sari_counts(source, reference, [reference]))) == 100
    keep_f1 = [2 * (5 - n) / (7 - n + 5 - n) for n in range(1, 5)]
    copying = corpus_sari(np.array(sari_counts(source, source, [reference])))
    assert copying == pytest.approx(100 * sum(keep_f1) / 12)


def test_words_ignore_case_and_spacing():
    assert words("I didn’t like Bo's “soup”.") == words("i did n't like bo 's `` soup '' .")
    assert words("汤很好 ok") == ["汤", "很", "好", "ok"]


def test_both_intervals_match_the_normal_one_for_a_mean():
    random = np.random.default_rng(0)
    values = random.normal(size=400)
    halves = half_sample(400, lambda chosen: values[chosen].mean(), random)
    for resampled in bootstrap_mean(values, random), halves:
        value, low, high = resampled.rounded().values()
        assert low < value < high
        assert high - low == pytest.approx(2 * 1.96 / 20, rel=0.2)


def test_sentence_sari_counts_repeated_ngrams_as_xu_et_al_do():
    output = words("the cat and dog left")
    assert sentence_sari(words("the cat and the dog left"), output, [output]) == 75


def test_a_run_of_marks_is_no_loop_until_it_is_long():
    assert not any(map(loops, ["Well... fine.", "Go!!!", "go ! ! !", "So... no... yes..."]))
    assert all(map(loops, ["Go!!!!!!!!!!!!", "no no no", "so... so... so..."]))
