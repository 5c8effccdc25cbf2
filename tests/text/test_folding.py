import re
from random import Random

import pytest
from toy import SMALL_SLOTS, reviews, styles_in

import penblend
from penblend.text.folding import Folding, is_uncapitalised
from penblend.text.protected import Protected

FOLDING = Folding(lower_cased=True, tokenised=True, protected=Protected(["Joe's Diner"], None))


@pytest.mark.parametrize(
    ("source", "folded", "rewritten", "unfolded"),
    [
        ("The soup was cold.", "the soup was cold .", "the soup was hot !", "The soup was hot!"),
        ("Bad soup, NYC.", "bad soup , nyc .", "fine soup , nyc .", "Fine soup, NYC."),
        ("I didn’t like it", "i did n't like it", "i did like it", "I did like it"),
        ("It was good.", "it was good .", "i say it was n't good .", "I say it wasn't good."),
        ("Sadly, it's shut.", "sadly , it 's shut .", "it 's open .", "It's open."),
        (
            "Joe's Diner, 12 Elm Street, is bad.",
            "Joe's Diner , 12 Elm Street , is bad .",
            "Joe's Diner , 12 Elm Street , is good .",
            "Joe's Diner, 12 Elm Street, is good.",
        ),
        ("Bad soup .", "bad soup .", "good soup !", "Good soup !"),
    ],
)
def test_edits_of_the_folded_text_are_put_back(source, folded, rewritten, unfolded):
    assert FOLDING.fold(source) == folded
    assert FOLDING.unfold(source, rewritten) == unfolded


def test_no_edit_gives_the_source_back():
    random, parts = (
        Random(0),
        ["A", "b", " ", "  ", ".", ",", "n't", "'s", "’", "7", "`", "汤", "İ"],
    )
    for _ in range(500):
        source = "".join(random.choices(parts, k=random.randrange(1, 9))).strip()
        assert FOLDING.unfold(source, FOLDING.fold(source)) == source


def test_a_model_of_tokenised_text_rewrites_everyday_text():
    rows = [(re.sub(r"[.!]", r" \g<0>", text.lower()), style) for text, style in reviews(600)]
    model = penblend.train(*zip(*rows, strict=True), steps=300, recipe="tiny", settings=SMALL_SLOTS)
    text = model.rewrite("Our Garden seemed AWFUL on Sunday!", "positive")[0].text
    assert re.fullmatch(r"Our Garden seemed \w+ on Sunday!", text) and styles_in(text) == {
        "positive"
    }


def test_a_corpus_with_no_first_capitals_gives_ordinary_ones_back():
    assert is_uncapitalised(["the board met Ann", "it was met", "he left", "Ann left"])
    folding, source = Folding(False, False, Protected(), True), "The board met Ann."
    assert folding.fold(source) == "the board met Ann."
    assert folding.unfold(source, "it was met by the board.") == "It was met by the board."
