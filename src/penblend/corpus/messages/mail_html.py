"""The body of an HTML mail, spelled as plain mail would spell it."""

import re
from html.parser import HTMLParser

_BLOCKS = {"p", "div", "li", "tr", "hr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"style", "script", "title"}
_SIGNATURE = re.compile(r"(?:gmail_|moz-|applemail)?signature", re.IGNORECASE)
# Outlook, Yahoo and Thunderbird mark old mail so, in any language, and put it in no blockquote.
_OLD_MAIL = re.compile(r"\w*divRplyFwdMsg|\w*yahoo_quoted|moz-forward-container")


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
        if any(map(_OLD_MAIL.match, labels)):
            self.lines += ["--- Original Message ---", ""]
        if not self._quotes and any(map(_SIGNATURE.match, labels)):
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
