"""A reader that padding cannot affect."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Two one-way LSTMs: on a CPU, much faster than one over packed sequences."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, width, batch_first=True)
        self.back = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, inputs: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's states [B, T, width], for rows that run to position `last` [B]."""
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirror = (last[:, None] - torch.arange(inputs.shape[1], device=inputs.device)).clamp(min=0)
        return self.ahead(inputs)[0], self.back(inputs[rows, mirror])[0][rows, mirror]
