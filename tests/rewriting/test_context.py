"""What a passage knows of its document: the terms, and its place in a message."""

import pytest
from scripted_chat import scripted, use_word_models

import penblend
from penblend.text.context import terms_of

POLICY = [
    "Each purchase starts with a requisition, which names the cost.",
    "The requisition is sent to a manager.",
    "Nobody may approve a requisition of their own.",
]


@pytest.fixture(autouse=True)
def word_models(monkeypatch):
    use_word_models(monkeypatch)


def test_terms_are_what_a_document_defines_or_repeats():
    defined = ['The flat (the "Premises") has a door.', "Keep these Premises clean."]
    assert set(terms_of([*POLICY, *defined])) == {"requisition", "premises"}


def rewritten(tmp_path, text, answer):
    model = penblend.train([], describe={"plain": "plain English"})
    backend = scripted(model, answer)
    (source := tmp_path / "in.txt").write_text(text)
    model.rewrite_file(source, tmp_path / "out.txt")
    return (tmp_path / "out.txt").read_text(), backend


def test_a_documents_term_never_drifts(tmp_path):
    def answer(source, chat):
        return source.replace("starts", "begins").replace("The requisition", "The request")

    text = "\n\n".join(POLICY)
    output, backend = rewritten(tmp_path, text, answer)
    assert output == text.replace("starts", "begins")
    assert '"requisition"' in backend.chats[0].messages[-1].content


def test_lines_that_are_no_document_share_no_terms(tmp_path):
    text = "\n".join(POLICY)
    output, _ = rewritten(tmp_path, text, lambda source, _: source.replace("requisition", "form"))
    assert output == text.replace("requisition", "form")


@pytest.mark.parametrize("as_file", [False, True])
def test_a_message_gets_one_greeting_and_one_sign_off(tmp_path, as_file):
    hello, bye = "Thanks for reaching out.", "Let us know if you need any help."
    model = penblend.train([f"{hello} Try the {n} menu. {bye}" for n in "abcdef"])
    scripted(model, lambda source, chat: f"{hello} Sadly, {source.lower()} {bye}")
    text = "Refund denied.\n\nParcel lost.\n\nShop closed.\n"
    (source := tmp_path / "in.txt").write_text(text)
    if as_file:
        model.rewrite_file(source, tmp_path / "out.txt")
    output = (tmp_path / "out.txt").read_text() if as_file else model.rewrite(text)[0].text
    assert output.split("\n\n") == [
        f"{hello} Sadly, refund denied.",
        "Sadly, parcel lost.",
        f"Sadly, shop closed. {bye}\n",
    ]


def test_a_request_names_the_title_and_the_sentence_before(tmp_path):
    model = penblend.train([], describe={"plain": "plain English"})
    backend = scripted(model, lambda source, _: f"So {source}")
    (page := tmp_path / "in.md").write_text("# Buying\n\nAsk first. Then wait.\n\nPay last.\n")
    model.rewrite_file(page, tmp_path / "out.md")
    first, second = (chat.messages[-1].content for chat in backend.chats)
    assert '(From "Buying") Rewrite' in first
    assert '(From "Buying", after "Then wait.") Rewrite' in second


def test_a_greeting_stays_one_and_a_signature_with_no_sign_off_is_not_sent():
    replies = {
        "Mr Hale,": "Hello, Mr Hale. How can I assist you today?",
        "fix it by 6 Oct": "Dear Sir, please fix it by 6 October.",
        "or we leave on 9 Nov": "Otherwise, we will leave on November 9th.",
    }
    model = penblend.train([], describe={"formal": "formal English"})
    backend = scripted(model, lambda source, _: replies[source])
    card = "Runa Eskerby\nDirector, Eskerby Print\nT: 0113 496 0871"
    start = "Mr Hale,\n\nfix it by 6 Oct\n\n"
    (mail,) = model.rewrite(f"{start}or we leave on 9 Nov\n\n{card}")
    assert mail.text == f"{start}Otherwise, we will leave on November 9th.\n\n{card}"
    model.rewrite(f"or we leave on 9 Nov\n\n{card}")
    assert {chat.source_text for chat in backend.chats} == replies.keys()


def test_a_signed_text_that_opens_with_a_name_is_a_mail():
    model = penblend.train([], describe={"formal": "formal English"})
    scripted(model, lambda source, _: "" if source == "Tobias," else f"Well, {source}")
    mail = "Tobias,\n\nfix it now\n\nHR-L\n\n> Helena,\n>\n> It is ready.\n"
    assert model.rewrite(mail)[0].text == mail.replace("fix", "Well, fix")
