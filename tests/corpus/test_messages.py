"""Mail, chats and posts, as their apps export them."""

import gzip
import json
import re
from email.message import EmailMessage

import pytest
from toy import reviews, write_csv

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.corpus.layout import Layout
from penblend.corpus.reading import read_corpus

TEXTS = [text for text, _ in reviews(40)]
ALL = Layout(only="all")
SEPARATOR = b"From 17@xxx Mon Mar 03 10:00:00 +0000 2025\n"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def mail(body, sender="Ana Vale <ana@example.com>", headers=None, **options):
    message = EmailMessage()
    for name, value in {"From": sender, "To": "bo@example.org", **(headers or {})}.items():
        message[name] = value
    message.set_content(body, **options)
    return message


def mbox(path, mails):
    return save(path, b"".join(SEPARATOR + bytes(message) + b"\n" for message in mails))


def plain_mail(sender, body):
    return f"From: {sender}\nSubject: Boats\n\n{body}\n".encode()


OLD_HEADERS = "From: Bo <bo@example.org>\nSent: Monday, 3 March 2025 09:00\nTo: Ana\nSubject: Hi"


@pytest.mark.parametrize(
    "rest",
    [
        "-- \nAna\nHarbour Office",
        "On Mon, 3 Mar 2025 at 09:00, Bo <bo@example.org> wrote:\n\n> Old.\n>\n>> Older.",
        "On Mon, 3 Mar 2025 at 09:00, Bo Lindqvist <\nbo@example.org> wrote:\n> Old.",
        "Am 03.03.2025 um 09:00 schrieb Bo:\n> Alt.",
        "2025年3月3日(月) 9:00 Bo <bo@example.org>:\n> Old.",
        "On 3/3/25, Bo wrote:\nOld, with no marks.",
        f"-----Original Message-----\n{OLD_HEADERS}\n\nOld.",
        f"{'_' * 32}\n{OLD_HEADERS}\n\nOld.",
        f"{OLD_HEADERS}\n\nOld.",
        "Von: Bo <bo@example.org>\nGesendet: Montag\nAn: Ana\n\nAlt.",
        f"---------- Forwarded message ---------\n{OLD_HEADERS}\n\nOld.",
        "Sent from my iPhone\n\n> On 3 Mar 2025, at 09:00, Bo wrote:\n> Old.",
        "Kimden: Bo <bo@example.org>\nGönderildi: Pazartesi\nKime: Ana\n\nEski.",
        "Feladó: Bo [mailto:bo@example.org]\nKüldve: hétfő\nCímzett: Ana\n\nRégi.",
        "    > Old, and indented.",
        "Best wishes,\nAna Vale\nHarbour Office | +44 7700 900123",
        "Best,\n\nAna",
        "This email and any attachments are confidential.",
    ],
)
def test_a_mail_is_read_without_quotes_or_signature(tmp_path, rest):
    path = save(tmp_path / "a.eml", bytes(mail(f"Hi Bo,\n\nThe boat is late. Wait.\n\n{rest}")))
    corpus = read_corpus(path)
    assert corpus.texts == {"Ana Vale": ["Hi Bo, The boat is late. Wait."]}
    assert corpus.skipped


@pytest.mark.parametrize(
    "body",
    [
        "Our route is this:\n\nFrom: Leith\nTo: Oban\nBy: boat\n\nSee you.",
        "Our news.\n\nVale\n\n" + "The valley is green again. " * 9,
        "Who is coming:\nAna\nBo\n\nBring a coat.",
        "From now on we sail at 9:00.\n\n--- Agenda ---\nOn Monday she wrote:\nno.",
    ],
)
def test_own_words_that_look_like_headers_or_signatures_stay(tmp_path, body):
    corpus = read_corpus(mbox(tmp_path / "a.mbox", [mail(body)]))
    assert (corpus.texts, corpus.skipped) == ({"Ana Vale": [" ".join(body.split())]}, {})


def test_answers_between_quotes_and_a_postscript_stay(tmp_path):
    body = "Bo wrote:\n> When?\nAt noon.\n\n> Where?\nHere.\n\nYours,\nAna\n\nP.S. Bring tea."
    path = save(tmp_path / "a.eml", bytes(mail(body)))
    assert read_corpus(path).texts == {"Ana Vale": ["At noon. Here. P.S. Bring tea."]}


@pytest.mark.parametrize("name", ["a.mbox", "Sent", "a.mbox.gz", "Sent.mbox/mbox"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_mailbox_of_every_kind_of_body(tmp_path, name, ending):
    page = "<style>p {}</style><p>Tea &amp; <b>cake</b>.<div>On 3/3/25, Bo wrote:<br></div>"
    page += '<blockquote><p>Old.</p></blockquote>Yes.<div class="gmail_signature">Office</div>'
    attached = mail("See the file.", "ana@example.com")
    attached.add_alternative("<p>See the file.</p>", subtype="html")
    attached.add_attachment("Not mine.", filename="a.txt")
    mails = [
        mail("Le café était fermé.", "Zoë Ng <z@example.com>", charset="latin-1", cte="base64"),
        mail(page, subtype="html"),
        attached,
        mail(">From here it is far.", '"Vale, Ana" <ANA@example.com>'),
        mail("Thanks!"),
        mail("I am away.", headers={"Auto-Submitted": "auto-replied"}),
        mail("> Only a quote."),
        b"From: a@example.com\nContent-Type: text/plain; charset=none\n\nLost.\n",
    ]
    content = mbox(tmp_path / "source", mails).read_bytes().replace(b"\n", ending)
    save(tmp_path / name, gzip.compress(content) if name.endswith(".gz") else content)
    corpus = read_corpus(tmp_path / name.partition("/")[0], layout=ALL)
    assert corpus.texts == {
        "Ana Vale": ["Tea & cake. Yes.", "See the file.", "From here it is far.", "Thanks!"],
        "Zoë Ng": ["Le café était fermé."],
    }
    assert corpus.skipped == {
        "quoted replies and forwarded texts": 2,
        "signatures": 1,
        "automatic replies and reports": 1,
        "messages with no text of their own": 1,
        "mails with a damaged header, or not in the encoding that they declare": 1,
    }


@pytest.mark.parametrize(
    "mark", ['id="divRplyFwdMsg"', 'class="ydp1a2byahoo_quoted"', 'class="moz-forward-container"']
)
def test_old_mail_in_html_is_left_out_in_any_language(tmp_path, mark):
    page = f"<p>The boat is late.</p><div {mark}>Bo έγραψε</div><p>Old.</p>"
    path = save(tmp_path / "a.eml", bytes(mail(page, subtype="html")))
    assert read_corpus(path).texts == {"Ana Vale": ["The boat is late."]}


@pytest.mark.parametrize("separator", ["From ", "From", "From - 2025-03-04 09:12:00", "From ana"])
@pytest.mark.parametrize("name", ["a.mbox", "Sent"])
def test_any_separator_that_has_headers_below_it(tmp_path, separator, name):
    texts = ["It is far.\n\nFrom here on:\nNote: we walk.", *TEXTS[:3]]
    mails = (f"{separator}\n".encode() + plain_mail("Ana <a@example.com>", t) for t in texts)
    corpus = read_corpus(save(tmp_path / name, b"\n".join(mails)))
    assert corpus.texts == {"Ana": [" ".join(text.split()) for text in texts]}


def test_spam_and_deleted_mail_are_skipped(tmp_path):
    marks = [{"X-Gmail-Labels": labels} for labels in ("Spam,Unread", "Sent, Trash", "Papierkorb")]
    marks += [{"X-Mozilla-Status": "0009"}, {"X-Spam-Flag": "YES"}]
    kept = {"X-Gmail-Labels": "Sent,Trash talk", "X-Mozilla-Status": "0001"}
    mails = [mail("Buy now.", "Seller <s@example.org>", headers) for headers in marks]
    mbox(tmp_path / "Sent", [*mails, mail("Hello.", headers=kept)])
    mbox(tmp_path / "Junk", [mail("Buy more.")])
    corpus = read_corpus(tmp_path)
    assert corpus.texts == {"Ana Vale": ["Hello."]}
    assert corpus.skipped == {"spam and deleted mails": 5, "Junk (spam or deleted mail)": 1}


def test_a_mail_that_declares_no_charset(tmp_path):
    text = "Обслуживание было отличным, а суп очень вкусным."
    path = save(tmp_path / "a.eml", b"From: Ana <a@example.com>\n\n" + text.encode("cp1251"))
    assert read_corpus(path).texts == {"Ana": [text]}


def chat_of(path, *names):
    lines = (f"1/2/24, 09:00 - {names[n % len(names)]}: {text}" for n, text in enumerate(TEXTS))
    return save(path, "\n".join(lines))


def test_no_command_stores_or_sends_several_authors_unasked(cli, tmp_path, model_folder):
    chat, output = chat_of(tmp_path / "chats" / "a.txt", "Ana", "Bo"), tmp_path / "out"
    for data in chat, chat.parent:
        for command in [
            ("train", data, "-o", output),
            ("augment", data, "-o", output),
            ("map", model_folder, data, "--name", "chat"),
            ("rewrite", "--like", data, "Hello."),
        ]:
            outcome = cli(*command)
            assert outcome.status == 1
            assert re.search("2 authors.*'Ana', 'Bo'.*--only NAME.*--only all", outcome.err)
        assert json.loads(cli("inspect", data, "--json").out)["styles"] == {"Ana": 20, "Bo": 20}
    for call in penblend.train, penblend.augment:
        with pytest.raises(PenblendError, match="2 authors.*--only all"):
            call(chat)
    assert list(tmp_path.iterdir()) == [chat.parent]


def test_authors_are_counted_across_files_and_however_little_they_wrote(tmp_path):
    chat_of(tmp_path / "a.txt", "Ana", "ANA")
    assert len(read_corpus(tmp_path)) == len(TEXTS)
    save(tmp_path / "b.eml", bytes(mail("Hello.", "Bo <bo@example.org>")))
    with pytest.raises(PenblendError, match="authors.*'Bo'"):
        read_corpus(tmp_path)


def test_all_is_everyone_unless_someone_has_that_name(tmp_path):
    assert read_corpus(chat_of(tmp_path / "a.txt", "Ana", "Bo"), layout=ALL).styles == ["Ana", "Bo"]
    assert read_corpus([("a", "b")], layout=ALL).paired
    chat = chat_of(tmp_path / "b.txt", "Ana", "All")
    with pytest.warns(PenblendWarning, match="just the one of that name"):
        assert read_corpus(chat, layout=ALL).styles == ["All"]
        assert read_corpus(chat, layout=Layout(only=("all", "Ana"))).styles == ["All", "Ana"]


def test_spaces_at_the_ends_of_a_mails_lines(tmp_path):
    text = "The café by the harbour was shut, " * 3 + "so we left."
    path = save(tmp_path / "a.eml", bytes(mail(text, cte="quoted-printable")))
    save(path, re.sub(rb"(?<=.)\n", b" \n", path.read_bytes()))
    assert read_corpus(path).texts == {"Ana Vale": [text]}


def test_people_who_share_a_list_address_stay_apart(tmp_path):
    for name in "Ana", "Bo":
        save(tmp_path / f"{name}.eml", plain_mail(f"{name} via Boats <all@example.org>", "Hello."))
    assert read_corpus(tmp_path, layout=ALL).styles == ["Ana", "Bo"]


def test_only_comes_before_the_limit_on_styles(cli, tmp_path):
    mails = [plain_mail("Ana Vale <ana@example.com>", text) for text in TEXTS]
    mails += [plain_mail(f"Guest {n} <g{n}@example.org>", "Hello.") for n in range(210)]
    path = mbox(tmp_path / "a.mbox", mails)
    outcome = cli("inspect", path, "--json", "--only", "ANA@example.com")
    assert (outcome.status, outcome.err) == (0, "")
    assert json.loads(outcome.out)["styles"] == {"Ana Vale": 40}
    corpus = read_corpus(path, layout=ALL)
    assert corpus.texts == {"Ana Vale": TEXTS}
    assert corpus.skipped == {"messages of authors with fewer than 5": 210}


def test_too_many_authors_and_an_unknown_one(tmp_path):
    lines = [f"1/2/24, 09:00 - Guest {n}: {text}" for n in range(201) for text in TEXTS[:5]]
    path = save(tmp_path / "a.txt", "\n".join(lines))
    with pytest.raises(PenblendError, match="201 authors.*--only NAME.*'Guest 0'"):
        read_corpus(path)
    with pytest.raises(PenblendError, match="'Ana' matches no author.*'Guest 0'"):
        read_corpus(path, layout=Layout(only="Ana"))
    corpus = read_corpus(path, layout=Layout(only=("guest 7", "Guest 200")))
    assert corpus.texts == dict.fromkeys(["Guest 200", "Guest 7"], TEXTS[:5])


def test_only_chooses_in_tables_folders_lists_and_pairs(tmp_path):
    rows = [(text, f"s{n}") for n, text in enumerate(TEXTS * 6)]
    table = write_csv(tmp_path / "a.csv", rows, ("text", "from"))
    for name in "s1", "s2":
        save(tmp_path / "styles" / f"{name}.txt", TEXTS[int(name[1])])
    for data in (table,), (tmp_path / "styles",), tuple(zip(*rows, strict=True)):
        assert read_corpus(*data, layout=Layout(only="S1")).texts == {"s1": [TEXTS[1]]}
    corpus = read_corpus([("a", "b")], layout=Layout(only="target"))
    assert (corpus.paired, corpus.texts) == (False, {"target": ["b"]})
    assert read_corpus([("a", "b")], layout=Layout(only=("source", "target"))).paired


def test_phone_numbers_and_addresses_are_no_style_names(tmp_path):
    names = ["\u202a+44 7700 900123\u202c", "+1 (555) 010\u20110199", "Bo"]
    chat = save(tmp_path / "a.txt", "".join(f"1/2/24, 09:00 - {n}: Hi.\n" for n in names))
    mails = mbox(tmp_path / "a.mbox", [mail("Hi.", '"ana@example.com" <ana@example.com>')])
    labels = ["ana@example.com", "07700 900123", "person 1", "2024-01-02", "1990-1999"]
    with pytest.warns(PenblendWarning, match="no name for a style"):
        assert read_corpus(chat, layout=ALL).styles == ["Bo", "person 1", "person 2"]
        assert read_corpus(chat, layout=Layout(only="+447700900123")).styles == ["person 2"]
        assert read_corpus(chat, layout=Layout(only="person 2")).styles == ["person 2"]
        assert read_corpus(mails).styles == ["person 1"]
        assert read_corpus(TEXTS[:5], labels).order == ["person 3", "person 2", *labels[2:]]


@pytest.mark.parametrize(
    "stamp",
    [
        "12/03/24, 09:00 - ",
        "14.06.19 à 17:00 - ",
        "14.06.19\xa0à\xa017:00\xa0-\xa0",
        "2023-12-20, 5:46 p.m. - ",
        "14.6.2019 klo 17.00 - ",
        "2019/6/14 下午5:00 - ",
        "2019. 6. 14. 오후 5:00 - ",
        "2019-06-14 17 h 00 - ",
        "١٤\u200f/٦\u200f/٢٠١٩، ٥:٠٠ م - ",
        "[3/12/24, 9:00:07\u202fPM] ",
        "[19.04.17, 20:43:09] ",
        "[17:00, 14/06/2019] ",
        "3/24/14, 1:59:59 PM: ",
        "14.03.19, 8:15:02 nachm.: ",
        "14-03-19 08:15:02 ",
        "3/14/19, 8:15:02 p. m. ",
    ],
)
def test_whatsapp_in_any_language(tmp_path, stamp):
    notices = ['Bo created group "a: b"', "Bo: <Médias omis>", "Bo: \u200eimage omitted"]
    notices += ["Bo: Diese Nachricht wurde gelöscht.", "Bo: POLL:\nTea?\nOPTION: yes (1 vote)"]
    messages = [
        "Bo: Soup at 12: *fine*?\n\nOr bread. <This message was edited>",
        "~\u202fAna: IMG-1.jpg (archivo adjunto)\nMy boat - 2 * 3 m, my_old_one <3",
    ]
    path = save(tmp_path / "a.txt", "\n".join(stamp + line for line in notices + messages))
    corpus = read_corpus(path, layout=ALL)
    assert corpus.texts == {
        "Ana": ["My boat - 2 * 3 m, my_old_one <3"],
        "Bo": ["Soup at 12: fine? Or bread."],
    }
    assert corpus.skipped == {"notices of the chat": 5}


@pytest.mark.parametrize("whole_account", [False, True])
def test_telegram(tmp_path, whole_account):
    ana = {"type": "message", "from": "Ana", "from_id": "user1"}
    parts = [{"type": "bold", "text": "Late"}, " again. Sorry.", {"type": "pre", "text": "x = 1"}]
    messages = [
        {"type": "service", "actor": "Ana", "action": "phone_call", "text": ""},
        ana | {"text": parts},
        ana | {"text": "Not mine.", "forwarded_from": None},
        ana | {"text": "", "photo": "photos/1.jpg"},
    ]
    export = {"name": "Bo", "messages": messages}
    if whole_account:
        export = {"personal_information": {}, "chats": {"list": [export]}}
    save(tmp_path / "result.json", export)
    save(tmp_path / "files" / "sent.txt", "A file that was sent.")
    corpus = read_corpus(tmp_path)
    assert corpus.texts == {"Ana": ["Late again. Sorry."]}
    assert corpus.skipped.total() == 4


def test_a_slack_folder(tmp_path):
    def message(user, text, **more):
        return {"type": "message", "ts": "1.0", "user": user, "text": text, **more}

    users = [{"id": "U1", "name": "ana", "profile": {"real_name": "Ana Vale"}}]
    save(tmp_path / "users.json", users)
    save(tmp_path / "channels.json", [{"id": "C1", "name": "boats"}])
    first = [
        message("U1", "<@U1> has joined the channel", subtype="channel_join"),
        message("U1", "<!here> *_Tea_* &amp; <https://example.com|cake> in <#C1|boats>"),
        message("U9", "Build passed.", bot_id="B1"),
    ]
    text = "&gt; Tea?\nYes <@U1>, 1 &lt; 2.\n```x = 1```"
    second = [message("U2", text, subtype="thread_broadcast", user_profile={"real_name": "Bo"})]
    save(tmp_path / "boats" / "2025-01-01.json", first)
    day = save(tmp_path / "quay" / "2025-01-02.json", second)
    bo = {"Bo": ["Yes @Ana Vale, 1 < 2."]}
    texts = read_corpus(tmp_path, layout=ALL).texts
    assert texts == {"Ana Vale": ["@here Tea & cake in #boats"], **bo}
    assert read_corpus(day).texts == bo
    assert read_corpus(day, layout=Layout(text="text", style="user")).styles == ["U2"]


def test_a_messenger_folder(tmp_path):
    def message(text, **more):
        name, content = (value.encode().decode("latin-1") for value in ("Inès Varga", text))
        return {"sender_name": name, "timestamp_ms": 1, "content": content, **more}

    notices = ["Inès sent an attachment.", "Reacted 👍 to your message ", "You left the group."]
    messages = [message("I’m at the café 😅"), message("Called.", call_duration=0)]
    save(tmp_path / "inbox/a_1/message_1.json", {"messages": [*messages, *map(message, notices)]})
    encrypted = {"senderName": "Inès Varga", "timestamp": 1, "type": "text", "text": "Déjà là."}
    save(tmp_path / "inbox/b_2.json", {"participants": ["Inès Varga"], "messages": [encrypted]})
    save(tmp_path / "groups/no-data.txt", "You have no data in this section")
    corpus = read_corpus(tmp_path)
    assert corpus.texts == {"Inès Varga": ["I’m at the café 😅", "Déjà là."]}
    assert corpus.skipped["notices of the chat"] == 4


def test_a_twitter_archive(tmp_path):
    def script(name, variable, key, entries):
        text = json.dumps([{key: entry} for entry in entries])
        return save(tmp_path / "data" / name, f"window.YTD.{variable} = {text}")

    texts = ["@bo @cy Tea &amp; cake. https://t.co/a1", "RT @bo: Not mine.", "https://t.co/b2"]
    tweets = script("tweets.js", "tweets.part0", "tweet", [{"full_text": t} for t in texts])
    assert read_corpus(tweets).texts == {"text": ["Tea & cake."]}
    script("tweets-part1.js", "tweets.part1", "tweet", [{"full_text": "A long… https://t.co/c3"}])
    script("note-tweet.js", "note_tweet.part0", "noteTweet", [{"core": {"text": "A long post."}}])
    script("like.js", "like.part0", "like", [{"fullText": "Not mine."}])
    account = {"username": "ana_v", "accountDisplayName": "Ana"}
    script("account.js", "account.part0", "account", [account])
    save(tmp_path / "Your archive.html", "<p>Please turn on JavaScript.</p>")
    for layout in Layout(), Layout(only="@ana_v"):
        corpus = read_corpus(tmp_path, layout=layout)
        assert corpus.texts == {"Ana": ["A long post.", "Tea & cake."]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("messages.html", '<div class="message default clearfix">Hi</div>', "choose JSON"),
        ("export.zip", "PK", "Unpack it"),
        ("mail.pst", "!BDN", "Export the mail as .mbox"),
        ("a.mbox", "Just some words.", "no mail headers"),
        ("tweets.js", 'window.YTD.tweets.part0 = [\n{"tweet": ', "line 2: this is not valid JSON"),
        ("a.json", '{"messages": [7, {"from_id": 1}]}', "not laid out like"),
    ],
)
def test_an_export_that_cannot_be_read_names_the_remedy(cli, tmp_path, name, content, cause):
    outcome = cli("inspect", save(tmp_path / name, content))
    assert outcome.status == 1
    assert re.search(cause, outcome.err)
