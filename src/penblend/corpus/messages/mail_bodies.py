"""The words that a mail's sender wrote, without HTML, quoted mail or a signature."""

import re
from html.parser import HTMLParser

_FIELD = r"[ *]*[^\W\d][\w -]{0,20}[:：].*\n"
_FROM = "From|Von|De|Da|Van|Från|Fra|Od|Lähettäjä|От|От кого|发件人|寄件者|差出人|보낸 사람"
# In any other language, the sender's field is known by its address.
_SENDER = rf"(?:{_FROM}) ?[:：]|[^\W\d][\w ]{{0,20}}[:：](?=.*(?:<|\[mailto:)\S+@)"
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
_SIGNATURE = re.compile(
    r"^(?:--|_{10,}|Sent from (?:my|Mail|Yahoo|Outlook) .{0,40}|Get Outlook for .*"
    r"|Von meinem .{0,30} gesendet|(?:Envoyé de mon|Enviado desde mi|Enviado do meu) .{0,30})$"
    r"|^(?:CONFIDENTIALITY NOTICE|This (?:e-?mail|message) (?:and any|is intended|may contain))",
    re.MULTILINE,
)
_POSTSCRIPT = re.compile(r"^P\.? ?S\b.*(?:\n.+)*", re.MULTILINE | re.IGNORECASE)
_INLINE_TARGET = re.compile(r" ?<(?:https?|mailto|tel):[^<>\s]+>|\[(?:cid|image):[^][]*\]")
# Up to four words that end in a comma, or that are a paragraph of their own
_CLOSING = re.compile(r"\n(?:(?:\w+ ){0,3}\w+,\n+|\n(?:\w+ ){0,3}\w+(?P<stop>[.!])?\n)\Z")
_SIGNATURE_LINES = 60  # with a legal notice below it
_SIGNATURE_WORDS = 40  # a name with more below it, and no closing above it, is no signature

_BLOCKS = {"p", "div", "li", "tr", "hr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"style", "script", "title"}
_SIGNATURE_LABEL = re.compile(r"(?:gmail_|moz-|applemail)?signature", re.IGNORECASE)
# Outlook, Yahoo and Thunderbird mark old mail so, in any language, and put it in no blockquote.
_OLD_MAIL_LABEL = re.compile(r"\w*divRplyFwdMsg|\w*yahoo_quoted|moz-forward-container")


def without_quotes(body: str) -> str:
    """Remove quoted and forwarded mail. Answers between and below quoted lines stay."""
    text = "".join(f"{line.rstrip()}\n" for line in body.splitlines())
    text = _QUOTE.sub("", _OLD_MAIL.split(text, maxsplit=1)[0])
    return _UNMARKED_QUOTE.split(text, maxsplit=1)[0]


def without_signature(body: str, sender: str) -> str:
    """Remove a signature, which starts at its usual mark or at the sender's name on a line."""
    text = _SIGNATURE.split(body, maxsplit=1)[0].strip()
    names, lines = set(_words(sender)), text.split("\n")
    for place in range(max(len(lines) - _SIGNATURE_LINES, 1), len(lines)):
        if (words := _words(lines[place])) and names.issuperset(words):
            above, below = "\n".join(lines[:place]) + "\n", "\n".join(lines[place:])
            closing = _CLOSING.search(above)
            short = len(_POSTSCRIPT.sub("", below).split()) <= _SIGNATURE_WORDS
            if closing or (short and not lines[place - 1]):
                # A closing such as "Thanks!" can be read alone, and "Best," cannot.
                end = closing.start() if closing and not closing["stop"] else len(above)
                text = "\n".join([above[:end], *_POSTSCRIPT.findall(below)])
                break
    return _INLINE_TARGET.sub("", text)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def html_as_text(source: str) -> str:
    """Spell a body as plain mail does, with its usual marks of quotes and signatures."""
    body = _Body()
    body.feed(source)
    body.close()
    return "\n".join(body.lines)


class _Body(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self._quotes, self._unseen = 0, False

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
            start = self.lines[-1] or "> " * self._quotes
            self.lines[-1] = start + re.sub(r"\s+", " ", data)

    def _end_line(self, tag: str) -> None:
        if self.lines[-1] and tag in _BLOCKS:
            self.lines.append("")
        elif self.lines[-1] and tag == "td":
            self.lines[-1] += " "
