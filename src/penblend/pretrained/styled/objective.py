"""GMM-WAE's loss: a sentence from its own encoding, which is held to its style's Gaussian."""

from typing import Any

import torch
from torch import Tensor, nn

from penblend.gmm_wae.mmd import mmd_squared
from penblend.inference.loading import embedding_width
from penblend.inference.tokenizer import BaseTokenizer
from penblend.pretrained.styled.dataset import Batch
from penblend.pretrained.styled.prefix import Prefix
from penblend.training.finetuning.objective import Objective

_RIVALS = 48  # many tokens can come next in a new sentence, where few can in a rewrite
_NOISE = 0.7  # of an encoding, in its Gaussian's deviations


class StyledObjective(nn.Module):
    def __init__(
        self, model: Any, tokenizer: BaseTokenizer, prefix: Prefix, mmd: float, on_cpu: bool
    ) -> None:
        super().__init__()
        self.decoder, self.prefix, self.mmd = Objective(model, tokenizer, on_cpu), prefix, mmd
        self.decoder.hard_negatives = min(_RIVALS, tokenizer.size)
        width = embedding_width(model)
        self.encoder = nn.Linear(width, prefix.projection.in_features, bias=False)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        offsets = self._encoded(batch)
        apart = mmd_squared(offsets, torch.randn_like(offsets), batch.styles)
        # A rewrite is led by its style's mean, since its source says the rest.
        offsets = offsets * ~batch.rewrites[:, None]
        return self.written(batch, offsets) | {"mmd": self.mmd * apart}

    def written(self, batch: Batch, offsets: Tensor) -> dict[str, Tensor]:
        """`offsets` [B, latent] are from each row's mean, in its Gaussian's deviations."""
        mean, log_std = self.prefix.prior.of(batch.styles)
        leading = self.prefix(mean + log_std.exp() * offsets).flatten(0, 1)

        def lead(table: nn.Module, tokens: Any, vectors: Tensor) -> Tensor:
            return vectors.index_put((batch.leading,), leading.to(vectors.dtype))

        with self.decoder.model.get_input_embeddings().register_forward_hook(lead):
            return self.decoder(batch, 0)

    def _encoded(self, batch: Batch) -> Tensor:
        """From the mean of the sentence's own embeddings, less that of its style's other rows."""
        said = batch.attention_mask & (batch.leading.flip(1).cumsum(1).flip(1) == 0)
        vectors = self.decoder.model.get_input_embeddings()(batch.inputs) * said[..., None]
        bags = vectors.sum(1) / said.sum(1, keepdim=True)
        same = (batch.styles[:, None] == batch.styles).to(bags.dtype)
        centred = bags - same @ bags / same.sum(1, keepdim=True)
        codes = nn.functional.normalize(self.encoder(centred), dim=1)
        size = ((1 - _NOISE**2) * codes.shape[1]) ** 0.5
        return size * codes + _NOISE * torch.randn_like(codes)
