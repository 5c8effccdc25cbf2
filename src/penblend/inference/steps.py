"""Stepping a batch of rows through a model's cache, a token at a time."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from penblend.inference.tokenizer import Tokens

# It takes the new inputs and the rows' state, and returns the next logits and the new cache.
Forward = Callable[[Tensor, "Steps"], tuple[Tensor, Any]]


class Steps:
    """The rows that a search or a sampler is extending, whatever kind of model writes them."""

    logits: Tensor  # [rows, vocabulary], for each row's next token
    is_verifying = False  # then there are logits after every token of the last pass

    def __init__(
        self, forward: Forward, inputs: Tensor, attention_mask: Tensor, cache: Any = None
    ) -> None:
        """`inputs` are tokens [rows, length], or their embeddings, padded on the left."""
        self._forward, self.attention_mask, self.cache = forward, attention_mask, cache
        self.origins = list(range(len(inputs)))  # the first row that each one grew from
        self.written = attention_mask.new_zeros(len(inputs), 0, dtype=torch.long)
        self.logits, self.cache = forward(inputs, self)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Make row n the row `parents[n]`, followed by `tokens[n]`."""
        rows, new = self.written.new_tensor(parents), self.written.new_tensor(tokens)[:, None]
        origins = [self.origins[parent] for parent in parents]
        if origins != self.origins:
            self.cache.reorder_cache(rows)
        elif parents != list(range(len(parents))):  # what an encoder read stays where it is
            getattr(self.cache, "self_attention_cache", self.cache).reorder_cache(rows)
        self.origins, self.written = origins, torch.cat([self.written[rows], new], 1)
        self.attention_mask = torch.nn.functional.pad(self.attention_mask[rows], (0, 1), value=True)
        self.logits, self.cache = self._forward(new, self)

    def repeat(self, parents: list[int]) -> None:
        """Make row n a copy of the row `parents[n]`, without reading anything."""
        rows = self.written.new_tensor(parents)
        self.cache.reorder_cache(rows)
        self.origins, self.written = [self.origins[row] for row in parents], self.written[rows]
        self.attention_mask, self.logits = self.attention_mask[rows], self.logits[rows]

    def verify(self, rows: list[int], rejected: list[int], runs: Sequence[Tokens]) -> None:
        """Keep these rows, less their `rejected` last tokens, and read a run of tokens into each.

        It needs a cache that can skip tokens within a row.
        """
        kept, device = self.written.new_tensor(rows), self.written.device
        self.cache.reorder_cache(kept)
        length = self.attention_mask.shape[1]
        stands = torch.arange(length, device=device) < length - kept.new_tensor(rejected)[:, None]
        new, is_real = (part.to(device) for part in padded(runs, 0, left=True))
        self.attention_mask = torch.cat([self.attention_mask[kept] & stands, is_real], 1)
        self.is_verifying = True
        self.logits, self.cache = self._forward(new, self)

    def positions(self, length: int) -> Tensor:
        """Number the last `length` inputs of each row, not counting its padding."""
        return (self.attention_mask.cumsum(1) - 1).clamp(min=0)[:, -length:]


def padded(rows: Sequence[Tokens], fill: int, left: bool = False) -> tuple[Tensor, Tensor]:
    """Return the tokens [rows, longest] and their attention mask."""
    lengths = torch.tensor(list(map(len, rows)))
    attention_mask = torch.arange(int(lengths.max())) < lengths[:, None]
    attention_mask = attention_mask.flip(1) if left else attention_mask
    tokens = torch.full(attention_mask.shape, fill)
    tokens[attention_mask] = torch.tensor([token for row in rows for token in row])
    return tokens, attention_mask


def embeddings_of(model: Any, inputs: Tensor) -> Tensor:
    """Embed the inputs, unless they are embeddings already."""
    return inputs if inputs.is_floating_point() else model.get_input_embeddings()(inputs)


def causal_forward(model: Any) -> Forward:
    """Run a causal model on its own cache."""
    accepted = inspect.signature(model.forward).parameters
    attends = hasattr(model.config.get_text_config(), "num_attention_heads")

    def forward(inputs: Tensor, steps: Steps) -> tuple[Tensor, Any]:
        length = inputs.shape[1]
        optional = {"position_ids": steps.positions(length), "logits_to_keep": 1}
        output = model(
            inputs_embeds=embeddings_of(model, inputs),
            # A state-space model such as Mamba masks only its new inputs.
            attention_mask=steps.attention_mask if attends else steps.attention_mask[:, -length:],
            cache=steps.cache,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in accepted},
        )
        return output.logits[:, -1].float(), output.cache

    return forward


def encoder_decoder_forward(model: Any, sources: Tensor, source_mask: Tensor) -> Forward:
    """Encode the sources once, and run the decoder over them."""
    encoded = model.get_encoder()(input_ids=sources, attention_mask=source_mask)

    def forward(inputs: Tensor, steps: Steps) -> tuple[Tensor, Any]:
        if steps.cache is not None:  # which holds the keys and values, so only the shape is read
            encoded.last_hidden_state = encoded.last_hidden_state[:1].expand(len(inputs), -1, -1)
        output = model(
            encoder_outputs=encoded,
            attention_mask=source_mask[steps.origins],
            decoder_input_ids=inputs,
            cache=steps.cache,
            use_cache=True,
        )
        return output.logits[:, -1].float(), output.cache

    return forward
