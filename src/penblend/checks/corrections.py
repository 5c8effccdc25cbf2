"""Which of a proofreader's edits mend an error, by a noisy channel (Kernighan et al. 1990).

A chat model also rewords what was right. So each edit must make its text more likely to a small
language model, by more than the odds against a slip of that size.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import torch
from rapidfuzz.distance import OSA

from penblend.inference.downloads import STYLE_ENCODER, pinned
from penblend.inference.loading import load_encoder
from penblend.text.differences import matching_blocks
from penblend.text.protected import Protected

# In nats, set on dev lines
_FOR_AN_EDIT, _FOR_A_LETTER = 1.6, 0.6
# Where British and American spellings part. A language model prefers the commoner of the two.
_DIALECT = re.compile(
    r"(?<=\w\wo)u(?=r)|(?<=\w\w[iy])[sz](?=[eia])|(?<=\w[tb])(?:re|er)(?=s?\b)"
    r"|(?:(?<=licen)|(?<=[de]efen)|(?<=offen)|(?<=practi))[cs](?=e)|(?<=\w\w\wel)l(?=ed|ing|er)"
    r"|(?<=log)ue\b|(?<=gram)me(?=s?\b)|(?<=gr)[ae](?=y\b)"
)
_CONTRACTION = re.compile(r"^\w+['’]\w+\W*$")


class _Edit(NamedTuple):
    start: int  # among the source's words
    end: int
    words: list[str]


class Corrections:
    """It holds the language model."""

    def __init__(self, device: str = "cpu") -> None:
        kind = "AutoModelForCausalLM"
        self._model, self._tokenizer = load_encoder(pinned(STYLE_ENCODER), device, kind)

    def __call__(self, protected: Protected, source: str, reply: str) -> str:
        """Give the source with only those of the reply's edits that are corrections."""
        parts = re.split(r"(\s+)", source)
        words, kept = parts[::2], []
        edits = [e for e in _edits(words, reply.split()) if not _is_a_variant(words, e)]
        before = self._logprob(source) if edits else 0
        for edit in edits:
            text = _edited(parts, [edit])
            cost = _FOR_AN_EDIT + _FOR_A_LETTER * OSA.distance(source, text)
            if not protected.lost_terms(source, text) and self._logprob(text) - before > cost:
                kept.append(edit)
        return _edited(parts, kept)

    @torch.inference_mode()
    def _logprob(self, text: str) -> float:
        batch = self._tokenizer(f"\n{text}\n", return_tensors="pt", split_special_tokens=True)
        tokens = batch.input_ids.to(self._model.device)
        logprobs = self._model(tokens, use_cache=False).logits[0, :-1].log_softmax(1)
        return float(logprobs.gather(1, tokens[0, 1:, None]).sum())


def _edits(old: list[str], new: list[str]) -> Iterator[_Edit]:
    """Yield each run of changed words, or word by word where as many come as go."""
    read = written = 0
    for block in matching_blocks(old, new):
        added = new[written : block.b]
        if len(added) == block.a - read:
            yield from (_Edit(read + n, read + n + 1, [word]) for n, word in enumerate(added))
        else:
            yield _Edit(read, block.a, added)
        read, written = block.a + block.size, block.b + block.size


def _is_a_variant(words: list[str], edit: _Edit) -> bool:
    """Say whether an edit only changes the dialect, or spells out a contraction."""
    old, new = " ".join(words[edit.start : edit.end]), " ".join(edit.words)
    is_spelled_out = len(edit.words) > edit.end - edit.start and _CONTRACTION.search(old)
    return bool(is_spelled_out) or _DIALECT.sub("", old) == _DIALECT.sub("", new)


def _edited(parts: list[str], edits: list[_Edit]) -> str:
    """Apply edits to a text's words and spaces, which come in turns. Other spaces stay."""
    spaced = list(map("".join, zip(parts[::2], [*parts[1::2], " "], strict=True)))
    for start, end, words in reversed(edits):
        spaced[start:end] = [f"{word} " for word in words]
    return "".join(spaced).rstrip()
