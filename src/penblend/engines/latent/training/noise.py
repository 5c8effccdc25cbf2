"""Input noise: what a denoising autoencoder learns to undo decides how it rewrites."""

from collections.abc import Callable
from random import Random

from penblend.tokens.tokenizer import Word

# (words, their style, randomness) -> (noised words, the style that they now lean to)
Noise = Callable[[list[Word], int, Random], tuple[list[Word], int]]


def no_noise(words: list[Word], style: int, random: Random) -> tuple[list[Word], int]:
    return words, style


def deletion(rate: float) -> Noise:
    def delete(words: list[Word], style: int, random: Random) -> tuple[list[Word], int]:
        return [word for word in words if random.random() >= rate] or words, style

    return delete
