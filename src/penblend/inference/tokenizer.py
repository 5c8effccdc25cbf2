"""Text as a pretrained model's own tokens."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from penblend.corpus.corpus import tidy

Tokens = list[int]

AFTER_SOURCE = "\nRewritten:"  # what a causal student reads after a source; part of the format
_AS_PLAIN_TEXT = {
    "add_special_tokens": False,
    "split_special_tokens": True,
    "return_attention_mask": False,
    "verbose": False,
}


class BaseTokenizer:
    """A tokenizer of transformers, through which a user's text never becomes a special token."""

    def __init__(self, inner: Any, model: Any) -> None:
        self.inner, self.size = inner, len(inner)
        self.causal: bool = not model.config.is_encoder_decoder
        self.end: int = inner.eos_token_id
        # A chat model may end its turn with another token than the one that ends a text.
        stops = model.generation_config.eos_token_id
        self.ends = {self.end, *(stops if isinstance(stops, list) else [])}
        added = (place for place, token in inner.added_tokens_decoder.items() if token.special)
        self.special: set[int] = {*inner.all_special_ids, *added, *self.ends}
        self.continues_word = cache(self._continues_word)
        self.opens_sentence = cache(self._opens_sentence)
        self.breaks_line = cache(self._breaks_line)

        (self._letter,), framed = self.encode(["a"]), inner(" a").input_ids
        self.opening: Tokens = framed[: framed.index(self._letter[0])]
        if self.causal:
            self.opening = self.opening or [self.end]
            self._closing = self.markup(AFTER_SOURCE)
            self.decoder_opening: Tokens = []
        else:
            self._closing = framed[len(self.opening) + len(self._letter) :] or [self.end]
            start = getattr(model.config, "decoder_start_token_id", None)
            self.decoder_opening = [self.end if start is None else start, *self.opening]

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """Encode each text as one line, after a space, so that its first word is like any other."""
        spaced = [f" {tidy(text)}" for text in texts]
        return self.inner(spaced, **_AS_PLAIN_TEXT).input_ids if spaced else []

    def verbatim(self, text: str) -> Tokens:
        """Encode a text with its own spaces and line breaks."""
        return self.inner(text, **_AS_PLAIN_TEXT).input_ids

    def markup(self, text: str) -> Tokens:
        """Encode our own text or a template's, with its special tokens. Never a user's."""
        return self.inner(text, add_special_tokens=False).input_ids

    def decode(self, tokens: Sequence[int]) -> str:
        """Decode tokens as one line."""
        return tidy(self.decode_lines(tokens))

    def decode_lines(self, tokens: Sequence[int]) -> str:
        """Decode tokens with their line breaks, and without any end token."""
        text_tokens = [token for token in tokens if token not in self.ends]
        return self.inner.decode(text_tokens, clean_up_tokenization_spaces=False)

    def spells(self, tokens: Sequence[int]) -> bool:
        """Say whether no character was lost, as SentencePiece loses those that it lacks."""
        return self.special.isdisjoint(tokens)

    def prompt(self, cue: str, source: Sequence[int]) -> Tokens:
        """Lay out a source for a student of pairs. The end token parts it from any cue."""
        cue_tokens = [*self.encode([cue])[0], self.end] if cue else []
        return [*self.opening, *cue_tokens, *source, *self._closing]

    def _breaks_line(self, token: int) -> bool:
        return "\n" in self.decode_lines([token])

    def _continues_word(self, token: int) -> bool:
        joint = self.decode([*self._letter, token])[1:2]
        return joint.isalnum() or joint == "\ufffd"

    def _opens_sentence(self, token: int) -> bool:
        first = self.decode([token])[:1]
        return first.isupper() or first in ("(", "[")
