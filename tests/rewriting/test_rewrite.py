from concurrent.futures import ThreadPoolExecutor
from itertools import product
from random import Random

import numpy as np
import pytest
from toy import ADJECTIVES, SMALL_SLOTS, reviews, styles_in

import penblend
from penblend import PenblendError
from penblend.corpus.reading import read_corpus
from penblend.text.differences import differences
from penblend.text.faults import Kind
from penblend.text.metrics.words import words
from penblend.tiny.rewriting import proposer
from penblend.tiny.rewriting.candidates import Search
from penblend.tiny.rewriting.ranking import Ranking
from penblend.tiny.rewriting.screening import without_invented_words
from penblend.training.tokens.seen import Seen


def without_adjectives(text):
    return [word for word in text.split() if not styles_in(word)]


@pytest.mark.parametrize(
    "options", [{}, {"plain": True}, {"guidance": 0.5}, {"from_style": "negative"}], ids=str
)
def test_the_style_changes_and_the_rest_stays(model, unseen_negatives, options):
    results = model.rewrite(unseen_negatives, to="positive", **options)
    right = [
        result.status == "rewritten"
        and styles_in(result.text) == {"positive"}
        and without_adjectives(result.text) == without_adjectives(result.source)
        for result in results
    ]
    assert [result.source for result in results] == unseen_negatives
    assert np.mean(right) >= 0.9


def test_strength_is_a_dial_from_the_input(model, unseen_negatives):
    def changed(strength):
        results = model.rewrite(unseen_negatives, "positive", strength=strength, plain=True)
        return sum(result.text != result.source for result in results)

    assert 0 == changed(0) <= changed(0.02) < changed(1)


def test_text_in_the_style_already_is_left_alone(model, unseen_negatives):
    results = model.rewrite(unseen_negatives, "negative")
    assert {(r.status, r.reason) for r in results} == {("unchanged", Kind.ALREADY_THERE.value)}


def test_lines_without_words_have_a_status(model):
    results = model.rewrite(["", "  ", "?!", "😀"], "positive")
    assert all(r.text == r.source and r.status == "unchanged" and r.reason for r in results)


@pytest.mark.parametrize("strength", [1, 4])
def test_numbers_links_addresses_and_kept_terms_survive(model, strength):
    terms = [
        "QX-417",
        "3 May",
        "$18.50",
        "https://a.example/awful?x=1",
        "poor@b.example",
        "Nasty Nick",
        "12 Poor Street",
    ]
    sources = [f"The soup was awful {term} today." for term in terms]
    results = model.rewrite(sources, "positive", keep=["nasty nick"], strength=strength)
    assert all(term in result.text for term, result in zip(terms, results, strict=True))
    assert sum(result.status == "rewritten" for result in results) >= 4


def test_what_the_model_has_never_seen_is_kept(model):
    foreign, mixed = model.rewrite(
        ["汤很冷，服务很差。", "The soup was awful 😀 at Zürich today."], "positive"
    )
    assert (foreign.status, foreign.reason) == (
        "unchanged",
        "the model has not seen most of its words",
    )
    assert styles_in(mixed.text) == {"positive"}
    assert {"😀", "Zürich"} <= set(mixed.text.split())


def test_only_the_edit_that_invents_a_word_is_undone():
    seen = Seen.of(read_corpus(["The soup was lovely."]))
    mended = without_invented_words(
        "Zed besought it, and it was poor.", "Zed begreed it, and it was lovely.", seen
    )
    assert mended == "Zed besought it, and it was lovely."
    assert without_invented_words("It wasn't poor.", "It soup't poor.", seen) == "It wasn't poor."


def test_a_paragraph_is_split_and_joined_with_its_spacing(model):
    source = (
        "  The soup was awful today.   Our room seemed poor today!\n\nThe view was nasty today. "
    )
    text = model.rewrite(source, "positive")[0].text
    assert styles_in(text) == {"positive"}
    for word in ADJECTIVES["positive"] + ADJECTIVES["negative"]:
        source, text = source.replace(word, "_"), text.replace(word, "_")
    assert text == source


def test_a_sentence_over_the_models_length_is_never_cut(model):
    source = ", ".join(text.rstrip(".!") for text, _ in reviews(40))
    assert model.reconstruct(source) == [source]
    text = model.rewrite(source, "positive", from_style="negative")[0].text
    assert len(text.split()) > 0.9 * len(source.split())
    assert all(text.split()[half] != source.split()[half] for half in (slice(40), slice(-40, None)))
    with pytest.raises(PenblendError, match=r"Text 1 has \d+ tokens"):
        model.encode(source)


def test_unseen_scripts_and_markers_pass_through_the_vector(model):
    texts = ["😀 ok", "汤很好", "مرحبا", "a </s> b", "[PAD]", ""]
    assert model.reconstruct(texts) == texts


def test_batch_neighbours_and_threads_change_nothing(model, unseen_negatives):
    together = model.rewrite(unseen_negatives, "positive")
    with ThreadPoolExecutor(4) as threads:
        alone = threads.map(lambda text: model.rewrite(text, "positive")[0], unseen_negatives)
        samples = list(threads.map(lambda _: model.generate(5, seed=3), range(4)))
    assert list(alone) == together and all(result.status == "rewritten" for result in together)
    assert samples == [model.generate(5, seed=3)] * 4


def test_the_model_is_a_codec(model, unseen_negatives):
    vectors = model.encode(unseen_negatives)
    assert isinstance(model, penblend.Codec)
    assert vectors.shape == (len(unseen_negatives), model.dim)
    assert model.decode(vectors) == unseen_negatives


def test_a_walk_joins_two_sentences_by_steps(model):
    first, last = "The soup was awful today.", "Our garden seemed superb last night!"
    walk = model.interpolate(first, last, steps=6)
    assert (walk[0], walk[-1]) == (first, last)
    assert len(set(walk)) > 3


def test_a_walk_keeps_its_ends_and_cuts_no_word_or_character(model):
    ends = "It is raining", "She waitressed 😀 in Zürich, naïvely."
    walk = model.interpolate(*ends, steps=20)
    known = {word for text in [*ends, *dict(reviews())] for word in words(text)}
    assert (walk[0], walk[-1]) == ends and {w for text in walk for w in words(text)} <= known
    assert model.interpolate(*ends, steps=2) == list(ends)
    with pytest.raises(PenblendError, match="blank"):
        model.interpolate(" ", "The soup.")


def test_strings_and_empty_lists(model):
    assert len(model.rewrite("The soup.", "positive")) == len(model.encode("The soup.")) == 1
    assert model.rewrite([], "positive") == model.decode([]) == model.reconstruct([]) == []
    assert model.encode([]).shape == (0, model.dim)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.rewrite("a", "happy"), "styles are: negative, positive"),
        (lambda m: m.rewrite("a"), "Say which style"),
        (lambda m: m.rewrite([None], "positive"), "Text 1 is NoneType"),
        (lambda m: m.rewrite("a", "positive", strength=float("nan")), "strength"),
        (lambda m: m.rewrite("a", "positive", plain=True, candidates=4), "plain"),
        (lambda m: m.rewrite("a" * 10**7, "positive"), "limit of 1,000,000"),
        (lambda m: m.decode(np.zeros((2, 3))), r"not \(2, 3\)"),
        (lambda m: m.decode(np.zeros(m.dim)), "shape"),
        (lambda m: m.decode(np.full((1, m.dim), np.nan)), "NaN"),
        (lambda m: m.decode("text"), "Expected rows"),
    ],
)
def test_bad_arguments(model, call, cause):
    with pytest.raises(PenblendError, match=cause):
        call(model)


def test_pairs_keep_a_word_whose_replacement_is_a_guess():
    random, texts = Random(0), [text for text, _ in reviews(440) if " was " in text]
    # Mostly replaced, but never more often by one word than it is kept.
    choices = ["was"] * 3 + ["is", "got", "felt", "looked", "went", "grew", "came"]
    pairs = [
        (text, f"{text.replace('was', random.choice(choices))[:-1]}!") for text in texts[20:] * 4
    ]
    model = penblend.train(pairs, steps=100, recipe="tiny", settings=SMALL_SLOTS)
    assert [result.text for result in model.rewrite(texts[:20])] == [
        f"{text[:-1]}!" for text in texts[:20]
    ]


def test_pairs_teach_their_own_edits():
    def modern(text):
        return text.replace("The", "That").replace("was", "has been").replace(" seemed", "")

    texts = [text for text, _ in reviews(440)]
    model = penblend.train(
        [(text, modern(text)) for text in texts[:400]],
        steps=250,
        recipe="tiny",
        settings=SMALL_SLOTS,
    )
    assert model.styles == ["source", "target"]
    assert [result.text for result in model.rewrite(texts[400:])] == list(map(modern, texts[400:]))


@pytest.mark.parametrize(
    ("frame", "starts", "things", "bad", "good"),
    [
        (
            "{}{}很{}。",
            "今天 昨天 晚上 这里 那边 中午",
            "汤 面 茶 菜 鱼 饭 酒",
            "差 糟 脏",
            "好 棒 香",
        ),
        (
            "{} le {} était {}.",
            "Hélas Là Déjà Hier Ça Voilà",
            "café thé pâté dîner rôti maïs goûter",
            "raté gâté fâcheux",
            "génial réussi élégant",
        ),
    ],
    ids=["no spaces", "accents"],
)
def test_other_languages(frame, starts, things, bad, good):
    rows = [
        (frame.format(*words), style)
        for style, own in (("bad", bad), ("good", good))
        for words in product(starts.split(), things.split(), own.split())
    ]
    sources = [text for text, style in rows[::10] if style == "bad"]
    rows = [row for row in rows if row[0] not in sources]
    model = penblend.train(
        *zip(*rows, strict=True),
        steps=250,
        recipe="tiny",
        settings=SMALL_SLOTS | {"vocabulary": 330},
    )
    assert model.reconstruct(sources) == sources
    wanted = {text for text, style in rows if style == "good"}
    results = model.rewrite(sources, "good")
    assert np.mean([r.text in wanted and r.text[:3] == r.source[:3] for r in results]) >= 0.8


def test_controls_choose_among_the_edits_that_pairs_show(model, cli, tmp_path):
    texts = [text for text, _ in reviews(900) if text.startswith("We thought the")]
    edits = {
        "length=0.75": lambda text: text.removeprefix("We thought "),
        "new=0.2": lambda text: text.replace("We thought", "Our view"),
    }
    pairs = [(text, edit(text)) for text in texts[10:] for edit in [*edits.values(), str]]
    penblend.train(pairs, steps=250, recipe="tiny", settings=SMALL_SLOTS, output=tmp_path / "m")
    for control, edit in edits.items():
        outcome = cli("rewrite", tmp_path / "m", "--control", control, *texts[:10])
        assert outcome.lines == list(map(edit, texts[:10]))
    for control, cause in ("size=1", "no control 'size'"), ("new=2", "0 to 1"), ("new=x", "NUMBER"):
        assert cause in cli("rewrite", tmp_path / "m", "--control", control, "a").err
    with pytest.raises(PenblendError, match="learned from pairs"):
        model.rewrite("a", "positive", controls={"length": 0.8})


def test_controls_are_not_met_by_writing_a_new_clause(model):
    source = "We thought the soup was awful today."
    clause, words = (source.replace("today", new) for new in ("at table 12 for us", "last night"))
    search = Search(strength=1, candidates=2, guidance=0, controls={"length": 3, "new": 1})
    ranking = Ranking(model._engine.parts, [source], [0], 0, search, 1)
    assert list(*ranking.shortlists([[clause, words]])) == [words, clause]


def test_diff_marks_the_edits(cli, model_folder, model):
    source = "The soup was awful today."
    new = model.rewrite(source, "positive")[0].text.split()[3]
    outcome = cli("rewrite", model_folder, "--to=positive", "--diff", source)
    assert outcome.lines == [f"The soup was [-awful-]{{+{new}+}} today."]


def test_differences_spell_both_texts():
    random = Random(0)
    for _ in range(300):
        old, new = ("".join(random.choices("ab  ,\n汤é", k=random.randrange(12))) for _ in "12")
        found = differences(old, new)
        assert "".join(text for kind, text in found if kind != "added") == old
        assert "".join(text for kind, text in found if kind != "removed") == new


def test_a_source_that_is_refused_is_not_decoded(model, monkeypatch):
    decoded, propose = [], proposer.propose

    def counted(parts, start, *rest):
        decoded.append(len(start.vectors))
        return propose(parts, start, *rest)

    monkeypatch.setattr(proposer, "propose", counted)
    results = model.rewrite(["qz" * 400, "The soup was awful today."], "positive")
    assert [result.status for result in results] == ["unchanged", "rewritten"] and decoded == [1]
