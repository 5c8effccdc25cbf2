"""What a rewrite must leave alone, whichever engine writes it."""

import pytest
from toy import SMALL_SLOTS, complaints, styles_in

import penblend
from penblend.corpus.corpus import Corpus
from penblend.rewriting.splitting import split
from penblend.text.names import changed_terms, term_code
from penblend.text.protected import Protected
from penblend.text.runs import BREAK, Run, shared_out
from penblend.tiny.rewriting.screening import without_invented_words
from penblend.training.tokens.seen import Seen


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Thanks to Mary, we had a great night.", ["Mary"]),
        ("Cold Stone was terrible. Go to Dr. Ng, or eBay.", ["Cold Stone", "Dr", "Ng", "eBay"]),
        ("The food was AWFUL, and I'm done. Never again.", []),
        ("Loved Cold Stone today. Avoid Bo Diner!", ["Cold Stone", "Bo Diner"]),
        ("The Worst Soup In All Town", []),
        ("Order QX-417 ships on 3 May for $18.50.", ["QX-417", "3 May", "$18.50"]),
        ("I give it 1 star, at twenty-five dollars.", ["1 star", "twenty-five dollars"]),
        ("Dear $name, ${item} is not %s good.", ["$name", "${item}", "%s"]),
        ("Hi {{customer}}, your {order} is <b>bad", ["{{customer}}", "{order}", "<b>"]),
        ("fly to {paris|city} or [rome](city)", ["{paris|city}", "[rome](city)"]),
        ("See yelp.com/biz/bad-diner, or bad.org.", ["yelp.com/biz/bad-diner", "bad.org"]),
        ("It is $5 or $6 if $a = b$.", ["$5", "$6", "$a = b$"]),
    ],
)
def test_what_is_protected(text, terms):
    spans = set(Protected().spans(text))
    outer = [s for s in spans if not any(o != s and o[0] <= s[0] and s[1] <= o[1] for o in spans)]
    assert [text[start:end] for start, end in sorted(outer)] == terms


@pytest.mark.parametrize(
    ("source", "rewritten", "lost"),
    [
        ("Frank was rude.", "He was kind.", ["Frank"]),
        ("Service was slow.", "We liked the service.", []),
        ("It costs $18.50.", "It costs $18.50 off.", ["$18.50"]),
        ("I give it 1 star.", "I give it 1 zero star.", ["1 star"]),
        ("Ask Ann, for Ann knows.", "Ask Ann, who knows.", []),
        ("Ask Ann.", "Ask Anna.", ["Ann"]),
    ],
)
def test_what_is_lost(source, rewritten, lost):
    assert Protected().lost(source, rewritten) == lost


def test_pairs_decide_which_names_change():
    pairs = [("The LORD met Moses.", "Yahweh met Moses.")] * 3 + [("Ask Moses.", "Ask him.")] * 2
    assert changed_terms(pairs) == (term_code("LORD"),)


def test_a_name_changes_by_the_pairs_or_by_the_flag():
    texts = [text for text in complaints(840) if "Sunday" in text]
    pairs = [(text, text.replace("Sunday", "Monday")) for text in texts]
    paired = penblend.train(pairs[1:], steps=80, recipe="tiny", settings=SMALL_SLOTS)
    assert paired.rewrite(texts[0])[0].text == pairs[0][1]
    paired._engine.record(changed_terms=())
    assert "Sunday" in paired.rewrite(texts[0])[0].text
    assert paired.rewrite(texts[0], change_names=True)[0].text == pairs[0][1]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("It was bad.\n\nSincerely,\nMary Jones", ["It was bad.", "Sincerely,"]),
        ("We sat. He was rude\nIt was\r\n  cold", ["We sat.", "He was rude", "It was\r\n  cold"]),
        ("Problems:\n1. Cold soup\n2) Rude waiter\n- ", ["Problems:", "Cold soup", "Rude waiter"]),
        ("Run `a. Bad` now. See Go! Team, ok.", ["Run `a. Bad` now.", "See Go! Team, ok."]),
    ],
)
def test_lines_lists_and_kept_terms_decide_the_cuts(text, pieces):
    spans = split(text, lambda piece: True, 0, Protected(["Go! Team"]).exact_spans(text))
    assert [text[start:end] for start, end in spans] == pieces


def test_line_breaks_list_numbers_and_a_signature_stay(model):
    source = "1. The soup was\r\nawful today.\n2. The room was nasty for us.\n\nMary Jones"
    text = model.rewrite(source, "positive", strength=1.5)[0].text
    assert styles_in(text) == {"positive"}
    for old, new in zip(source.split(" "), text.split(" "), strict=True):
        assert old == new or old.split("\n")[:-1] == new.split("\n")[:-1] and styles_in(old)


@pytest.mark.parametrize(
    ("runs", "rewritten", "texts"),
    [
        (["The ", "awful", " soup."], "The very good soup.", ["The very ", "good", " soup."]),
        (["It was ", "bad"], "Was fine", ["Was ", "fine"]),
        (["So", "up is bad"], "Soup is good", ["So", "up is good"]),
        (["a b", BREAK, "c d"], "a d", ["a", " ", "d"]),
        (["Use ", Run("`x`", "atom"), " now"], "Try `x` here now", ["Try ", "`x`", " here now"]),
        (["Use ", Run("`x`", "atom")], "Use it", None),
    ],
)
def test_a_rewrite_is_shared_out_among_runs(runs, rewritten, texts):
    assert shared_out([Run(r) if isinstance(r, str) else r for r in runs], rewritten) == texts


def test_half_of_a_hyphenated_word_is_never_changed():
    seen = Seen.of(Corpus({"text": ["a great deal"]}))
    assert without_invented_words("a rip-off", "a great-off", seen) == "a rip-off"
    assert without_invented_words("a rip-off", "a great deal", seen) == "a great deal"
