"""Finding the answer in a chat model's reply, among its thoughts and its chatter."""

import re

from penblend.corpus.corpus import tidy

# A template may have opened the thought, and a reply that was cut short may not have closed it.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_PREAMBLE = re.compile(
    r"(?i)\A\W*(?:(?:sure|certainly|of course|okay)\W+)?(?:here(?:'s|’s| is)\b[^:]{0,60}\b"
    r"(?:rewrit\w+|version|style)[^:]{0,40}|rewrit\w+(?: text)?):\**\s+"
)
_OPEN_ENDED = ":", ","  # how a preamble ends, and a greeting


def answer_in(reply: str, source: str = "") -> str:
    """Return the reply's first line that is no preamble, with any greeting above it.

    A reply is not cleaned of what the `source` that it rewrites also has.
    """
    lines = [line for line in map(tidy, _THOUGHTS.sub("", reply).splitlines()) if line]
    while len(lines) > 1 and lines[0].rstrip("*").endswith(":"):
        del lines[0]
    while len(lines) > 1 and lines[0].endswith(","):
        lines[:2] = [" ".join(lines[:2])]
    answer = lines[0] if lines else ""
    if ":" not in source:
        answer = _PREAMBLE.sub("", answer)
    return answer if source.startswith(('"', "“")) and _is_quoted(source) else _unquoted(answer)


def is_complete(reply: str, source: str = "") -> bool:
    """Say whether a reply that has just broken its line already holds the whole answer."""
    answer = answer_in(reply, source)
    return bool(answer) and (not answer.endswith(_OPEN_ENDED) or source.endswith(_OPEN_ENDED))


def _is_quoted(text: str) -> bool:
    return bool(re.fullmatch(r'"[^"]*"|“[^“”]*”', text))


def _unquoted(text: str) -> str:
    """Remove quotation marks around the whole text, or one at its edge that has no partner."""
    if re.fullmatch(r'“[^“”]*”|"[^"]*(?:(?<=[\s(])"[^"]*"[^"]*)*"', text):
        return text[1:-1].strip()
    return text.removeprefix('"') if text.count('"') == 1 else text
