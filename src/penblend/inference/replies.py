"""Finding the answer in a chat model's reply, among its thoughts and its chatter.

A rewrite is asked for between tags, and whatever stands outside them is dropped. Where a model
ignores that, the answer is the reply less any frame that its source lacks. Chatter that is in
plain sentences has no frame, and is left for the verifier to find.
"""

import re
from functools import partial

from penblend.corpus.corpus import tidy

_OPENING_TAG = "<rewrite>"
_CLOSING_TAG = "</rewrite"  # to wait for its last sign would cost a token
OPENING = f"{_OPENING_TAG}\n"  # straight after the tag, a model changes less and drops its capital

# A template may have opened the thought, and a reply that was cut short may not have closed it.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_frame = partial(re.compile, flags=re.DOTALL)  # whose last group is what it holds
_NOTE = _frame(r"(.*[.!?…\"”*\n])\s*[*_]*\((?:[^()]|\([^()]*\))*\)[*_.]*")
_QUOTATION = _frame(r'“([^“”]*)”|"([^"]*(?:(?<![\w.,!?…])"[^"]*"[^"]*)*)"|"([^"]*)')
# Between the tags, these would be part of the answer.
_INTRODUCTIONS = [
    _frame(r"[^\n]*:\**[ \t]*\n(.*)"),
    _frame(r"```\w*\n(.*)```"),
    _frame(r"(?i)\W*(?:[\w ]{1,12}[,.!] )?here\b[^:]{0,60}:\**\s+([\"“].*[\"”])"),
    _frame(r"(?i)\W*(?:[^:]{0,9}here\b[^:]{0,60}(?:rewrit|version|style)|rewrit)[^:]*:(.+)"),
]
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__)(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\w*])")


def tagged(answer: str) -> str:
    """Write an answer as a model is asked to."""
    return f"{OPENING}{answer}\n{_CLOSING_TAG}>"


def without_thoughts(reply: str) -> str:
    """Remove what a model thought before it answered."""
    return _THOUGHTS.sub("", reply)


def is_closed(reply: str, source: str) -> bool:
    """Say whether a reply has closed its answer, with a tag that it has not merely copied."""
    return reply.count(_CLOSING_TAG) > source.count(_CLOSING_TAG)


def answer_in(reply: str, source: str = "") -> str:
    """Return the answer as one line. With no `source` to rewrite, it is the first paragraph."""
    answer, frames = without_thoughts(reply), [_NOTE, *_INTRODUCTIONS, _QUOTATION]
    if answer.count(_OPENING_TAG) > source.count(_OPENING_TAG):
        answer, frames = answer.partition(_OPENING_TAG)[2], [_NOTE, _QUOTATION]
    if is_closed(answer, source):
        answer = _CLOSING_TAG.join(answer.split(_CLOSING_TAG)[: source.count(_CLOSING_TAG) + 1])
    if not _EMPHASIS.search(source):
        answer = _EMPHASIS.sub(r"\2", answer)
    if not source:
        answer = re.split(r"(?<![:,*\s])\s*\n\s*\n", answer.strip())[0]
    for frame in frames:
        if (found := frame.fullmatch(answer.strip())) and not _could_be_from(source, found):
            answer = found[found.lastindex or 0]
    if answer[:1] == answer[-1:] == '"' and answer.count('"') == source.count('"') + 2 > 2:
        answer = answer[1:-1]  # around marks of the source's that do not pair, as for inches
    return tidy(answer)


def _could_be_from(source: str, found: re.Match[str]) -> bool:
    """Say whether a frame may be content: the source has one too, or has the signs that make it."""
    start, end = found.span(found.lastindex or 0)
    signs = set(found.string[:start] + found.string[end:]) & set("`(:")
    return bool(found.re.fullmatch(source) or signs & set(source))
