"""A pretrained model, ready to write on the fastest device and numbers that there are."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn

from penblend.inference import shared_prompt
from penblend.inference.drafting import drafted_search
from penblend.inference.int8 import TRIAL_TEXT, has_int8, quantise
from penblend.inference.precision import narrow_on, widen_for_good, widened_in_turn
from penblend.inference.prompt_cache import PromptCache
from penblend.inference.rounding_cache import RoundingCache
from penblend.inference.search import Beam, Hypothesis, SearchTask, beam_search
from penblend.inference.steps import Steps, causal_forward, encoder_decoder_forward, padded
from penblend.inference.tokenizer import BaseTokenizer, Tokens

_BATCH_ROWS = 96  # on a CPU, larger tensors fall out of its caches
_CACHED_NUMBERS = 2**28  # in a batch's keys and values, which is 1 GB
_KEPT_PROMPTS = 2
_SHORTEST_WINDOW = 2048  # our attention has no window, so a model with a shorter one keeps its own


def trial(model: Any, tokenizer: BaseTokenizer) -> Any:
    """Run one pass over a fixed sentence, to see how a model behaves."""
    (tokens,) = tokenizer.encode([TRIAL_TEXT])
    rows = {"input_ids": tokenizer.prompt("", tokens) + (tokens if tokenizer.causal else [])}
    if not tokenizer.causal:
        rows["decoder_input_ids"] = tokenizer.decoder_opening + tokens
    return model(**{name: torch.tensor([row]) for name, row in rows.items()}, use_cache=False)


class Runtime:
    """It rounds the model that it is given, or moves it to a GPU."""

    def __init__(
        self, model: Any, tokenizer: BaseTokenizer, device: str = "cpu", is_stock: bool = False
    ) -> None:
        """A model that `is_stock` holds nothing of the user's, so it is kept rounded on disk."""
        from transformers import AttentionInterface

        AttentionInterface.register(shared_prompt.ATTENTION, shared_prompt.attention)
        self.model, self.tokenizer = model, tokenizer
        config = model.config.get_text_config(decoder=True)
        self.positions: int = getattr(config, "max_position_embeddings", 2**20)
        heads = getattr(config, "num_attention_heads", 1)
        width = (
            config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
        )
        self._batch_tokens = _CACHED_NUMBERS // (2 * width * config.num_hidden_layers)
        self._read_prompt = lru_cache(_KEPT_PROMPTS)(self._prompt_states)
        self._prompts_on_disk: PromptCache | None = None
        rounds, is_wide = device == "cpu" and has_int8(), model.dtype == torch.float32
        cache = RoundingCache(model) if rounds and is_stock else None
        with widened_in_turn(model):
            self.shares_prompts = self._prepared(rounds, cache)
        if rounds or (is_wide and device == "cpu"):
            widen_for_good(model)
        else:
            narrow_on(model, device)
        self._read_prompt.cache_clear()
        self._prompts_on_disk = cache.prompts() if cache else None
        if self.shares_prompts:
            model.set_attn_implementation(shared_prompt.ATTENTION)

    def embed(self, tokens: Tokens | list[Tokens]) -> Tensor:
        """Look up the embeddings of one row of tokens, or of several equally long ones."""
        return self.model.get_input_embeddings()(self._tensor(tokens))

    def embed_padded(self, rows: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Return the embeddings of rows that are padded on the left, and their attention mask."""
        tokens, attention_mask = padded(rows, self.tokenizer.end, left=True)
        return self.embed(tokens.tolist()), attention_mask.to(self.model.device)

    def start(self, shared: Tokens, own: Tensor, attention_mask: Tensor | None = None) -> Steps:
        """Have a causal model read the `shared` tokens, and then each row's `own` embeddings."""
        if attention_mask is None:
            attention_mask = own.new_ones(own.shape[:2], dtype=torch.bool)
        begin = self._start_sharing if self.shares_prompts else self._start_copying
        return begin(shared, own, attention_mask)

    def start_rows(
        self, shared: Tokens, rows: Sequence[Tokens], suffix: Tensor | None = None
    ) -> Steps:
        """Start rows of tokens, each followed by any `suffix` of embeddings.

        Tokens with which all the rows begin, such as a request's first words, are read only once.
        """
        alike = takewhile(lambda column: len({*column}) == 1, zip(*rows, strict=False))
        common = [column[0] for column in alike][: min(map(len, rows)) - 1]
        if not self.shares_prompts or len(rows) == 1:
            common = []
        own, attention_mask = self.embed_padded([row[len(common) :] for row in rows])
        if suffix is not None:
            own = torch.cat([own, suffix.to(own).expand(len(own), -1, -1)], 1)
            attention_mask = nn.functional.pad(attention_mask, (0, len(suffix)), value=True)
        if not common:
            return self.start(shared, own, attention_mask)
        cache = self.start(shared, self.embed([common])).cache.as_prompt()
        return Steps(shared_prompt.shared_prompt_forward(self.model), own, attention_mask, cache)

    def search(
        self,
        tasks: Sequence[SearchTask],
        beam: Beam,
        shared: Tokens,
        suffix: Tensor | None = None,
    ) -> list[list[Hypothesis]]:
        """Search for each task's best continuations, in batches of like lengths.

        The model reads the `shared` tokens, the task's prompt, and any `suffix` of embeddings.
        """
        found: list[list[Hypothesis]] = [[] for _ in tasks]
        for places in self._batches(tasks, beam.width, 0 if self.shares_prompts else len(shared)):
            batch = [tasks[place] for place in places]
            steps = self._start_tasks(batch, shared, suffix)
            taken = steps.attention_mask.shape[1]
            taken += steps.cache.prompt_length if self.shares_prompts else 0
            if beam.width == 1 and self.shares_prompts:
                searched = drafted_search(steps, self.tokenizer, batch, self.positions - taken)
            else:
                searched = beam_search(steps, self.tokenizer, batch, beam, self.positions - taken)
            for place, hypotheses in zip(places, searched, strict=True):
                found[place] = hypotheses
        return found

    def _batches(self, tasks: Sequence[SearchTask], width: int, copied: int) -> Iterator[list[int]]:
        places = sorted(range(len(tasks)), key=lambda place: -len(tasks[place].prompt))
        while places:
            longest = tasks[places[0]]
            tokens = copied + len(longest.prompt) + longest.max_tokens
            size = max(min(self._batch_tokens // tokens, _BATCH_ROWS) // width, 1)
            yield places[:size]
            del places[:size]

    def _start_tasks(
        self, tasks: Sequence[SearchTask], shared: Tokens, suffix: Tensor | None
    ) -> Steps:
        tokenizer = self.tokenizer
        if not tokenizer.causal:
            sources = padded([shared + task.prompt for task in tasks], tokenizer.end)
            forward = encoder_decoder_forward(
                self.model, *(s.to(self.model.device) for s in sources)
            )
            opening = self._tensor([tokenizer.decoder_opening] * len(tasks))
            return Steps(forward, opening, torch.ones_like(opening, dtype=torch.bool))
        return self.start_rows(shared, [task.prompt for task in tasks], suffix)

    def _start_sharing(self, shared: Tokens, own: Tensor, attention_mask: Tensor) -> Steps:
        cache = shared_prompt.SharedPromptCache(self._read_prompt(tuple(shared)), len(shared))
        return Steps(shared_prompt.shared_prompt_forward(self.model), own, attention_mask, cache)

    def _start_copying(self, shared: Tokens, own: Tensor, attention_mask: Tensor) -> Steps:
        """Put the padding before the shared tokens, since not every model can skip it between."""
        inputs = torch.cat([self.embed([shared]).expand(len(own), -1, -1), own], 1)
        attention_mask = nn.functional.pad(attention_mask, (len(shared), 0), value=True)
        attention_mask, order = attention_mask.sort(dim=1, stable=True)
        inputs = inputs.take_along_dim(order[..., None], 1)
        return Steps(causal_forward(self.model), inputs, attention_mask)

    def _prompt_states(self, shared: tuple[int, ...]) -> shared_prompt.PromptStates:
        read = partial(shared_prompt.read_prompt, self.model, self._tensor([list(shared)]))
        return self._prompts_on_disk.states(shared, read) if self._prompts_on_disk else read()

    def _tensor(self, tokens: Tokens | list[Tokens]) -> Tensor:
        return torch.tensor(tokens, dtype=torch.long, device=self.model.device)

    def _prepared(self, rounds: bool, cache: RoundingCache | None) -> bool:
        """Round the model if that is wanted, and say whether its rows can share a prompt."""
        if cache and (notes := cache.restore()):
            return notes["shares_prompts"]
        # This comes before rounding, which would blur the comparison that it makes.
        shares_prompts = self.tokenizer.causal and self._can_share()
        one_pass = partial(trial, self.model, self.tokenizer)
        if cache:
            cache.quantise(one_pass, {"shares_prompts": shares_prompts})
        elif rounds:
            quantise(self.model, one_pass)
        return shares_prompts

    @torch.inference_mode()
    def _can_share(self) -> bool:
        """Say whether the model predicts the same with our attention. One with a state does not."""
        config = self.model.config.get_text_config(decoder=True)
        window = getattr(config, "sliding_window", None) or _SHORTEST_WINDOW
        if window < _SHORTEST_WINDOW or not self.model.is_backend_compatible():
            return False
        (tokens,) = self.tokenizer.encode(["The old bridge over the river was not safe, so we"])
        inputs = self.tokenizer.opening + tokens[:-3], *self.embed_padded([tokens[-3:-1]])

        def probabilities(steps: Steps) -> Tensor:
            steps.advance([0], tokens[-1:])
            return steps.logits.softmax(1)

        usual, expected = config._attn_implementation, probabilities(self._start_copying(*inputs))
        self.model.set_attn_implementation(shared_prompt.ATTENTION)
        found = probabilities(self._start_sharing(*inputs))
        self.model.set_attn_implementation(usual)
        return bool((found - expected).abs().sum() < 1e-3)
