"""First weights from which the LSTMs learn sooner than from PyTorch's. Neither paper has them."""

import torch
from torch import Tensor, nn

from penblend.gmm_wae.decoder import NORMALISED_SIZE
from penblend.gmm_wae.network import MEAN_GAIN, RecurrentNetwork

_STEP = 0.15  # what a token adds to a cell: little enough for tanh to stay nearly straight
_OPEN, _HOLDING = 2.0, 4.0  # gates' biases
_DAMPING = 0.3  # of the random weights, which would otherwise drown the copy
_USUAL_SUM = 3 * _STEP  # a cell's size after nine tokens
_VECTOR_SIZE = 0.5
_RIGHT_LOGIT = 8


@torch.no_grad()
def start_remembering(lstm: nn.LSTM, tokens: int) -> None:
    """Open the forget gates (Tallec and Ollivier 2018), or a cell loses half at each token."""
    let_in, forget, _, _ = lstm.get_parameter("bias_ih_l0").chunk(4)
    let_in.copy_(-forget.uniform_(1, tokens).log_())


@torch.no_grad()
def start_copying(network: RecurrentNetwork, latent: int) -> None:
    """Make the network a rough linear autoencoder, which training then only has to refine.

    With W x a token's code and U a rotation, the forward reader holds Σ W x_t, and the backward
    one Σ Uᵗ W x_t. The decoder takes each token that it has written off both sums, and turns the
    second back, so that the next token's code is always the one that is not rotated.
    """
    decoder, reader = network.decoder, network.reader
    width, embedding = reader.ahead.hidden_size, decoder.embedding.embedding_dim
    hidden = decoder.lstm.hidden_size
    n = min(width, hidden // 2, latent // 2)
    if decoder.first_state is None or not n:
        return
    summed, turned, same = slice(0, n), slice(n, 2 * n), torch.eye(n)
    codes = torch.randn(2, n, embedding) * _STEP / (NORMALISED_SIZE * embedding**0.5)
    rotation = nn.init.orthogonal_(torch.empty(n, n))
    _set_cells(reader.ahead, summed, codes[0])
    _set_cells(reader.back, summed, codes[1], rotation)
    _set_cells(decoder.lstm, summed, -codes[0])
    _set_cells(decoder.lstm, turned, -rotation.T @ codes[1], rotation.T)

    norm, head = network.to_latent
    norm.get_parameter("weight").fill_(1 / MEAN_GAIN)
    to_mean = _cleared(head, slice(0, 2 * n))
    to_mean[summed, :n] = to_mean[turned, width : width + n] = _VECTOR_SIZE * same
    # The first step turns the state back too, though nothing has been written.
    _cleared(decoder.first_state, turned)[:, turned] = _USUAL_SUM / _VECTOR_SIZE * rotation
    cells = slice(hidden, hidden + n)
    _cleared(decoder.first_state, cells)[:, summed] = _USUAL_SUM / _VECTOR_SIZE * same
    for unused in slice(hidden + n, hidden + 2 * n), summed:
        _cleared(decoder.first_state, unused)
    gain = _RIGHT_LOGIT * NORMALISED_SIZE * embedding**0.5 / (n * _STEP**2)
    decoder.project.weight[:, : 2 * n] = gain * torch.cat([codes[0] / 2, codes[1]]).T


def _set_cells(lstm: nn.LSTM, cells: slice, code: Tensor, rotation: Tensor | None = None) -> None:
    """Make the cells add `code` times each input to what they hold, after any `rotation`."""
    from_input, from_state, bias, second_bias = (
        weight.unflatten(0, (4, -1))[:, cells] for weight in lstm.parameters()
    )  # each by gate: in, forget, new, out
    from_input.mul_(_DAMPING)
    from_state.mul_(_DAMPING)[2].zero_()
    second_bias.zero_()
    gates = torch.tensor([0, _HOLDING, 0, _OPEN] if rotation is None else [_OPEN, -_OPEN, 0, _OPEN])
    bias.copy_(gates[:, None])
    let_in, _, _, let_out = gates.sigmoid()
    from_input[2, :, : code.shape[1]] = code / let_in
    if rotation is not None:
        from_state[2, :, cells] = rotation / (let_in * let_out)


def _cleared(layer: nn.Module, rows: slice) -> Tensor:
    layer.get_parameter("bias")[rows] = 0
    return layer.get_parameter("weight")[rows].zero_()
