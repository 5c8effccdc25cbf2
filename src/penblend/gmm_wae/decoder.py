"""The thesis's decoder (§4.3): an LSTM that starts from z, and reads z again at each step."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.training.cross_entropy import linear_cross_entropy
from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END

NORMALISED_SIZE = 0.3
_MANY_ROWS = 64
_BLOCK_ROWS = 256  # whose logits fit in the cache

State = tuple[Tensor, Tensor]  # an LSTM's output and cell, each [B, hidden]


class Decoder(nn.Module):
    """Unlike the thesis, it writes subwords, and ties its output layer to its embeddings."""

    def __init__(
        self,
        settings: AutoencoderSettings,
        vocabulary: int,
        condition: int,
        normalises: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, settings.embedding)
        nn.init.normal_(self.embedding.weight, std=settings.embedding**-0.5)
        self.scale = settings.embedding**0.5
        self.normalises = normalises
        self.feeds_inputs = settings.latent_feed != "state"
        joined = condition * self.feeds_inputs
        self.first_state = (
            nn.Linear(condition, 2 * settings.hidden) if settings.latent_feed != "inputs" else None
        )
        self.lstm = nn.LSTM(settings.embedding + joined, settings.hidden, batch_first=True)
        self.project = nn.Linear(settings.hidden + joined, settings.embedding)
        self.bias = nn.Parameter(torch.zeros(vocabulary))
        self.dropout = nn.Dropout(settings.dropout)
        self.unwritable = [END]  # outputs that cannot stand inside a sentence

    def embed(self, tokens: Tensor) -> Tensor:
        if self.normalises:  # embeddings grow in training, and would saturate the cells that copy
            return NORMALISED_SIZE * F.layer_norm(
                self.embedding(tokens), [self.embedding.embedding_dim]
            )
        return self.embedding(tokens) * self.scale

    def start(self, condition: Tensor) -> State:
        if self.first_state is None:
            zeros = condition.new_zeros(len(condition), self.lstm.hidden_size)
            return zeros, zeros.clone()
        output, cell = self.first_state(condition).chunk(2, -1)
        return output.tanh(), cell

    def forward(self, target: Tensor, condition: Tensor, word_dropout: float = 0) -> Tensor:
        """Give the states [B, T, hidden] from which `target` [B, T] is predicted."""
        inputs = self.dropout(self.embed(F.pad(target[:, :-1], (1, 0), value=END)))
        if word_dropout:
            inputs = inputs * (torch.rand_like(inputs[..., :1]) >= word_dropout)
        inputs = self._join(inputs, condition[:, None].expand(-1, target.shape[1], -1))
        output, cell = (part[None].contiguous() for part in self.start(condition))
        return self.dropout(self.lstm(inputs, (output, cell))[0])

    def step(self, token: Tensor, state: State, condition: Tensor) -> State:
        from_inputs, from_state, *biases = self.lstm.all_weights[0]
        if len(token) < _MANY_ROWS:
            inputs = self._join(self.embed(token), condition)
            return torch.lstm_cell(inputs, state, from_inputs, from_state, *biases)
        # What depends on the token alone is computed once for each different token.
        different, place = token.unique(return_inverse=True)
        from_token, from_condition = from_inputs.tensor_split([self.embedding.embedding_dim], 1)
        gates = F.linear(self.embed(different), from_token, biases[0] + biases[1])[place]
        gates.addmm_(state[0], from_state.T)
        if self.feeds_inputs:
            gates.addmm_(condition, from_condition.T)
        let_in, forget, new, let_out = gates.chunk(4, 1)
        cell = torch.addcmul(forget.sigmoid() * state[1], let_in.sigmoid(), new.tanh())
        return let_out.sigmoid() * cell.tanh(), cell

    def logits(self, states: Tensor, condition: Tensor, correction: Tensor | float = 0) -> Tensor:
        """Score every next token [N, vocabulary]."""
        wanted = self.project(self._join(states, condition)) + correction
        return F.linear(wanted, self.embedding.weight, self.bias)

    def loss(
        self, states: Tensor, condition: Tensor, target: Tensor, correction: Tensor | float = 0
    ) -> Tensor:
        """Sum the cross-entropy of `target` [N] under `logits`."""
        wanted = self.project(self._join(states, condition)) + correction
        return linear_cross_entropy(wanted, self.embedding.weight, self.bias, target)

    def log_likelihood(self, tokens: Tensor, condition: Tensor) -> Tensor:
        """Score whole sentences [B, T], end marks included."""
        return self._summed_log_p(self(tokens, condition), condition, tokens)

    def _summed_log_p(self, states: Tensor, condition: Tensor, tokens: Tensor) -> Tensor:
        real = through_end(tokens)
        states, rows, targets = states[real], real.nonzero()[:, 0], tokens[real]
        blocks = zip(*(part.split(_BLOCK_ROWS) for part in (states, rows, targets)), strict=True)
        surprises = [
            F.cross_entropy(self.logits(block, condition[row]), target, reduction="none")
            for block, row, target in blocks
        ]
        return states.new_zeros(len(tokens)).index_add(0, rows, -torch.cat(surprises))

    def _join(self, features: Tensor, condition: Tensor) -> Tensor:
        return torch.cat([features, condition], -1) if self.feeds_inputs else features
