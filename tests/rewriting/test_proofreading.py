"""Proofreading, with the real language model that weighs each edit."""

from functools import cache

import pytest
from mock_chat import chatting
from scripted_chat import scripted, use_word_models

import penblend
from penblend.checks import models
from penblend.text.protected import Protected

Corrections = cache(models.Corrections)


@pytest.fixture(autouse=True)
def word_models(monkeypatch):
    use_word_models(monkeypatch)
    monkeypatch.setattr(models, "Corrections", Corrections)


@pytest.mark.parametrize(
    ("source", "reply", "kept"),
    [
        ("We recieved your letter.", "We received your letter.", "We received your letter."),
        ("The keys is on the table.", "The keys are on the table.", "The keys are on the table."),
        ("Send it to to me.", "Send it to me.", "Send it to me."),
        ("You must sign teh form.", "You should sign the form.", "You must sign the form."),
        ("We analyse the colour.", "We analyze the color.", "We analyse the colour."),
        ("Yusra's out today.", "Yusra is out today.", None),
        ("Bring it back.  It is teh last.", "Bring it back. It is the last.", None),
    ],
)
def test_only_the_edits_that_mend_an_error_are_kept(source, reply, kept):
    assert Corrections("cpu")(Protected(), source, reply) == (kept or source.replace("teh", "the"))


def test_a_term_to_keep_is_never_corrected():
    source = "We sell Kwik tape."
    assert Corrections("cpu")(Protected(["Kwik"]), source, "We sell quick tape.") == source


def test_a_correct_sentence_is_unchanged_and_needs_no_reading():
    model = penblend.train([], describe={"any": "a warm voice"})
    replies = {"Staff must wear a badge.": "Employees are to wear a badge.", "I cant go.": ""}
    backend = scripted(model, lambda source, chat: replies[source] or "I can't go.")
    right, wrong = model.rewrite(list(replies), proofread=True)
    assert (right.text, right.status, right.reason) == (
        right.source,
        "unchanged",
        "no error was found",
    )
    assert (wrong.text, wrong.status) == ("I can't go.", "rewritten")
    assert len(backend.chats) == 2
    assert "warm" not in str(backend.chats)


def test_the_command_mends_headings_and_cells(cli, tmp_path):
    text = "# Opening of teh shop\n\n| Item | Note |\n|---|---|\n| Tea | It is on teh shelf |\n"
    (page := tmp_path / "a.md").write_text(text)
    with chatting(lambda source, *_: source.replace("teh", "the")) as server:
        outcome = cli("rewrite", "--proofread", "--server", server.url, "-i", page)
    assert outcome.out == text.replace("teh", "the")
    assert "to review" not in outcome.err


@pytest.mark.parametrize("options", [{"style": "formal"}, {"also": "shorter"}, {"strength": 2}])
def test_proofreading_takes_no_style(options):
    with pytest.raises(penblend.PenblendError, match="changes only errors"):
        penblend.rewrite("I cant go.", proofread=True, **options)


def test_a_model_with_no_chat_model_cannot_proofread(model):
    with pytest.raises(penblend.PenblendError, match="needs a chat model"):
        model.rewrite("I cant go.", proofread=True)
