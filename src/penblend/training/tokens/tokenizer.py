"""A lossless byte-level BPE, fitted to the training text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import tokenizers
from tokenizers import Regex, decoders, models, pre_tokenizers, trainers

# Starts, ends and pads a sentence. No text maps to it, so a literal "</s>" is ordinary text.
END = 0

Word = tuple[int, ...]

_PIECE = r" ?['’]?[\p{L}\p{M}_]+(?:['’]\p{L}+)?| ?\p{N}+| ?[^\s\p{L}\p{M}\p{N}_]|\s"
_FIRST_UNSPACED_SCRIPT = "\u0e00"  # from Thai on, each token counts as a word
_VISIBLE_BYTES = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF_SYMBOL = {chr(byte): byte for byte in _VISIBLE_BYTES} | {
    chr(256 + rank): byte for rank, byte in enumerate(sorted({*range(256)} - {*_VISIBLE_BYTES}))
}


class Tokenizer:
    def __init__(self, definition: str) -> None:
        self.definition = definition
        self._bpe = tokenizers.Tokenizer.from_str(definition)
        self.size: int = self._bpe.get_vocab_size() + 1

    @classmethod
    def fit(cls, texts: Iterable[str], size: int) -> Self:
        bpe = tokenizers.Tokenizer(models.BPE())
        bpe.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(_PIECE), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
        bpe.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size - 1,
            min_frequency=2,
            max_token_length=18,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        bpe.train_from_iterator((f" {text}" for text in texts), trainer)
        return cls(bpe.to_str())

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        # The added space makes a sentence's first word the same token as anywhere else.
        encodings = self._bpe.encode_batch_fast([f" {text}" if text else "" for text in texts])
        return [[token + 1 for token in encoding.ids] for encoding in encodings]

    def decode(self, rows: Iterable[Sequence[int]]) -> list[str]:
        spelled = (b"".join(map(self._bytes.__getitem__, row)) for row in rows)
        return [text.decode(errors="replace").removeprefix(" ") for text in spelled]

    def words(self, tokens: Iterable[int]) -> list[Word]:
        words: list[Word] = []
        continues_word = self.continues_word
        for token in tokens:
            if words and continues_word[token]:
                words[-1] += (token,)
            else:
                words.append((token,))
        return words

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Find the characters of `text` that each of its tokens covers."""
        return [(start - 1, end - 1) for start, end in self._bpe.encode(f" {text}").offsets]

    def count(self, text: str) -> int:
        return len(self._bpe.encode(f" {text}")) if text else 0

    @cached_property
    def continues_word(self) -> list[bool]:
        """Say for each token whether it is glued to the one before."""
        return [bool(spelling) and _continues_word(spelling) for spelling in self._bytes]

    @cached_property
    def _bytes(self) -> list[bytes]:
        numbers = self._bpe.get_vocab()
        return [b"", *map(self._spelling, sorted(numbers, key=numbers.__getitem__))]

    def _spelling(self, token: str) -> bytes:
        return bytes(map(_BYTE_OF_SYMBOL.__getitem__, token))


def _continues_word(spelling: bytes) -> bool:
    if 0x80 <= spelling[0] < 0xE0:  # the inside of a character, or a two-byte letter's start
        return True
    first = spelling.decode(errors="replace")[0]
    return first.isalnum() and first < _FIRST_UNSPACED_SCRIPT
