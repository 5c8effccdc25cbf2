"""A pretrained model, ready to write on the fastest device and numbers that there are."""

import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor, nn

from penblend.inference import shared_prompt
from penblend.inference.devices import moved
from penblend.inference.drafting import drafted_search
from penblend.inference.int8 import TRIAL_TEXT, has_int8, quantise, wide_layers
from penblend.inference.memory import released_in_turn
from penblend.inference.phases import phase
from penblend.inference.precision import (
    faster_than_bfloat16,
    half_on,
    narrow,
    widen_for_good,
    widened_in_turn,
)
from penblend.inference.rounding_cache import RoundingCache
from penblend.inference.search import Beam, Hypothesis, SearchTask, beam_search
from penblend.inference.steps import Steps, causal_forward, encoder_decoder_forward, padded
from penblend.inference.tokenizer import BaseTokenizer, Tokens

_BATCH_ROWS = 96  # on a CPU, larger tensors fall out of its caches
_CACHED_NUMBERS = 2**28  # in a batch's keys and values, which is 1 GB
_KEPT_PROMPTS = 2
_SHORTEST_WINDOW = 2048  # our attention has no window, so a model with a shorter one keeps its own
_ATTENTION_PASSES = 5  # a start and a step with each attention, and ours reads the prompt apart
_CHAT_MODEL = "the chat model"  # the only stock model that writes

_log = logging.getLogger("penblend")


def trial(model: Any, tokenizer: BaseTokenizer) -> Any:
    """Run one pass over a fixed sentence, to see how a model behaves."""
    (tokens,) = tokenizer.encode([TRIAL_TEXT])
    rows = {"input_ids": tokenizer.prompt("", tokens) + (tokens if tokenizer.causal else [])}
    if not tokenizer.causal:
        rows["decoder_input_ids"] = tokenizer.decoder_opening + tokens
    return model(**{name: torch.tensor([row]) for name, row in rows.items()}, use_cache=False)


class Runtime:
    """It rounds the model that it is given, or moves it to a GPU, and then starts its rows."""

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
        self._forward_sharing = shared_prompt.shared_prompt_forward(model)
        cache = RoundingCache(model, _CHAT_MODEL) if is_stock and has_int8() else None
        noted = cache.note() if cache else None
        # This comes before rounding, which would blur the comparison that it makes.
        self.shares_prompts = self._can_share() if noted is None else noted
        self._place(device, cache)
        if cache and noted is None:
            cache.keep_note(self.shares_prompts)
        if self.shares_prompts:
            model.set_attn_implementation(shared_prompt.ATTENTION)

    def embed(self, tokens: Tokens | list[Tokens]) -> Tensor:
        """Look up the embeddings of one row of tokens, or of several equally long ones."""
        return self.model.get_input_embeddings()(self._tensor(tokens))

    def embed_padded(self, rows: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Return the embeddings of rows that are padded on the left, and their attention mask."""
        tokens, attention_mask = padded(rows, self.tokenizer.end, left=True)
        return self.embed(tokens.tolist()), attention_mask.to(self.model.device)

    def start(self, shared: Tokens, inputs: Tensor, attention_mask: Tensor | None = None) -> Steps:
        """Have a causal model read the `shared` tokens, and then each row's embeddings."""
        if attention_mask is None:
            attention_mask = inputs.new_ones(inputs.shape[:2], dtype=torch.bool)
        if self.shares_prompts:
            cache = shared_prompt.SharedPromptCache(self._read_prompt(tuple(shared)), len(shared))
            return Steps(self._forward_sharing, inputs, attention_mask, cache)
        inputs = torch.cat([self.embed([shared]).expand(len(inputs), -1, -1), inputs], 1)
        attention_mask = nn.functional.pad(attention_mask, (len(shared), 0), value=True)
        # The padding goes before the shared tokens, since not every model can skip it between.
        attention_mask, order = attention_mask.sort(dim=1, stable=True)
        inputs = inputs.take_along_dim(order[..., None], 1)
        return Steps(causal_forward(self.model), inputs, attention_mask)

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
        inputs, attention_mask = self.embed_padded([row[len(common) :] for row in rows])
        if suffix is not None:
            inputs = torch.cat([inputs, suffix.to(inputs).expand(len(inputs), -1, -1)], 1)
            attention_mask = nn.functional.pad(attention_mask, (0, len(suffix)), value=True)
        if not common:
            return self.start(shared, inputs, attention_mask)
        cache = self.start(shared, self.embed([common])).cache.as_prompt()
        return Steps(self._forward_sharing, inputs, attention_mask, cache)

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
            steps = self._start_prompts([task.prompt for task in batch], shared, suffix)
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

    def _start_prompts(
        self, prompts: Sequence[Tokens], shared: Tokens, suffix: Tensor | None = None
    ) -> Steps:
        tokenizer = self.tokenizer
        if not tokenizer.causal:
            sources = padded([shared + prompt for prompt in prompts], tokenizer.end)
            forward = encoder_decoder_forward(
                self.model, *(s.to(self.model.device) for s in sources)
            )
            opening = self._tensor([tokenizer.decoder_opening] * len(prompts))
            return Steps(forward, opening, torch.ones_like(opening, dtype=torch.bool))
        return self.start_rows(shared, prompts, suffix)

    def _prompt_states(self, shared: tuple[int, ...]) -> shared_prompt.PromptStates:
        return shared_prompt.read_prompt(self.model, self._tensor([list(shared)]))

    def _tensor(self, tokens: Tokens | list[Tokens]) -> Tensor:
        return torch.tensor(tokens, dtype=torch.long, device=self.model.device)

    def _place(self, device: str, cache: RoundingCache | None) -> None:
        """Take the first that works of the GPU, 8 bits, and the CPU's fastest floating point."""
        model, is_wide = self.model, self.model.dtype == torch.float32
        choices = [] if device == "cpu" else [(device, half_on(device))]
        if not has_int8() and not is_wide:
            choices += [("cpu", dtype) for dtype in faster_than_bfloat16()]
        if choices:
            predict = partial(self._probabilities, self.shares_prompts)
            with phase(f"Trying a model on {device}"):
                with released_in_turn(model), widened_in_turn(model):
                    expected = predict()
                if any(moved(model, *choice, predict, expected) for choice in choices):
                    return
        if has_int8():
            self._round(cache)
        if has_int8() or is_wide:
            widen_for_good(model)
        else:
            narrow(model)

    def _round(self, cache: RoundingCache | None) -> None:
        def one_pass() -> None:
            with widened_in_turn(self.model):
                trial(self.model, self.tokenizer)

        if not cache:
            quantise(self.model, one_pass)
        elif not cache.restore() and wide_layers(self.model):
            _log.info("Rounding %s to 8 bits, which only its first run does.", _CHAT_MODEL)
            cache.quantise(one_pass)

    def _can_share(self) -> bool:
        """Say whether the model predicts the same with our attention. One with a state does not."""
        model = self.model
        config = model.config.get_text_config(decoder=True)
        window = getattr(config, "sliding_window", None) or _SHORTEST_WINDOW
        is_suited = self.tokenizer.causal and model.is_backend_compatible()
        if not is_suited or window < _SHORTEST_WINDOW:
            return False

        def count_pass(*_: Any) -> None:
            advance(1)

        with (
            phase("Trying a model's attention", "passes", _ATTENTION_PASSES) as advance,
            model.register_forward_hook(count_pass),
            released_in_turn(model),
            widened_in_turn(model),
        ):
            difference = self._probabilities(True) - self._probabilities(False)
        return bool(difference.abs().sum() < 1e-3)

    @torch.inference_mode()
    def _probabilities(self, shares_prompts: bool) -> Tensor:
        """Predict a fixed sentence's next token, as a search would with `shares_prompts` so set."""
        (tokens,) = self.tokenizer.encode(["The old bridge over the river was not safe, so we"])
        usual = self.model.config.get_text_config(decoder=True)._attn_implementation
        self.shares_prompts = shares_prompts
        if shares_prompts:
            self.model.set_attn_implementation(shared_prompt.ATTENTION)
        try:
            steps = self._start_prompts([tokens[-3:-1]], self.tokenizer.opening + tokens[:-3])
            steps.advance([0], tokens[-1:])
            return steps.logits.softmax(1)
        finally:
            self._read_prompt.cache_clear()
            if shares_prompts:
                self.model.set_attn_implementation(usual)
