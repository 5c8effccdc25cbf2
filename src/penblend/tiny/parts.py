"""Text to vectors and back, in batches."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from penblend.gmm_wae.search import Writer, write
from penblend.protocols import Decoding
from penblend.text.sentences import Span
from penblend.tiny.config import LatentConfig
from penblend.tiny.networks.autoencoder import Autoencoder, Network
from penblend.tiny.networks.edit_search import edit, read_content
from penblend.tiny.networks.slots import SlotNetwork
from penblend.training.tokens.seen import Seen
from penblend.training.tokens.sequences import sorted_batches
from penblend.training.tokens.tokenizer import END, Tokenizer

BATCH_ROWS = 256

_GREEDY = Decoding()
_FAITHFUL = 0.8  # the share of characters that a reconstruction must have in common


@dataclass
class LatentParts:
    """The sampler, the rewriter and training all work on these."""

    config: LatentConfig
    tokenizer: Tokenizer
    autoencoder: Autoencoder
    seen: Seen

    def fits(self, text: str) -> bool:
        return self.tokenizer.count(text) <= self.config.max_tokens

    def unfamiliar(self, text: str) -> list[Span]:
        """Find what the model knows nothing of. Pairs teach endings, even of new words."""
        return self.seen.unfamiliar(text, words=not self.config.paired)

    def reconstructs(self, texts: Sequence[str], vectors: Tensor) -> list[bool]:
        """Say whether each text comes back from its vector."""
        if self.autoencoder.content_dim:  # slots hold the tokens as they are
            return [True] * len(texts)
        pairs = zip(texts, self.decode(vectors), strict=True)
        return [Indel.normalized_similarity(*pair) >= _FAITHFUL for pair in pairs]

    def texts(self, tokens: Tensor) -> list[str]:
        return self.lines(tokens.tolist())

    def lines(self, rows: Iterable[Sequence[int]]) -> list[str]:
        """Spell one line for each row, whatever the decoder wrote."""
        return [" ".join(text.splitlines()) for text in self.tokenizer.decode(rows)]

    def encode(self, rows: Sequence[Sequence[int]]) -> Tensor:
        vectors = torch.empty(len(rows), self.autoencoder.dim)
        for places, tokens in sorted_batches(rows, BATCH_ROWS):
            vectors[places] = self.autoencoder.encode(tokens)
        return vectors

    def decode(self, vectors: Tensor) -> list[str]:
        """Decode greedily. A vector with an empty content block is written from its style."""
        slots, condition = self.autoencoder.split(vectors)
        if not isinstance(network := self.autoencoder.network(), SlotNetwork):
            return self.texts(self.write(condition))
        reading = read_content(network, slots, condition[:, None])
        texts = self.texts(edit(network, reading))
        if len(empty := (reading.tokens[:, 0] == END).nonzero()[:, 0]):
            for row, text in zip(empty, self.texts(self.write(condition[empty])), strict=True):
                texts[row] = text
        return texts

    def write(
        self,
        condition: Tensor,
        decoding: Decoding = _GREEDY,
        steer: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        """Write tokens [B, max_tokens + 1]. A row that does not finish in END ran out of room."""
        steps = self.config.max_tokens + 1
        decoding = replace(decoding, min_p=self.config.settings.min_p)
        tokens = torch.empty(len(condition), steps, dtype=torch.long)
        for network, rows in self.autoencoder.route(condition):
            tokens[rows] = write(self._writer(network), condition[rows], steps, decoding, steer)
        return tokens

    def _writer(self, network: Network) -> Writer:
        return network.decoder
