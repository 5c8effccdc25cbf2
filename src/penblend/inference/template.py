"""Chat messages as a model's own tokens."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from penblend.inference.chat import Message, without_system_role
from penblend.inference.tokenizer import BaseTokenizer, Tokens

_PLACEHOLDER = "\ue000"  # of Unicode's private area, so that no template has it
_TODAY = date(2025, 7, 1)  # a template may print the date, which would change replies daily
_DATE = re.compile(r"""strftime_now\((["'])(.*?)\1\)""")
_PLAIN_ENDINGS = {"system": "\n\n", "user": "\nRewritten: ", "assistant": "\n\n"}


class ChatTemplate:
    """The template sees only placeholders, so no text can end its turn or turn thinking on."""

    def __init__(self, tokenizer: BaseTokenizer) -> None:
        self._tokenizer = tokenizer
        self._frames = lru_cache(32)(self._framing)
        self._content = lru_cache(256)(tokenizer.verbatim)
        self._has_system_role = _takes_a_system_message(tokenizer.inner)

    def tokens(self, messages: Sequence[Message]) -> list[Tokens]:
        """Return each message's frame and its content in turn, and last the reply's frame."""
        if not self._has_system_role:
            messages = without_system_role(messages)
        *frames, reply = self._frames(tuple(message.role for message in messages))
        parts = [
            part
            for (tokens, space), message in zip(frames, messages, strict=True)
            for part in (tokens, self._content(space + message.content))
        ]
        return [*parts, reply[0]]

    def _framing(self, roles: tuple[str, ...]) -> list[tuple[Tokens, str]]:
        """Find the tokens around the messages. A last space is kept for the word after it."""
        inner = self._tokenizer.inner
        if inner.chat_template:
            text = _rendered(inner, roles)
            text += "</think>\n\n" if text.rstrip().endswith("<think>") else ""
        else:
            text = "".join(_PLACEHOLDER + _PLAIN_ENDINGS[role] for role in roles)
        frames = [
            (self._tokenizer.markup(part.removesuffix(" ")), " " if part.endswith(" ") else "")
            for part in text.split(_PLACEHOLDER)
        ]
        frames[0] = frames[0][0] or self._tokenizer.opening, frames[0][1]
        return frames


def _rendered(tokenizer: Any, roles: Sequence[str]) -> str:
    template = tokenizer.get_chat_template()
    return tokenizer.apply_chat_template(
        [{"role": role, "content": _PLACEHOLDER} for role in roles],
        add_generation_prompt=True,
        tokenize=False,
        enable_thinking=False,
        chat_template=_DATE.sub(lambda call: repr(_TODAY.strftime(call[2])), template),
    )


def _takes_a_system_message(tokenizer: Any) -> bool:
    """Some templates refuse one, and some silently leave it out."""
    from jinja2 import TemplateError

    if not tokenizer.chat_template:
        return True
    try:
        return _rendered(tokenizer, ["system", "user"]).count(_PLACEHOLDER) == 2
    except TemplateError:
        return False
