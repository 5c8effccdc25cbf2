"""An autoencoder that owes nothing to penblend, and a mapping learned over it.

Run it with `python examples/word_codec.py`.
"""

import hashlib
from itertools import product

import numpy as np

import penblend


class WordCodec:
    """Each word is a random unit vector, and a sentence is its words' vectors side by side."""

    def __init__(self, texts, width=24):
        self.words = ["", *sorted({word for text in texts for word in text.split()})]
        self.length = max(len(text.split()) for text in texts)
        table = np.random.default_rng(0).normal(size=(len(self.words), width))
        self.table = (table / np.linalg.norm(table, axis=1, keepdims=True)).astype(np.float32)
        self.dim = self.length * width
        # Optional: it lets a mapping be saved, and refuse any other autoencoder.
        self.fingerprint = hashlib.sha256(
            repr((self.words, self.length, width)).encode()
        ).hexdigest()

    def encode(self, texts):
        rows = [[self.words.index(word) for word in text.split()] for text in texts]
        padded = [row + [0] * (self.length - len(row)) for row in rows]
        return self.table[padded].reshape(len(texts), self.dim)

    def decode(self, vectors):
        nearest = (vectors.reshape(len(vectors), self.length, -1) @ self.table.T).argmax(2)
        return [" ".join(self.words[word] for word in row if word) for row in nearest]


def archaic_pairs():
    subjects = {"thou hast": "you have", "he hath": "he has", "ye have": "you have"}
    verbs = {"seen": "seen", "slain": "killed", "spoken of": "spoken of", "smitten": "struck"}
    owners = {"thy": "your", "mine": "my", "the": "the"}
    things = {word: word for word in ["ox", "enemy", "king", "lamb", "servant", "lion"]}
    for parts in product(*(table.items() for table in (subjects, verbs, owners, things))):
        yield tuple(" ".join(side) for side in zip(*parts, strict=True))


if __name__ == "__main__":
    pairs = list(archaic_pairs())
    unseen = pairs[::50]
    codec = WordCodec([text for pair in pairs for text in pair])
    mapping = penblend.fit_mapping(codec, [pair for pair in pairs if pair not in unseen], steps=600)
    for source, _ in unseen:
        print(source, "->", *mapping.rewrite(source))
