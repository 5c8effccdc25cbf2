"""In a mail, only the sender's new words change."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage
from random import Random

import pytest
from scripted import rewrite_file, rewritten

from penblend import PenblendError
from penblend.rewriting.splitting import split

OPENING = "Hi Bo,\n\nthe van is free on friday.\n\n"
ATTRIBUTION = "On Mon, 3 Mar 2025 at 09:12, Bo Lind <bo@example.org> wrote:\n"
OLD_HEADERS = "From: Bo <bo@example.org>\nSent: Monday, 3 March 2025 09:00\nTo: Ana\nSubject: Van\n"
# What is between brackets is the sender's own.
PASTED = [
    f"[{OPENING}]-- \nAna\nI look after the vans\nSent from my phone\n\n{ATTRIBUTION}> free?\n",
    f"[{OPENING}cheers\n]Ana\n",
    f"[{OPENING}thanks,\n]ana\n",
    f"[{OPENING}]Ana Vale\nHead of the yard\n+44 7700 900123\n",
    f"[{OPENING}]- Ana\n",
    f"[{OPENING}Cheers, Ana\n]Head of the yard\n",
    f"[{OPENING}Kind regards,\n\n]Dr. Ana van der Vale | Yard\n\n[P.S. bring the keys.\n]",
    f"[{OPENING}Z wyrazami szacunku,\n]Ana Vale\n",
    f"[{OPENING}Shopping:\n\nMilk\nEggs\n]",
    f"[{OPENING}Thanks!\n\nsee you on the day, and bring a coat.\n]",
    f"[{OPENING}Next Steps\n\nWe load it at nine.\n]",
    f"[{OPENING}]-- \nAna\n\n[{OPENING}Best,\n]Ana\n",
    "[send the keys\ncheers,\n]Ana Vale\nHead of the yard\n",
    "[send the keys\n]Sent from my iPhone\n",
    f"{ATTRIBUTION}> is it free?\n[it is.\n\n]> and the car?\n[that is not.\n]",
    f"[it is free.\n\n]{ATTRIBUTION}Hi Ana,\n\nis it free?\n",
    f"[it is free.\n\n]-----Original Message-----\n{OLD_HEADERS}\nis it free?\n",
    "From: Ana <ana@example.org>\nTo: Bo\nSubject: the van,\n again\n\n[it is free.\n\n]ana\n",
    "Subject: the van\n\n[it is free.\n]",
    "Subject: a\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nit is free.\n--b--\n",
    # These are no mails.
    "[hey whats up\n> a quoted line\nsend the keys\n\nSarah Jones\n]",
    "[On 3 May 1850 he wrote:\nthe sea is calm.\n]",
    "[Subject: one\nSubject: two\n]",
    "[Notes\n\n__________\nsend the keys\n]",
    "[send the keys\n--\n" + "and then lock the gate\n" * 20 + "]",
]


def source_of(marked):
    return re.sub(r"[][]", "", marked)


def expected_of(marked):
    return re.sub(r"\[([^]]*)\]", lambda own: own[1].upper(), marked)


@pytest.mark.parametrize("marked", PASTED, ids=range(len(PASTED)))
def test_pasted_text(tmp_path, marked):
    source, expected = source_of(marked), expected_of(marked)
    for ending in "\n", "\r\n":
        result, _ = rewritten(tmp_path, "a.txt", source.replace("\n", ending), str.upper)
        assert result == expected.replace("\n", ending)
    for start, end in split(source, lambda _: True, 1000, []):  # as Python's `rewrite` cuts it
        source = source[:start] + source[start:end].upper() + source[end:]
    assert source == expected


def test_wrapped_lines_go_together_and_what_stays_is_counted(tmp_path):
    wrapped = "the van is free on friday, and so is the trailer, if you can get to the\nyard."
    text = f"Hi Bo,\n{wrapped}\nno rush\n\ncheers\nAna\n\n{ATTRIBUTION}" + "> free?\n" * 500
    _, job = rewritten(tmp_path, "a.txt", text, str.upper)
    assert job.given == ["Hi Bo,", wrapped.replace("\n", " "), "no rush", "cheers"]
    assert job.closing_lines() == ["1 skipped: signatures", "1 skipped: quotations of earlier mail"]


BODY = f"{OPENING}cheers\nAna\n\n{ATTRIBUTION}> is the van free?\n"
PAGE = (
    "<div>Hi Bo,</div><p>the van is <b>free</b> on friday.</p><div>cheers<br>Ana</div>"
    '<div class="gmail_signature">the van office</div><div>On 3/3/25, Bo wrote:</div>'
    "<blockquote><p>is the van free?</p></blockquote>\n"
)


def eml(body=BODY, page=None, linesep="\n", **options):
    mail = EmailMessage(policy.default.clone(linesep=linesep))
    mail["From"], mail["To"], mail["Subject"] = "Ana <a@example.org>", "b@example.org", "the van"
    mail.set_content(body, **options)
    if page:
        mail.add_alternative(page, subtype="html", cte="quoted-printable")
        mail.add_attachment("the van is free on friday.\n", filename="van.txt")
        mail.add_attachment(message_from_bytes(eml(), policy=policy.default))
        mail.add_attachment(bytes(range(256)), "image", "png")
        for number, part in enumerate(
            part
            for part in mail.walk()
            if part.get_boundary() or part.get_content_maintype() == "multipart"
        ):
            part.set_boundary(f"b{number}")
    return bytes(mail)


def rewritten_eml(tmp_path, content, reword):
    (source := tmp_path / "a.eml").write_bytes(content)
    (output := tmp_path / "b.eml").unlink(missing_ok=True)
    job = rewrite_file(source, output, reword)
    return output.read_bytes(), job


def lorry(text):
    return text.replace("van", "lorry")


@pytest.mark.parametrize("linesep", ["\n", "\r\n"])
@pytest.mark.parametrize("cte", ["7bit", "quoted-printable", "base64"])
def test_an_eml_file_keeps_every_other_byte(tmp_path, linesep, cte):
    result, job = rewritten_eml(tmp_path, eml(BODY, PAGE, linesep, cte=cte), lorry)
    mail, original = (
        message_from_bytes(m, policy=policy.default) for m in (result, eml(BODY, PAGE))
    )
    bodies = [mail.get_body([kind]).get_content().replace("\r", "") for kind in ("plain", "html")]
    assert bodies == [text.replace("van", "lorry", 1) for text in (BODY, PAGE)]
    source = eml(BODY, PAGE, linesep, cte=cte)
    assert result.partition(b"Hi Bo")[0][:200] == source[:200]
    assert result.partition(b"--b1--")[2] == source.partition(b"--b1--")[2] != b""
    assert job.given == ["Hi Bo,", "the van is free on friday.", "cheers"]
    assert rewritten_eml(tmp_path, source, str)[0] == source


@pytest.mark.parametrize(
    "content",
    [
        eml(charset="us-ascii"),
        eml(BODY, PAGE, "\r\n", cte="7bit"),
        eml(BODY.replace("friday", "fête day"), charset="latin-1", cte="8bit"),
        b"From: a@example.org\nSubject: the van\n\n" + BODY.encode(),
    ],
    ids=["ascii", "7bit", "latin-1", "no MIME"],
)
def test_a_body_is_relabelled_if_it_cannot_hold_the_new_words(tmp_path, content):
    result, _ = rewritten_eml(tmp_path, content, lambda text: text.replace("van is", "van’s"))
    old, new = (message_from_bytes(m, policy=policy.default) for m in (content, result))
    assert result.isascii() and new["Subject"] == "the van"
    for kind in "plain", "html":
        if body := old.get_body([kind]):
            expected = body.get_content().replace("van is", "van’s")
            assert new.get_body([kind]).get_content() == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Just some words.\n", "no mail headers"),
        (b"From: a\nContent-Type: multipart/signed; boundary=b\n\n--b\n\nHi.\n--b--\n", "signed"),
        (b"From: a\nContent-Type: text/plain; charset=utf-8\n\n\xe9\n", "--encoding"),
    ],
)
def test_a_mail_that_cannot_be_rewritten_names_the_cause(tmp_path, content, cause):
    with pytest.raises(PenblendError, match=cause):
        rewritten_eml(tmp_path, content, lorry)
    assert [path.name for path in tmp_path.iterdir()] == ["a.eml"]


@pytest.mark.filterwarnings("ignore:.* by a guess")
def test_a_mutated_mail_comes_back_the_same_or_is_refused(tmp_path):
    random, whole = Random(0), eml(BODY, PAGE, cte="quoted-printable")
    for _ in range(30):
        content = bytearray(whole)
        for _ in range(3):
            start = random.randrange(len(content))
            content[start : start + random.randrange(20)] = random.choice(
                [b"", b"\n", b"\r", b"\xe9", b"=", b"<![", b'"', b";"]
            )
        try:
            assert rewritten_eml(tmp_path, bytes(content), str)[0] == content
            rewritten_eml(tmp_path, bytes(content), lambda text: f"{text} é")
        except PenblendError as error:
            assert "\n" not in str(error)
