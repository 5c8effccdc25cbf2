"""GMM-WAE's loss (eq. 4.4) for a student: a sentence from its encoding, and MMD.

An encoding's noise is fixed, so the auxiliary KL (eq. 4.3) has nothing to do.
"""

from typing import Any

import torch
from torch import Tensor, nn

from penblend.gmm_wae.mmd import mmd_squared
from penblend.inference.loading import embedding_width
from penblend.inference.tokenizer import BaseTokenizer
from penblend.pretrained.styled.dataset import Batch
from penblend.pretrained.styled.parts import Prefix
from penblend.training.finetuning.objective import Objective, TokenBatch

_HARD_NEGATIVES = 48  # many tokens can come next in a new sentence, where few can in a rewrite
_NOISE = 0.7  # of an encoding, in its Gaussian's deviations


class StyledObjective(nn.Module):
    def __init__(
        self, model: Any, tokenizer: BaseTokenizer, prefix: Prefix, mmd: float, on_cpu: bool
    ) -> None:
        super().__init__()
        self.decoder, self.prefix, self.mmd = Objective(model, tokenizer, on_cpu), prefix, mmd
        self.decoder.hard_negatives = min(_HARD_NEGATIVES, tokenizer.size)
        width = embedding_width(model)
        self.encoder = nn.Linear(width, prefix.projection.in_features, bias=False)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        offsets = self._encoded(batch)
        apart = mmd_squared(offsets, torch.randn_like(offsets), batch.styles)
        # A rewrite is led by its style's mean, since its source says the rest.
        offsets = offsets * ~batch.rewrites[:, None]
        return self.written(batch, offsets) | {"mmd": self.mmd * apart}

    def written(self, batch: Batch, offsets: Tensor) -> dict[str, Tensor]:
        """Score the rows from `offsets` [B, latent], which are in their Gaussians' deviations."""
        leading = self.prefix(self.prefix.prior.sample(batch.styles, offsets)).flatten(0, 1)

        def lead(table: nn.Module, tokens: Any, vectors: Tensor) -> Tensor:
            return vectors.index_put((batch.leading,), leading.to(vectors.dtype))

        rows = TokenBatch(batch.inputs, batch.attention_mask, None, batch.labels, batch.repeated)
        with self.decoder.model.get_input_embeddings().register_forward_hook(lead):
            return self.decoder(rows, 0)

    def _encoded(self, batch: Batch) -> Tensor:
        """Encode the mean of a sentence's embeddings, less that of its style's rows."""
        said = batch.attention_mask & (batch.leading.flip(1).cumsum(1).flip(1) == 0)
        vectors = self.decoder.model.get_input_embeddings()(batch.inputs) * said[..., None]
        bags = vectors.sum(1) / said.sum(1, keepdim=True)
        same = (batch.styles[:, None] == batch.styles).to(bags.dtype)
        centred = bags - same @ bags / same.sum(1, keepdim=True)
        codes = nn.functional.normalize(self.encoder(centred), dim=1)
        size = ((1 - _NOISE**2) * codes.shape[1]) ** 0.5
        return size * codes + _NOISE * torch.randn_like(codes)
