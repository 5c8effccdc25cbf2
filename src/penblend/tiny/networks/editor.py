"""The content block's reader: at each slot, keep it, delete it, replace it or insert before it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.decoder import Decoder
from penblend.gmm_wae.network import BiLSTM
from penblend.tiny.config import Settings
from penblend.tiny.controls import CONTROL_FEATURES
from penblend.training.tokens.edits import ACTIONS, DELETE, INSERT, KEEP, REPLACE

NO_ACTION = -1  # pads a script


class Editor(nn.Module):
    def __init__(self, settings: Settings, controlled: bool, context: int = 0) -> None:
        super().__init__()
        width = settings.hidden
        self.scale = settings.slot**0.5
        self.controls = CONTROL_FEATURES * controlled
        inputs = settings.slot + settings.latent + context + self.controls
        self.reader = BiLSTM(inputs, settings.encoder)
        self.from_slots = nn.Linear(2 * settings.encoder + inputs, width)
        self.from_state = nn.Linear(width, width, bias=False)
        self.from_previous = nn.Embedding(len(ACTIONS), width)
        nn.init.normal_(self.from_previous.weight, std=0.3)
        self.choose = nn.Linear(width, len(ACTIONS))
        self.from_action = nn.Embedding(len(ACTIONS), width)
        nn.init.normal_(self.from_action.weight, std=0.3)
        self.correct = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, settings.embedding)
        )
        self.dropout = nn.Dropout(settings.dropout)

    def read(
        self,
        slots: Tensor,
        lengths: Tensor,
        shift: Tensor,
        context: Tensor,
        controls: Tensor | None,
    ) -> Tensor:
        """Read slots into memory [B, S, hidden]. `shift` is the style asked for, less theirs."""
        given = shift.new_zeros(self.controls) if controls is None else controls
        asked = torch.cat([shift, given.expand(len(shift), -1)], 1)[:, None]
        inputs = torch.cat([slots * self.scale, asked.expand(-1, slots.shape[1], -1), context], -1)
        return self.from_slots(self.dropout(torch.cat([*self.reader(inputs, lengths), inputs], -1)))

    def consider(self, memory: Tensor, states: Tensor, previous: Tensor) -> Tensor:
        """Join the slot in view, the words written so far and the last action: [N, hidden]."""
        return F.gelu(memory + self.from_state(states) + self.from_previous(previous))

    def correction(self, considered: Tensor, action: Tensor) -> Tensor:
        """Give what the slots add to the language model's guess at a new token."""
        return self.correct(considered + self.from_action(action))

    def loss(
        self,
        decoder: Decoder,
        memory: Tensor,
        states: Tensor,
        latent: Tensor,
        script: Tensor,
        target: Tensor,
    ) -> Tensor:
        """Sum the cross-entropy of the scripts' actions and of the tokens that they write."""
        real = script != NO_ACTION
        reads, writes = (script != INSERT).long(), (script != DELETE).long()
        row = real.nonzero()[:, 0]
        read, written = (reads.cumsum(1) - reads)[real], (writes.cumsum(1) - writes)[real]
        previous, action = F.pad(script[:, :-1], (1, 0), value=KEEP)[real], script[real]
        states = states.flatten(0, 1).index_select(0, row * states.shape[1] + written)
        memory = memory.flatten(0, 1).index_select(0, row * memory.shape[1] + read)
        considered = self.consider(memory, states, previous)
        new = (action >= REPLACE).nonzero()[:, 0]
        correction = self.correction(considered[new], action[new])
        writing = decoder.loss(states[new], latent[row[new]], target[row, written][new], correction)
        return F.cross_entropy(self.choose(considered), action, reduction="sum") + writing
