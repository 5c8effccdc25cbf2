"""Terms to keep and terms to avoid, in rewriting, in a saved model and in `check`."""

import pytest
from scripted_chat import scripted, use_word_models

import penblend
from penblend.corpus.glossaries import read_glossary
from penblend.text.glossary import Glossary

TERMS = {"customer": "member", "log in": "sign in", "customer code": None}
LINES = [f"We regret that the {thing} is late." for thing in ("van", "key", "form", "map", "box")]


@pytest.fixture(autouse=True)
def word_models(monkeypatch):
    use_word_models(monkeypatch)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Customers log in here.", "Members sign in here."),
        ("Give the customer a customer code.", "Give the member a customer code."),
        ("Run `customer add` for a catalog in May.", None),
        ('She wrote "the customer is right".', None),
        ("See https://example.com/customer today.", None),
    ],
)
def test_avoided_terms_are_replaced_only_in_prose(text, wanted):
    assert Glossary(read_glossary(TERMS)).applied(text) == (wanted or text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_as_a_spreadsheet_saves_it_is_read(tmp_path, encoding):
    (path := tmp_path / "terms.csv").write_text(
        "Term;Instead\r\ncustomer ;member\r\nQuickPay;\r\n", encoding=encoding, newline=""
    )
    assert read_glossary(path) == {"customer": "member", "QuickPay": ""}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("word,other\na,b\n", "needs a header"),
        ("term,instead\na,b\na,c\n", "two rows for 'a'"),
        ("term,instead\na,b\nb,c\n", "both to use 'b' and to avoid it"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, table, message):
    (path := tmp_path / "terms.csv").write_text(table)
    with pytest.raises(penblend.PenblendError, match=message):
        read_glossary(path)


def test_a_rewrite_has_the_wanted_terms_whatever_the_chat_model_says():
    model = penblend.train([], describe={"formal": "formal English"})
    replies = {"the member is here": "The customer has arrived.", "try QuickPay": "Do pay fast."}
    scripted(model, lambda source, chat: replies.get(source, ""))
    sources = ["the customer is here", "try QuickPay", "ask a customer"]
    results = model.rewrite(sources, glossary={"customer": "member", "QuickPay": None})
    assert [(result.text.lower().rstrip("."), result.status) for result in results] == [
        ("the member has arrived", "rewritten"),
        ("try quickpay", "unchanged"),
        ("ask a member", "review"),
    ]


def test_a_saved_glossary_rewrites_is_checked_and_is_not_pushed_unasked(cli, tmp_path):
    penblend.train(LINES, glossary=TERMS, output=(folder := tmp_path / "model"))
    model = penblend.load(folder)
    scripted(model, lambda source, chat: "We regret that the customer is late.")
    assert "member" in model.rewrite("the member is late")[0].text
    outcome = cli("check", folder, "We regret that the customer is late.", "--style", "text")
    assert outcome.status == 1
    assert 'for "customer" say "member"' in outcome.out
    assert "--with-text" in cli("push", folder, "someone/model").err
