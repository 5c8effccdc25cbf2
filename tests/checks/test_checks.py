"""The exact guards, the checks of words, and what is learned from a user's pairs."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers as hf
from toy import complaints

from penblend.checks.entailment import EntailmentModel
from penblend.checks.guards import Guards, misses_length
from penblend.checks.word_checks import (
    changes,
    changes_of_pairs,
    changes_of_styles,
    usual_changes,
)
from penblend.inference.downloads import ENTAILMENT_MODEL, pinned
from penblend.pretrained.keep_rates import KeepRates
from penblend.text.faults import Fault, Kind
from penblend.text.languages import language_of, main_language
from penblend.text.protected import Protected

GUARDS = Guards(Protected(quotations=True))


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
        ("home in 10m", "I will be home in ten minutes.", ""),
        ("a 10m rope", "It is a rope of 10 metres.", ""),
        ("home in 10m", "I will be home in 10 hours.", "10m"),
        ("we raised $5m", "We raised $5 million.", ""),
        ("we raised $5m", "We raised $5.", "$5m"),
        ("we have 300 cups", "We have three hundred cups.", ""),
        ("we have 1,250 cups", "We have one thousand, two hundred and fifty cups.", ""),
        ("we have 3 cups", "We have three hundred cups.", "3"),
        ("sorry 4 the wait", "I am sorry for the wait.", ""),
        ("need 2 leave now", "I need to leave now.", ""),
        ("bring 4 chairs for us", "Please bring chairs for us.", "4"),
        ("a table for 4 at noon", "Please book a table for noon.", "4"),
    ],
)
def test_a_number_may_be_respelled_and_never_changed(source, rewritten, lost):
    assert GUARDS.fault(source, rewritten) == (Fault(Kind.LOST_TERM, lost) if lost else None)


@pytest.mark.parametrize(
    ("source", "rewritten", "lost"),
    [
        ("see plan_v3.xlsx, k?", "Please see Plan V3.xlsx.", "plan_v3.xlsx"),
        ("see plan_v3.xlsx, k?", "Could you look at plan_v3.xlsx?", ""),
        ("its in lib/db/pool.rs", "It is in lib/pool.rs.", "lib/db/pool.rs"),
        ("edit tox.ini pls", "Please edit the tox file.", "tox.ini"),
        ("clear /var/log/app now", "Please clear /var/log.", "/var/log/app"),
        (r"its in C:\Temp\old", "It is in the old folder.", r"C:\Temp\old"),
        ("tea and/or cake w/ jam.thanks", "I would like tea or cake with jam. Thank you.", ""),
        (
            'he goes "not my job" and left',
            'He said, "That is not my duty," and left.',
            '"not my job"',
        ),
        ('he goes "not my job" and left', "He said, “Not my job,” and left.", ""),
        ("she put ‘it’s a mess’ on it", "She wrote ‘it is untidy’ on it.", "‘it’s a mess’"),
        ('the 24" and 27" ones broke', 'Both the 24" screen and the 27" screen failed.', ""),
    ],
)
def test_a_file_and_a_quotation_stay_letter_for_letter(source, rewritten, lost):
    assert GUARDS.fault(source, rewritten) == (Fault(Kind.LOST_TERM, lost) if lost else None)


def test_a_curt_text_may_grow_but_not_without_end():
    reply = "We have sent your refund, and it should reach you very soon now."
    assert GUARDS.fault("Refund sent.", reply) is None
    assert GUARDS.fault("Refund sent.", f"{reply} {reply[::-1]}") == Fault(Kind.GARBLED)
    assert Guards(Protected(), ["addition"]).fault("Refund sent.", f"{reply} {reply[::-1]}") is None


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


def test_a_length_is_missed_by_over_a_quarter_of_the_source():
    source = "one two three four five six seven eight"
    assert not misses_length(source, "one two three four five six", 0.5)
    assert misses_length(source, "one two three four five six seven", 0.5)


def test_slang_is_english_and_a_short_text_has_its_corpus_language():
    german = ["Das Essen war nicht gut.", "Wir treffen uns morgen am Bahnhof.", "Danke dir!"]
    assert language_of("nawww fix ya stuff fam") == language_of("Danke dir!") == "en"
    assert language_of("Danke dir!", main_language(german)) == "de"
    assert main_language([german[0], *complaints(9)]) == "en"
