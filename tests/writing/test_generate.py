import pickle
import re
from collections import Counter
from random import Random

import pytest
from toy import SMALL_SLOTS, THEMES, reviews, styles_in, themed, themes_in

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.text.metrics.loops import loops
from penblend.writing.checks import flaw


@pytest.mark.parametrize(
    "decoding", [{}, {"raw": True}, {"top_p": 0.8}, {"beam": 3, "raw": True}], ids=str
)
@pytest.mark.parametrize("style", ["negative", "positive"])
def test_samples_have_the_style(model, style, decoding):
    samples = model.generate(30, style=style, seed=0, **decoding)
    assert len(samples) == 30
    assert sum(styles_in(text) == {style} for text in samples) >= 27


def test_the_draw_from_the_prior_decides_a_greedy_sentence(model):
    assert len(set(model.generate(40, style="positive", seed=0, temperature=0, raw=True))) >= 4


def test_a_seed_repeats_and_another_does_not(model):
    assert model.generate(5, seed=1) == model.generate(5, seed=1) != model.generate(5, seed=2)


def test_a_mix_has_exact_shares_shuffled(model):
    samples = model.generate(20, mix={"positive": 0.7, "negative": 0.3}, seed=0)
    labels = [sample.style for sample in samples]
    assert Counter(labels) == {"positive": 14, "negative": 6}
    assert labels != sorted(labels)
    assert sum(styles_in(sample) == {sample.style} for sample in samples) >= 18
    assert [sample.style for sample in pickle.loads(pickle.dumps(samples))] == labels


@pytest.mark.parametrize("independent", [False, True])
def test_a_blend_follows_its_weights(model, independent):
    def positives(weight):
        blend = {"positive": weight, "negative": 1 - weight}
        samples = model.generate(200, blend=blend, independent=independent, raw=True, seed=0)
        return sum(styles_in(text) == {"positive"} for text in samples)

    assert positives(0.1) + 20 < positives(0.5) < positives(0.9) - 20


def test_a_blend_of_three_styles_mixes_them_within_sentences():
    """As in real text, a style has a few of the others' words, which steering can bring out."""
    (texts, styles), random, every = themed(600), Random(1), sum(THEMES.values(), [])

    def strayed(word):
        return random.choice(every) if word in every and random.random() < 0.06 else word

    texts = [" ".join(map(strayed, text.split())) for text in texts]
    model = penblend.train(texts, styles, steps=100, recipe="tiny", settings=SMALL_SLOTS)

    def mixed_within(**options):
        return sum(len(themes_in(text)) > 1 for text in model.generate(60, seed=0, **options))

    even = dict.fromkeys(THEMES, 1)
    assert mixed_within(blend=even) > 55
    assert mixed_within(blend=even, raw=True) < 25 and mixed_within(mix=even) < 25


def test_filters_drop_training_lines_and_repeats(model):
    training = {text for text, _ in reviews(600)}
    assert training & set(model.generate(100, seed=0, raw=True))
    samples = model.generate(100, seed=0)
    assert len(set(samples)) == 100
    assert not training & set(samples)


def test_invented_words_are_filtered(model):
    known = {word for text, _ in reviews(600) for word in re.findall("[a-z]+", text.lower())}

    def invented(**options):
        samples = model.generate(60, seed=0, temperature=1.6, **options)
        return set(re.findall("[a-z]+", " ".join(samples).lower())) - known

    assert invented(raw=True)
    assert not invented()


def test_running_out_is_reported(model):
    with pytest.warns(PenblendWarning, match=r"Only \d+ of 400 sentences.*repeated"):
        samples = model.generate(400, style="positive", temperature=0, seed=0)
    assert len(set(samples)) == len(samples) < 400


@pytest.mark.parametrize(
    ("text", "looping"),
    [
        ("it was very very good", False),
        ("it was very very very good", True),
        ("the end of the end of the road", True),
        ("a man-man-man-man-man", True),
        ("好好好好", True),
        ("1000000", False),
    ],
)
def test_loops(text, looping):
    assert loops(text) == looping


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"style": "happy"}, "styles are: negative, positive"),
        ({"blend": {"positive": -1}}, "0 or more"),
        ({"blend": {"positive": float("nan")}}, "0 or more"),
        ({"mix": {"positive": 0, "negative": 0}}, "All the weights are 0"),
        ({"blend": "positive"}, "as a dict"),
        ({"style": "positive", "mix": {"negative": 1}}, "only one of"),
        ({"n": 10**9}, "0 to 1,000,000"),
        ({"temperature": -1}, "temperature"),
        ({"beam": 2, "temperature": 1}, "does not sample"),
    ],
)
def test_bad_options(model, options, cause):
    with pytest.raises(PenblendError, match=cause):
        model.generate(**options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (".", "wordless"),
        ("We went to the", "cut off"),
        ("I spoke to Mr.", "cut off"),
        ('He said, "Go home.', "unbalanced"),
        ("Go home,” he said.", "unbalanced"),
        ("It was late,' she said.", "unbalanced"),
        ("It was (I think late.", "unbalanced"),
        (", you'll be safe.", "stray mark"),
        (": The president will not stand in the way.", "stray mark"),
        ("'s a fine day.", "stray mark"),
        ("... and so it ended.", None),
        ("'Tis the boys' turn, isn't it?", None),
        ("He said, 'Go home,' and “left”.", None),
    ],
)
def test_a_sample_that_is_no_whole_sentence_has_a_flaw(text, cause):
    assert cause in flaw(text) if cause else flaw(text) is None
