"""The thesis's network (§4.1): a BiLSTM reads a sentence into a Gaussian, and an LSTM decodes."""

import torch
from torch import Tensor, nn

from penblend.gmm_wae.decoder import Decoder
from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.training.tokens.tokenizer import END

MEAN_GAIN = 3


class BiLSTM(nn.Module):
    """Padding cannot affect it. On a CPU, two one-way LSTMs are much faster than packing."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, width, batch_first=True)
        self.back = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, inputs: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """Give each direction's states [B, T, width], for rows that run to position `last` [B]."""
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirror = (last[:, None] - torch.arange(inputs.shape[1], device=inputs.device)).clamp(min=0)
        return self.ahead(inputs)[0], self.back(inputs[rows, mirror])[0][rows, mirror]


class GaussianHead(nn.Linear):
    """Unlike the thesis, it amplifies the mean, to stand out from the noise from the first step."""

    def __init__(self, inputs: int, latent: int) -> None:
        super().__init__(inputs, 2 * latent)

    def forward(self, input: Tensor) -> Tensor:
        mean, log_std = super().forward(input).chunk(2, -1)
        return torch.cat([MEAN_GAIN * mean, log_std / MEAN_GAIN], -1)


class RecurrentNetwork(nn.Module):
    """The whole sentence passes through the latent block. The encoder never sees the label."""

    def __init__(self, settings: AutoencoderSettings, vocabulary: int, condition: int) -> None:
        super().__init__()
        self.decoder = Decoder(settings, vocabulary, condition, normalises=settings.copying)
        self.reader = BiLSTM(settings.embedding, settings.encoder)
        self.to_latent = nn.Sequential(
            nn.LayerNorm(2 * settings.encoder), GaussianHead(2 * settings.encoder, settings.latent)
        )

    def posterior(self, tokens: Tensor) -> Tensor:
        """Give the mean and the log deviation of q(z | x), side by side: [B, 2 * latent]."""
        last = ((tokens != END).sum(1) - 1).clamp(min=0)
        ahead, back = self.reader(self.decoder.embed(tokens), last)
        rows = torch.arange(len(last), device=last.device)
        return self.to_latent(torch.cat([ahead[rows, last], back[:, 0]], -1))
