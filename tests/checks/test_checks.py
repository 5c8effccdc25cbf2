"""The checks and the ranker, on candidates that a scripted backend proposes."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers as hf
from scripted_chat import in_turn, scripted, use_word_models
from toy import POLITE, complaints, praised, styles_in

import penblend
from penblend.checks.checks import fault, misses_length
from penblend.checks.entailment import EntailmentModel
from penblend.checks.meaning import (
    changes,
    changes_of_pairs,
    changes_of_styles,
    usual_changes,
)
from penblend.checks.models import RankerModels
from penblend.inference.downloads import ENTAILMENT_MODEL, pinned
from penblend.pretrained.keep_rates import KeepRates
from penblend.text.faults import Fault, Kind
from penblend.text.languages import language_of, main_language
from penblend.text.protected import Protected


@pytest.fixture(scope="module")
def polite():
    return penblend.train([], describe={"polite": "polite business English"})


@pytest.mark.parametrize(
    ("source", "rewritten", "expected"),
    [
        ("We can't change it.", "We'd be happy to change it.", ["negation"]),
        ("I do n't know", "I know not.", []),
        ("sry cant make it", "Sorry, I cannot make it.", []),
        ("There were six cities.", "There were five cities.", ["number"]),
        ("He had 6 sons.", "He had six sons.", []),
        ("I'm late.", "I am running late.", []),
        ("It cost £3m.", "It cost £3 million.", []),
        ("It cost £3m.", "It cost £3.", ["number"]),
        ("The canteen was shut.", "The cafeteria was shut.", []),
        ("It was late.", "It was 3 hours late.", ["number"]),
        ("I missed the bus.", "I missed the bus of Israel.", ["name"]),
        ("i met anna", "I have met Anna.", []),
        ("priya is out til mon", "Priya is away until Monday.", []),
        ("priya is out til then", "Priya is away until Monday.", ["name"]),
        ("ask hr", "Please ask Human Resources.", []),
        ("it is late , sir", "It is late; sir!", ["punctuation"]),
        ("nah we're not doing the discount", "We will not offer the discount.", []),
        ("I did not go, and did not call.", "I did not go, and I called.", ["negation"]),
        ("we're 2k over for the 3rd time", "We are 2,000 over on a third occasion.", []),
        ("come b4 friday", "Please come before Friday.", []),
        ("My sister never answers.", "Her sister never answers.", ["person"]),
        ("Check the tracking link.", "You can check the tracking here: [link]", ["markup"]),
        ("He hath <i>spoken</i> to me.", "He has <i>spoken</i> to me</i>.", ["markup"]),
        ("La comida no estaba buena.", "The food was not good at all.", ["language"]),
        ("Das Essen war gestern nicht gut.", "Die Mahlzeit war gestern nicht gut.", []),
    ],
)
def test_changes_of_meaning_that_show_in_the_words(source, rewritten, expected):
    assert changes(source, rewritten) == expected


@pytest.mark.parametrize(
    ("source", "rewritten", "lost"),
    [
        ("send the q3 numbers", "Please send the Q3 numbers.", ""),
        ("send the q3 numbers", "Please send the 3 numbers.", "q3"),
        ("down 9pm-1am", "It is down from 9:00 p.m. to 1 AM.", ""),
        ("down 9pm-1am", "It is down from 9 AM to 1 PM.", "9pm-1am"),
        ("wait 25 mins", "Please wait twenty-five minutes.", ""),
        ("wait 25 mins", "Please wait 25 hours.", "25 mins"),
        ("due on 3 May", "It is due on May 3rd.", ""),
        ("due on 3 May", "It is due on 3 June.", "May"),
        ("it was $18.50", "It cost 18.50.", "$18.50"),
        ("it was -5 then", "It was 5 at that time.", "-5"),
        ("2 cats, 2 dogs", "There are 2 cats and some dogs.", "2"),
        ("The :sob: food was awful.", "The food was fine.", ":sob:"),
        (
            "Hast du das Essen für Montag bestellt?",
            "Haben Sie die Speisen für Montag bestellt?",
            "",
        ),
        ("it is 2k, for the 3rd time", "It is 2,000, on a third occasion.", ""),
        ("come b4 friday, m8", "Please come before Friday.", ""),
        ("go to gate B4", "Please go to the gate.", "B4"),
        ("it is 2k", "It is 2 million.", "2k"),
        ("use QX-417", "Please use QX-471.", "QX-417"),
        ("use QX-417", "Please use QX 417.", "QX-417"),
        ("call 555-0199", "Please call 555 to 0199.", "555-0199"),
    ],
)
def test_a_number_may_be_respelled_and_never_changed(source, rewritten, lost):
    assert fault(source, rewritten, Protected()) == (Fault(Kind.LOST_TERM, lost) if lost else None)


def test_a_curt_text_may_grow_but_not_without_end():
    reply = "We have sent your refund, and it should reach you very soon now."
    assert fault("Refund sent.", reply, Protected()) is None
    assert fault("Refund sent.", f"{reply} {reply[::-1]}", Protected()) == Fault(Kind.GARBLED)
    assert fault("Refund sent.", f"{reply} {reply[::-1]}", Protected(), adds=True) is None


def test_a_change_that_the_pairs_often_make_is_the_styles_own():
    assert usual_changes([["negation"], ["negation", "name"], [], [], [], []]) == {"negation"}


def test_a_change_is_the_styles_own_if_it_is_usual_where_it_is_at_stake():
    rest = [("It is late.", "It is so late.")] * 90
    rounded = [("He had 6 sons.", "He had many sons.")] * 10
    kept = [("It is not here.", "It isn't here.")] * 10
    assert changes_of_pairs(*zip(*rest, *rounded, *kept, strict=True)) == {"number"}
    assert changes_of_styles([["Not good.", "Bad."], ["Good.", "Fine."]]) == {"negation"}
    assert changes_of_styles([["Not good.", "Bad."], ["Not bad.", "Fine."]]) == set()


def test_pairs_that_add_one_name_allow_no_other():
    source = "They praised the LORD."
    pairs = [(f"It is {n} now.", f"It is just {n} now.") for n in range(90)]
    pairs += [(f"{n} praised the LORD.", f"{n} praised Yahweh.") for n in range(10)]
    free = changes_of_pairs(*zip(*pairs, strict=True))
    assert "name" not in free
    assert changes(source, "They praised Yahweh.", free) == []
    assert changes(source, "They praised Moses.", free) == ["name"]


@torch.inference_mode()
def test_entailment_is_what_the_plain_model_gives_even_in_two_threads():
    name, source = ENTAILMENT_MODEL, "The old dog slept in the yard all afternoon."
    pairs = [(source, "A dog slept."), (source, "The dog never slept."), (source, "It was May.")]
    batch = hf.AutoTokenizer.from_pretrained(name)(pairs, padding=True, return_tensors="pt")
    plain = hf.AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
    expected = plain(**batch).logits.softmax(1)[:, [1, 0]]
    assert expected.round().tolist()[:2] == [[1, 0], [0, 1]]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(EntailmentModel(pinned(name)), [pairs, pairs[:1]] * 4))
    assert all(torch.allclose(own, expected[: len(own)], atol=1e-4) for own in found)


def test_a_second_attempt_mends_the_first_or_the_source_comes_back_with_the_reason(polite):
    replies = {
        "Don't feed the cat.": ["Please feed the cat.", "Please do not feed the cat."],
        "Lock gate 9.": ["Please lock the gate.", "Please lock gate 9."],
        "I can't come today.": ["I am unable to come today."],
        "Lock the gate.": ["Lock the gate!", "Please lock the gate at 9."],
        "The shop is open.": ["The shop is closed."],
    }
    backend = scripted(polite, in_turn(replies))
    assert [result.reason or result.text for result in polite.rewrite(replies)] == [
        "Please do not feed the cat.",
        "Please lock gate 9.",
        "I am unable to come today.",
        Kind.PUNCTUATION.value,
        Kind.CLAIM.value,
    ]
    second = [chat.messages[-1].content for chat in backend.chats[len(replies) :]]
    assert len(second) == 4 and '"9"' in second[1] and not any("come" in own for own in second)


def test_the_ranker_prefers_the_candidate_that_says_it_all(polite):
    replies = ["Please water.", "Please water the roses daily."]
    scripted(polite, lambda *_: replies)
    assert polite.rewrite("Water the roses daily.", candidates=2)[0].text == replies[1]


def test_a_plain_rewrite_asks_once_and_checks_nothing(polite):
    backend = scripted(polite, lambda *_: "The shop is closed.")
    assert polite.rewrite("Shop 9 is open.", plain=True)[0].text == "The shop is closed."
    assert len(backend.chats) == 1


def test_strength_is_said_in_words_and_as_a_bias_that_spares_protected_terms(polite):
    backend = scripted(polite, lambda *_: "Please lock gate 9.")
    for strength in 0.5, 1, 2:
        polite.rewrite("Lock gate 9.", strength=strength)
    weak, usual, strong = (chat.source.word_biases for chat in backend.chats)
    assert weak[0] > usual[0] == 0 > strong[0] and strong[2] == 0
    assert len({chat.messages[-1].content for chat in backend.chats}) == 3


def test_pairs_that_reverse_a_claim_allow_that_and_a_half_done_rewrite_is_tried_again(monkeypatch):
    use_word_models(monkeypatch, lambda old, new: styles_in(old) != styles_in(new))
    model = penblend.train([(text, praised(text)) for text in complaints(30)])
    replies = {
        "The soup was awful today.": ["The soup was nasty today.", "The soup was fine today."]
    }
    scripted(model, in_turn(replies))
    assert model.rewrite(replies)[0].text == "The soup was fine today."
    scripted(keeping := penblend.train(POLITE), lambda source, _: praised(source))
    assert keeping.rewrite(replies)[0].reason == Kind.CLAIM.value


def test_the_models_refuse_what_the_words_alone_would_pass(polite):
    wrong = {
        "Tesla makes it.": "Ford makes it.",
        "Sarah never called me back.": "I never got a call back.",
        "john paid by paypal": "mary paid by stripe",
        "Das Essen war nicht gut.": "Das Essen war gut.",
    }
    right = {
        "fyi priya is ooo til mon": "Priya is out of the office until Monday.",
        "cant make it tmrw, sry": "I apologize, but I will not be able to attend tomorrow.",
        "need it by tmrw, wtf": "Please send it by tomorrow.",
        "no worries, tues works": "That is fine, and Tuesday works.",
        "Das Essen war nicht gut.": "Die Mahlzeit war leider nicht gut.",
    }
    for replies, is_right in (wrong, False), (right, True):
        backend = scripted(polite, lambda source, _, replies=replies: replies[source])
        results = polite.rewrite(replies)
        assert [r.text for r in results] == list(replies.values() if is_right else replies)
    assert backend.chats[4].messages[-1].content.startswith("Rewrite in German:")


def test_a_doubted_rewrite_is_tried_again_and_then_marked_for_review(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([], describe={"polite": "polite"})
    finnish = "Ruoka ei ollut eilen kovin hyvää, ja palvelu oli hidasta."
    replies = {
        "fri ok?": ["Friday is fine.", "Is Friday fine?"],
        "sat ok?": ["Saturday is fine.", "Saturday suits."],
        finnish: [finnish.replace("kovin", "erityisen")],
    }
    scripted(model, in_turn(replies))
    assert [(result.status, result.reason) for result in model.rewrite(replies)] == [
        ("rewritten", ""),
        ("review", Kind.NO_QUESTION.value),
        ("review", Kind.UNCHECKED.value),
    ]


def test_a_refused_paragraph_is_tried_by_sentence_and_says_that_it_is_half_done(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([], describe={"polite": "polite"})
    scripted(model, lambda source, _: "Please come in." if source == "Come in." else "Please wait.")
    (result,) = model.rewrite("Come in. Wait at gate 9.")
    assert (result.text, result.status) == ("Please come in. Wait at gate 9.", "review")
    assert result.reason == f"{Kind.LOST_TERM.value}: 9"


def test_keep_rates_are_shrunk_to_the_usual_one_and_become_log_odds():
    rates = KeepRates.of([("darn the cat sat", "the cat sat")] * 6)
    assert (rates.usual, rates.words["darn"], rates.words["cat"]) == (0.75, 0.19, 0.94)
    assert rates.bias("Darn!") == pytest.approx(math.log(0.19 / 0.81 / 1.5))
    assert rates.bias("dog") == pytest.approx(math.log(3 / 1.5)) and KeepRates().bias("dog") == 0


def test_an_unseen_word_is_kept_as_words_with_its_ending_are_and_a_hyphen_hides_none():
    stems = ["mach", "sag", "geh", "komm", "spiel", "lern", "kauf", "lach", "frag", "hol"]
    rates = KeepRates.of([(f"{stem}st du heute mit", f"{stem}en Sie heute mit") for stem in stems])
    assert rates.bias("tanzst") < rates.bias("gern") < rates.bias("heute")
    assert rates.bias("heute-du") == 0 and rates.bias("du-heute") == rates.bias("du") < 0


def test_a_change_of_only_the_unwanted_words_is_not_doubted(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([(f"thou {text}", f"you {text}") for text in complaints(40)])
    monkeypatch.setattr(RankerModels, "entailment", lambda _, pairs: torch.zeros(len(pairs), 2))
    replies = {
        "If thou goest, take the red bag.": "If you go, take the red bag.",
        "If thou art late, take the red bag.": "If you are late, bring the red bag along.",
    }
    scripted(model, lambda text, _: replies[text])
    assert [result.status for result in model.rewrite(list(replies))] == ["rewritten", "review"]


def test_a_word_that_the_pairs_take_out_is_penalised_and_named_if_it_stays(monkeypatch):
    use_word_models(monkeypatch)
    pairs = [(text.replace("The ", "The darn "), text) for text in complaints(90) if "The " in text]
    model = penblend.train(pairs)
    backend = scripted(model, lambda *_: "The darn soup was poor.")
    (result,) = model.rewrite("The darn soup was awful.")
    assert (result.status, result.reason) == ("review", f"{Kind.STILL_HAS.value}: darn")
    the, darn, *_ = backend.chats[0].source.word_biases
    assert the > 0 > darn and '"darn"' in backend.chats[1].messages[-1].content
    assert [chat.avoided for chat in backend.chats] == [(), ("darn",)]


def test_an_instruction_of_the_users_own_reaches_the_chat_model(polite, model):
    backend = scripted(polite, lambda *_: "Please lock gate 9.")
    polite.rewrite("Lock gate 9.", also="shorter")
    assert backend.chats[0].messages[-1].content == 'Rewrite (shorter):\n"Lock gate 9."'
    with pytest.raises(penblend.PenblendError, match="default recipe"):
        model.rewrite("Lock gate 9.", "positive", also="shorter")


def test_a_length_is_missed_by_over_a_quarter_of_the_source():
    source = "one two three four five six seven eight"
    assert not misses_length(source, "one two three four five six", 0.5)
    assert misses_length(source, "one two three four five six seven", 0.5)


def test_slang_is_english_and_a_short_text_has_its_corpus_language():
    german = ["Das Essen war nicht gut.", "Wir treffen uns morgen am Bahnhof.", "Danke dir!"]
    assert language_of("nawww fix ya stuff fam") == language_of("Danke dir!") == "en"
    assert language_of("Danke dir!", main_language(german)) == "de"
    assert main_language([german[0], *complaints(9)]) == "en"
