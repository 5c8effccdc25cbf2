"""What becomes of candidates that a scripted backend proposes, and a scripted verifier judges."""

import pytest
from scripted_chat import in_turn, scripted, use_opinions, use_word_models
from toy import POLITE, complaints, praised, styles_in

import penblend
from penblend.checks.verifier import Opinion
from penblend.text.faults import Kind

GOOD = Opinion(0.99, Kind.LOST, 0.99)


@pytest.fixture
def polite(monkeypatch):
    use_word_models(monkeypatch, lambda old, new: ("n't" in old) != ("not" in new) or "shut" in new)
    return penblend.train([], describe={"polite": "polite business English"})


def outcome(model, monkeypatch, source, opinions, replies=None):
    """Offer the `replies` in turn, or else the texts that have opinions. Any other is wrong."""
    wrong = Opinion(0, Kind.LOST, 0)
    use_opinions(monkeypatch, lambda case, _: opinions.get(case.rewrite, wrong))
    backend = scripted(model, in_turn({source: replies or list(opinions)}))
    (result,) = model.rewrite(source)
    return result.text, result.status, result.reason, len(backend.chats)


def test_a_trusted_rewrite_is_asked_for_once(polite, monkeypatch):
    found = outcome(polite, monkeypatch, "come in", {"Do come in.": GOOD, "Enter.": GOOD})
    assert found == ("Do come in.", "rewritten", "", 1)


@pytest.mark.parametrize("first", [Opinion(0.3, Kind.ADDED, 1), Opinion(1, Kind.LOST, 0.1)])
def test_an_unsure_verifier_has_it_asked_again(polite, monkeypatch, first):
    found = outcome(polite, monkeypatch, "come in", {"Do come in.": first, "Enter.": GOOD})
    assert found == ("Enter.", "rewritten", "", 2)


def test_the_better_of_two_doubted_rewrites_is_for_review_with_its_fault(polite, monkeypatch):
    opinions = {"Do come.": Opinion(0.2, Kind.LOST, 1), "I come in.": Opinion(0.4, Kind.ACTOR, 1)}
    found = outcome(polite, monkeypatch, "come in", opinions)
    assert found == ("I come in.", "review", Kind.ACTOR.value, 2)


@pytest.mark.parametrize("kind", [Kind.COMMENTARY, Kind.ANSWERED])
def test_what_is_no_rewrite_is_not_shown_even_for_review(polite, monkeypatch, kind):
    found = outcome(polite, monkeypatch, "come in", {"That is fine.": Opinion(0.4, kind, 1)})
    assert found == ("come in", "unchanged", kind.value, 2)


@pytest.mark.parametrize(
    "reply", ["Do come in. This is politer.", "I reworded it. Do come in.", "Politer: Do come in."]
)
def test_a_rewrite_is_cut_out_of_its_commentary_with_no_second_request(polite, monkeypatch, reply):
    opinions = {reply: Opinion(0.1, Kind.COMMENTARY, 1), "Do come in.": GOOD}
    assert outcome(polite, monkeypatch, "come in", opinions) == ("Do come in.", "rewritten", "", 1)


@pytest.mark.parametrize(("reply", "asked"), [("Do come in.", 1), ("No change is needed.", 2)])
def test_a_text_that_needs_no_change_is_left(polite, monkeypatch, reply, asked):
    opinions = {"Do come in.": GOOD, "No change is needed.": Opinion(0, Kind.COMMENTARY, 1)}
    found = outcome(polite, monkeypatch, "Do come in.", opinions, [reply])
    assert found == ("Do come in.", "unchanged", Kind.ALREADY_THERE.value, asked)


def test_a_copy_that_lacks_the_style_is_asked_for_again(polite, monkeypatch):
    opinions = {"come in": Opinion(1, Kind.LOST, 0.1), "Enter.": GOOD}
    assert outcome(polite, monkeypatch, "come in", opinions) == ("Enter.", "rewritten", "", 2)


@pytest.mark.parametrize(
    ("source", "reply", "status", "kind"),
    [
        ("its 1,400 in all", "It is $1,400 in all.", "unchanged", Kind.CURRENCY),
        ("see the link", "Please see [link].", "unchanged", Kind.MARKUP),
        ("we have six cups", "We have five cups.", "review", Kind.OTHER_NUMBER),
        ("La comida no estaba buena.", "The food was not good at all.", "unchanged", Kind.LANGUAGE),
        (
            "Ruoka ei ollut eilen kovin hyvää, ja palvelu oli hidasta.",
            "Ruoka ei ollut eilen erityisen hyvää, ja palvelu oli hidasta.",
            "review",
            Kind.UNCHECKED,
        ),
    ],
)
def test_the_guards_overrule_the_verifier(polite, monkeypatch, source, reply, status, kind):
    assert outcome(polite, monkeypatch, source, {reply: GOOD})[1:3] == (status, kind.value)


def test_a_quotation_is_not_sent_unless_the_pairs_say_what_becomes_of_it(polite):
    backend = scripted(polite, lambda *_: "“Please wait.”")
    assert polite.rewrite("“Wait.”")[0].reason == Kind.NOTHING_TO_CHANGE.value and not backend.chats
    scripted(paired := penblend.train(POLITE), lambda *_: "“Please wait.”")
    assert paired.rewrite("“Wait.”")[0].text == "“Please wait.”"


def test_the_verifier_is_told_the_style_and_any_instruction(polite, monkeypatch):
    told = []
    use_opinions(monkeypatch, lambda case, _: told.append(case.style) or GOOD)
    scripted(polite, lambda *_: "Enter.")
    polite.rewrite("come in", also="shorter")
    assert told == ["polite business English, shorter"]


def test_a_second_attempt_mends_the_first_or_the_source_comes_back_with_the_reason(polite):
    replies = {
        "Don't feed the cat.": ["Please feed the cat.", "Please do not feed the cat."],
        "Lock gate 9.": ["Please lock the gate.", "Please lock gate 9."],
        "I can't come today.": ["I cannot come today."],
        "The shop is open.": ["The shop is shut."],
    }
    backend = scripted(polite, in_turn(replies))
    assert [result.reason or result.text for result in polite.rewrite(replies)] == [
        "Please do not feed the cat.",
        "Please lock gate 9.",
        "I cannot come today.",
        Kind.CHANGED.value,
    ]
    second = [chat.messages[-1].content for chat in backend.chats[len(replies) :]]
    assert len(second) == 3 and '"9"' in second[1] and not any("come" in text for text in second)


def test_the_likeliest_candidate_gives_way_to_one_that_says_it_all(polite, monkeypatch):
    replies = ["Please water.", "Please water the roses daily."]
    use_opinions(monkeypatch, lambda case, _: GOOD._replace(faithful=0.9 + len(case.rewrite) / 400))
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
    assert keeping.rewrite(replies)[0].reason == Kind.CHANGED.value


def test_a_refused_paragraph_is_tried_by_sentence_and_says_that_it_is_half_done(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.train([], describe={"polite": "polite"})
    scripted(model, lambda source, _: "Please come in." if source == "Come in." else "Please wait.")
    (result,) = model.rewrite("Come in. Wait at gate 9.")
    assert (result.text, result.status) == ("Please come in. Wait at gate 9.", "review")
    assert result.reason == f"{Kind.LOST_TERM.value}: 9"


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
    request = 'Style: polite business English. Rewrite (shorter):\n"Lock gate 9."'
    assert backend.chats[0].messages[-1].content == request
    with pytest.raises(penblend.PenblendError, match="default recipe"):
        model.rewrite("Lock gate 9.", "positive", also="shorter")
