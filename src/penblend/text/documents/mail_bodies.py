"""What each line of a mail is: the sender's new words, or a header, a quotation or a signature."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import Enum
from html.parser import HTMLParser
from itertools import accumulate, islice, pairwise


class Role(Enum):
    """The value names such lines in a closing message."""

    WORDS = "words"
    GREETING = "greetings"
    SIGN_OFF = "sign-offs"
    HEADER = "headers of a mail"
    ENCODED = "encoded mail, which is rewritten only from an .eml file"
    QUOTED = "quotations of earlier mail"
    SIGNATURE = "signatures"


OWN = {Role.WORDS, Role.GREETING, Role.SIGN_OFF}  # what the sender has newly written

_LINE_CHARACTERS = 1000  # no mark lies further into a line
_FIELD = r"[ *]*[^\W\d][\w -]{0,20}[:：].*\n"
_FROM = "From|Von|De|Da|Van|Från|Fra|Od|Lähettäjä|От|От кого|发件人|寄件者|差出人|보낸 사람"
# In any other language, the sender's field is known by its address.
_SENDER = rf"(?:{_FROM}) ?[:：]|[^\W\d][\w ]{{0,20}}[:：](?=.*(?:<|\[mailto:)\S+@)"
_SUBJECT = "Subject|Betreff|Objet|Asunto|Oggetto|Assunto|Onderwerp|Ämne|Emne|Temat|Тема|件名|主题"
_HEADERS = re.compile(r"\s*(?:From .*\n)?(?:\w[\w-]{0,60} ?[:：].*\n(?:[ \t]+\S.*\n)*)+")
_MAIN_HEADERS = [
    re.compile(pattern, re.MULTILINE | re.IGNORECASE)
    for pattern in (rf"^(?:{_SUBJECT}) ?[:：]", rf"^(?:{_FROM}) ?[:：].*@", r"^To:.*@")
]
_SENDER_NAME = re.compile(rf"^(?:{_FROM}) ?[:：]([^<@\n]*)(?:<|$)", re.MULTILINE)
_ENCODED = re.compile(
    r"^Content-(?:Type: *(?!text/plain)\w|Transfer-Encoding: *(?:base64|quoted-printable))",
    re.MULTILINE | re.IGNORECASE,
)
# Outlook's replies and all forwards repeat the old mail's headers, under a rule or a short title.
_OLD_MAIL = re.compile(
    rf"^(?:(?:[ \t]*[-_]{{2}}.*|.{{0,40}}:)\n\s*)?[ *]*(?:{_SENDER})"
    rf"(?=(?:.*\n){{0,3}}.*(?:@|\d:\d\d)).*\n(?:.*>\n)?(?:{_FIELD}){{2}}"
    r"|^ ?-{2,} ?(?:Original|Forwarded) Message ?-{2,}$|^Begin forwarded message:$",
    re.MULTILINE | re.IGNORECASE,
)
# "On DATE, NAME <ADDRESS> wrote:", which a long name breaks over two lines
_VERB = r"wrote|writes|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|napisał|写道"
_DATED = r"(?:On|Am|Le|El|Il|Em|Op|Den|W dniu) (?=.*\d{4}|.*\d:\d\d|.*\d/\d)"
_ATTRIBUTION = rf"^{_DATED}(?:.{{0,200}}\n)??.{{0,200}}(?:{_VERB}).{{0,100}}[:：]\n"
_BEFORE_QUOTE = rf"{_ATTRIBUTION}|^(?=.*(?:\w@\w|\d:\d\d|{_VERB})).{{0,200}}[:：]\n"
_QUOTE = re.compile(rf"(?:(?:{_BEFORE_QUOTE})\n*)?^[ \t]*>.*\n", re.MULTILINE)
_UNMARKED_QUOTE = re.compile(_ATTRIBUTION, re.MULTILINE)
# Other prose says who wrote what too, but not before a ">" or with an address or a time of day.
_INTRODUCED = re.compile(
    rf"(?:{_BEFORE_QUOTE})\n*[ \t]*>|^(?=.*(?:\n.*)?(?:\w@\w|\d:\d\d)){_ATTRIBUTION}", re.MULTILINE
)
_SIGNATURE = re.compile(
    r"^(?:--|_{10,}|Sent from (?:my|Mail|Yahoo|Outlook) .{0,40}|Get Outlook for .*"
    r"|Von meinem .{0,30} gesendet|(?:Envoyé de mon|Enviado desde mi|Enviado do meu) .{0,30})$"
    r"|^(?:CONFIDENTIALITY NOTICE|This (?:e-?mail|message) (?:and any|is intended|may contain))",
    re.MULTILINE,
)
_USUAL_SIGNATURE = re.compile(rf"(?!_)(?:{_SIGNATURE.pattern})", re.MULTILINE)  # no mere rule
_POSTSCRIPT = re.compile(r"^P\.? ?(?:P\.? ?)?S\b.*\n(?:.+\n)*", re.MULTILINE | re.IGNORECASE)
_GREETING = re.compile(
    r"(?:hi|hiya|hey|yo|hello|dear|(?:good )?(?:morning|afternoon|evening)|hallo|liebe[rs]?"
    r"|sehr geehrter?|guten \w+|bonjour|salut|ch[eè]re?|hola|estimad[oa]|ciao|olá|beste|hej)"
    r"(?: [\w.'’&-]+){0,4} ?[,!:]?"
    r"|(?:all|team|folks|everyone|(?:mrs?|ms|dr|prof)\.?(?: [\w'’-]+){1,2}),",
    re.IGNORECASE,
)
_FAREWELLS = (
    r"(?:(?:with )?(?:best|kind|kindest|warm|warmest|many) )?(?:regards|wishes|thanks)"
    r"(?: again| a lot| so much| in advance| (?:and|&) (?:best |kind )?regards)?|thank you|thx|ta"
    r"|cheers|(?:all the |very )?best|br|rgds|warmly|love|take care|(?:talk|speak) soon"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours"
    r"|(?:[\w ]{0,25} )?gr(?:ü|u|ue)(?:ß|ss)(?:en?)?"
    r"|[lv]g|mfg|(?:bien )?cordialement|amicalement|(?:un )?saludos?|atentamente|(?:\w+ )?saluti"
    r"|atenciosamente|(?:met vriendelijke )?groet(?:en)?|mvh|pozdrawiam|с уважением"
)
_SIGN_OFF = re.compile(rf"(?:{_FAREWELLS}) ?[,.!]*", re.IGNORECASE)
_SIGNED_OFF = re.compile(rf"(?:{_FAREWELLS})(?:,| [-–—]) \w+(?: \w+)?", re.IGNORECASE)
_CLOSING = re.compile(r"(?:\w+ ){0,3}\w+(?:(?P<comma>,)|[.!])?")  # in any language
_NAME = re.compile(r"(?:[-–—~] ?)?(?:[^\W\d][\w'’.-]* ){0,3}[^\W\d][\w'’-]*(?:(?<=\b\w)\.)?")
_PROSE = re.compile(r"\s*(?:[-*•]|\d+[.)]) .*|(?:\S+ +){3,}\S+[.?!]|.*\?")  # an item or a sentence
_NAME_AND_COMMA = re.compile(r"[A-Z]\w+(?:,| -)\n\n")  # which greets, in a text that is signed
_CONTACT = re.compile(r"\w@\w|\d[\d ().-]{8,}\d")  # an address or a telephone number
_SIGNATURE_LINES = 60  # with a legal notice below it
_SIGNATURE_WORDS = 40  # a name with more below it, and no closing above it, is no signature

_BLOCKS = {"p", "div", "li", "tr", "hr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"style", "script", "title"}
_SIGNATURE_LABEL = re.compile(r"(?:gmail_|moz-|applemail)?signature", re.IGNORECASE)
# Outlook, Yahoo and Thunderbird mark old mail so, in any language, and put it in no blockquote.
_OLD_MAIL_LABEL = re.compile(r"\w*divRplyFwdMsg|\w*yahoo_quoted|moz-forward-container")


def body_roles(lines: Sequence[str], sender: str = "") -> list[Role]:
    """Say what each line of a body is. Answers between and below quoted lines are the sender's."""
    return _Lines(lines).roles(sender)


def pasted_roles(lines: Sequence[str]) -> list[Role] | None:
    """Say what each line is, with any headers, or return None if nothing shows the text is mail."""
    found, sender = _Lines(lines), ""
    headers = _HEADERS.match("".join(f"{line}\n" for line in found.lines))
    if headers and any(len(field.findall(headers[0])) == 1 for field in _MAIN_HEADERS):
        found.mark(Role.HEADER, _HEADERS, count=1)
        sender = "".join(_SENDER_NAME.findall(headers[0])[:1])
        if _ENCODED.search(headers[0]):
            found.mark(Role.ENCODED, re.compile("(?s:.+)"))
    roles = found.roles(sender)
    return roles if _is_mail(found.lines, roles) else None


def is_salutation(text: str) -> bool:
    """Say whether a text is only a greeting or a sign-off."""
    forms = text, text.replace(",", "").rstrip(".")
    return any(pattern.fullmatch(form) for pattern in (_GREETING, _SIGN_OFF) for form in forms)


def starts_with_a_greeting(text: str) -> bool:
    return bool(_GREETING.fullmatch("".join(text.partition(",")[:2])))


def _is_mail(lines: Sequence[str], roles: Sequence[Role]) -> bool:
    """Look for headers, an earlier mail, a greeting, or a short signature that is marked as one."""

    def text(role: Role) -> str:
        return "".join(f"{line}\n" for line, own in zip(lines, roles, strict=True) if own is role)

    quoted, signature = text(Role.QUOTED), text(Role.SIGNATURE)
    is_reply = _OLD_MAIL.search(quoted) or _INTRODUCED.search(quoted)
    first = next((role for line, role in zip(lines, roles, strict=True) if line), None)
    is_signed = (
        _USUAL_SIGNATURE.search(signature)
        or _CONTACT.search(signature)
        or _NAME_AND_COMMA.match("\n".join(lines[:2]) + "\n")
        or any(map(_SIGN_OFF.fullmatch, text(Role.SIGN_OFF).split("\n")))
    )
    return bool(
        first in (Role.HEADER, Role.GREETING)
        or is_reply
        or (is_signed and 0 < len(signature.split()) <= _SIGNATURE_WORDS)
    )


class _Lines:
    """Each step looks only at the lines that the steps before it left as the sender's words."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = [line[:_LINE_CHARACTERS].removeprefix("\ufeff").rstrip() for line in lines]
        self._roles = [Role.WORDS] * len(lines)

    def roles(self, sender: str) -> list[Role]:
        self.mark(Role.QUOTED, _OLD_MAIL, to_end=True)
        self.mark(Role.QUOTED, _QUOTE)
        self.mark(Role.QUOTED, _UNMARKED_QUOTE, to_end=True)
        places = self._left()
        greetings = [n for n, place in enumerate(places) if self._is_greeting(place, n == 0)]
        for start, end in pairwise([0, *greetings, len(places)]):  # a file may hold several mails
            self._mark_signature(places[start:end], sender)
        for n in greetings:
            self._roles[places[n]] = Role.GREETING
        return self._roles

    def mark(
        self,
        role: Role,
        pattern: re.Pattern[str],
        places: Sequence[int] | None = None,
        to_end: bool = False,
        count: int | None = None,
    ) -> None:
        """Give a role to the lines that a pattern matches, or to all from its first match on."""
        places = self._left() if places is None else places
        starts = [0, *accumulate(len(self.lines[place]) + 1 for place in places)]
        matches = pattern.finditer("".join(f"{self.lines[place]}\n" for place in places))
        for match in islice(matches, 1 if to_end else count):
            end = None if to_end else bisect_left(starts, match.end())
            for place in places[bisect_left(starts, match.start()) : end]:
                self._roles[place] = role

    def _left(self) -> list[int]:
        return [place for place, role in enumerate(self._roles) if role is Role.WORDS]

    def _is_greeting(self, place: int, is_first: bool) -> bool:
        """Tell a greeting from a short message, by a comma after it or a blank line around it."""
        line, after = self.lines[place], "".join(self.lines[place + 1 : place + 2])
        starts_paragraph = is_first or not self.lines[place - 1]
        return (
            starts_paragraph and bool(_GREETING.fullmatch(line)) and (line[-1] == "," or not after)
        )

    def _mark_signature(self, places: Sequence[int], sender: str) -> None:
        """Mark a signature, which starts at its usual mark or at the sender's name on a line."""
        self.mark(Role.SIGNATURE, _SIGNATURE, places, to_end=True)
        places = [place for place in places if self._roles[place] is Role.WORDS]
        lines = [self.lines[place].strip() for place in places]
        filled = [n for n, line in enumerate(lines) if line]
        for above, n in pairwise(filled[-_SIGNATURE_LINES:]):
            is_first = above == filled[0]
            closes = not is_first and _closes(lines, above, n)
            if _starts_signature(lines[above], lines[n:], sender, closes, n > above + 1):
                self._roles[places[above]] = Role.SIGN_OFF if closes else Role.WORDS
                for place in places[n:]:
                    self._roles[place] = Role.SIGNATURE
                self.mark(Role.WORDS, _POSTSCRIPT, places[n:])
                return


def _closes(lines: Sequence[str], place: int, next_filled: int) -> bool:
    """Recognise a known sign-off, or a few words that end in a comma or start a paragraph."""
    closing = _CLOSING.fullmatch(lines[place])
    opens_paragraph = not lines[place - 1] and next_filled == place + 1
    return bool(
        _SIGN_OFF.fullmatch(lines[place]) or closing and (closing["comma"] or opens_paragraph)
    )


def _starts_signature(
    above: str, lines: Sequence[str], sender: str, closes: bool, is_apart: bool
) -> bool:
    """Say whether these last lines are a signature. The less sure a name, the less may follow."""
    name, rest = lines[0], _POSTSCRIPT.sub("", "".join(f"{line}\n" for line in lines))
    is_short = len(rest.split()) <= _SIGNATURE_WORDS
    if (words := _words(name)) and set(_words(sender)).issuperset(words):
        return closes or (is_short and is_apart)
    if _SIGN_OFF.fullmatch(name) or _POSTSCRIPT.match(f"{name}\n") or above.endswith(":"):
        return False
    is_card = is_short and not any(map(_PROSE.fullmatch, rest.split("\n")[1:]))
    is_name = bool(_NAME.fullmatch(name))
    is_capitalised = not any(word[0].islower() for word in name.lstrip("-–—~ ").split())
    if closes and _SIGN_OFF.fullmatch(above):
        is_title = not name[0].islower() and len(words) <= 10 and not _PROSE.fullmatch(name)
        is_sure = is_title and (is_short or (is_name and above[-1] not in ".!"))
        return is_sure or (is_card and is_name and len(words) <= 2)
    if _SIGNED_OFF.fullmatch(above):
        return is_card and not name[0].islower() and not _PROSE.fullmatch(name)
    return is_card and is_name and is_capitalised and (is_apart or (closes and above[-1] == ","))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class HtmlBody(HTMLParser):
    """It spells a body as plain mail does, with its usual marks of quotes and signatures."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.lines = [""]
        self._quotes, self._unseen = 0, False
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source))]
        self._texts = [(0, 0)]  # where each text starts in the source, and the line that has it
        self.feed(source)
        self.close()

    def line_at(self, position: int) -> int:
        """Find the line that has the text at this place in the source."""
        return self._texts[bisect_left(self._texts, (position + 1,)) - 1][1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_line(tag)
        self._quotes += tag == "blockquote"
        self._unseen = tag in _UNSEEN
        labels = [value for name, value in attrs if value and name in ("class", "id")]
        if any(map(_OLD_MAIL_LABEL.match, labels)):
            self.lines += ["--- Original Message ---", ""]
        if not self._quotes and any(map(_SIGNATURE_LABEL.match, labels)):
            self.lines += ["-- ", ""]
        if tag == "br":
            self.lines.append("")

    def handle_endtag(self, tag: str) -> None:
        self._end_line(tag)
        self._quotes = max(self._quotes - (tag == "blockquote"), 0)
        self._unseen = False

    def handle_data(self, data: str) -> None:
        if not self._unseen and (self.lines[-1] or data.strip()):
            row, column = self.getpos()
            self._texts.append((self._line_starts[row - 1] + column, len(self.lines) - 1))
            start = self.lines[-1] or "> " * self._quotes
            self.lines[-1] = start + re.sub(r"\s+", " ", data)

    def _end_line(self, tag: str) -> None:
        if self.lines[-1] and tag in _BLOCKS:
            self.lines.append("")
        elif self.lines[-1] and tag == "td":
            self.lines[-1] += " "
