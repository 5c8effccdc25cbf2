"""Text as a base's own tokens, laid out as its kind of model reads them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from penblend.corpus.corpus import tidy

Tokens = list[int]

_REQUEST = "REQUEST"
_BARE = {
    "add_special_tokens": False,
    "split_special_tokens": True,
    "return_attention_mask": False,
    "verbose": False,
}


class Prompts:
    """The end mark parts a cue from its source, so no text of a user's can pass for a cue."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self._tokenizer, self.size = tokenizer, len(tokenizer)
        self.causal: bool = not config.is_encoder_decoder
        self.end: int = tokenizer.eos_token_id
        self.marks: set[int] = set(tokenizer.all_special_ids)
        self.continues_word = cache(self._continues_word)
        self.opens_sentence = cache(self._opens_sentence)
        self.breaks_line = cache(self._breaks_line)
        self._cue_tokens = cache(lambda cue: [*self.encode([cue])[0], self.end] if cue else [])
        (self._letter,), framed = self.encode(["a"]), tokenizer(" a").input_ids
        self.opening: Tokens = framed[: framed.index(self._letter[0])]
        if self.causal:
            self.opening = self.opening or [self.end]
            self._closing = self.markup("\nRewritten:")
            self.decoder_opening: Tokens = []
        else:
            self._closing = framed[len(self.opening) + len(self._letter) :] or [self.end]
            start = getattr(config, "decoder_start_token_id", None)
            self.decoder_opening = [self.end if start is None else start, *self.opening]

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        # The added space makes a sentence's first word the same token as anywhere else.
        spaced = [f" {tidy(text)}" for text in texts]
        return self._tokenizer(spaced, **_BARE).input_ids if spaced else []

    def markup(self, text: str) -> Tokens:
        """Our own text or the tokenizer's, with its line breaks and marks. Never a user's."""
        return self._tokenizer(text, add_special_tokens=False).input_ids

    def conversation(self) -> tuple[Tokens, Tokens]:
        """What comes before a request, and between it and the answer."""
        if not self._tokenizer.chat_template:
            return self.opening, self.markup("\n\n")
        turn = [{"role": "user", "content": _REQUEST}]
        text = self._tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False)
        before, _, after = text.partition(_REQUEST)
        return self.markup(before), self.markup(after)

    def decode(self, tokens: Sequence[int]) -> str:
        return tidy(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def spells(self, tokens: Sequence[int]) -> bool:
        """SentencePiece lacks some characters, and has a mark for them."""
        return self.marks.isdisjoint(tokens)

    def prompt(self, cue: str, source: Sequence[int]) -> Tokens:
        return [*self.opening, *self._cue_tokens(cue), *source, *self._closing]

    def _breaks_line(self, token: int) -> bool:
        return "\n" in self._tokenizer.decode([token])

    def _continues_word(self, token: int) -> bool:
        joint = self.decode([*self._letter, token])[1:2]
        return joint.isalnum() or joint == "\ufffd"

    def _opens_sentence(self, token: int) -> bool:
        first = self.decode([token]).lstrip()[:1]
        return first.isupper() or first in ("(", "[")
