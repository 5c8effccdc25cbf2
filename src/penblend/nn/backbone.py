"""A frozen pretrained model from Hugging Face. No other module calls `transformers`."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.extras import require_extra

Adjust = Callable[[int, Tensor], Tensor]  # (a decoder block's number, its output) -> a new output

_WIDE = 256  # below this, bfloat16 saves no time

# A variable of the calling thread, since threads and models share one backbone.
_ADJUST: ContextVar[Adjust | None] = ContextVar("adjust", default=None)


def _adjusted(number: int, block: nn.Module, inputs: Any, output: Any) -> Any:
    if (adjust := _ADJUST.get()) is None:
        return output
    if isinstance(output, tuple):
        return adjust(number, output[0]), *output[1:]
    return adjust(number, output)


def _suits_bfloat16(width: int) -> bool:
    """A CPU that has it multiplies several times faster so, and any other far more slowly."""
    return width >= _WIDE and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Memory(NamedTuple):
    """What a decoder attends to."""

    states: Tensor  # [B, S, width]
    real: Tensor  # [B, S]


class Backbone:
    """Not a module, so that no state dict, optimiser or `train()` reaches it. Ids are its own."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, config = model.eval().requires_grad_(False), model.config
        self.definition: str = tokenizer.backend_tokenizer.to_str()
        self.end: int = tokenizer.eos_token_id
        self.marks = [
            i for i in tokenizer.all_special_ids if i != tokenizer.unk_token_id or i == self.end
        ]
        if config.is_encoder_decoder:
            self._encoder, self._decoder = model.get_encoder(), model.get_decoder()
            self._opening = tokenizer("").input_ids[:-1]
            self.start = [config.decoder_start_token_id, *self._opening]
        else:
            self._encoder, self._decoder = None, model.base_model
            self.start = [self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id]
        blocks = max((m for m in self._decoder.modules() if isinstance(m, nn.ModuleList)), key=len)
        for number, block in enumerate(blocks):
            block.register_forward_hook(partial(_adjusted, number))
        self.layers, self.width = len(blocks), self.embeddings.shape[1]
        self.output_scale = self.width**-0.5 if getattr(config, "scale_decoder_outputs", 0) else 1
        self.digest = _digest(model)
        self.dtype = torch.bfloat16 if _suits_bfloat16(self.width) else torch.float32
        for layer in model.base_model.modules():
            weight = getattr(layer, "weight", None)
            is_matrix = isinstance(weight, Tensor) and weight.ndim == 2
            if is_matrix and not isinstance(layer, nn.Embedding):
                layer.to(torch.float32 if weight is self.output_embeddings else self.dtype)
        # A base that has a mask token was pretrained to write its input out with the gaps filled.
        self.gap: int | None = tokenizer.mask_token_id if config.is_encoder_decoder else None
        # To write from nothing, a decoder attends to what its encoder makes of a blank.
        blank = self.end if self.gap is None else self.gap
        self._blank = self.read(torch.tensor([[blank, self.end]]), torch.tensor([1]))[:, :1]

    @property
    def embeddings(self) -> Tensor:
        return self.model.get_input_embeddings().weight

    @property
    def output_embeddings(self) -> Tensor:
        return self.model.get_output_embeddings().weight

    @torch.no_grad()
    def read(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """A state [B, S, width] for each token and the end mark; a causal one is from before it."""
        if self._encoder is None:
            return self.decode(ids[:, :-1])[0]
        return self.memory(ids, lengths).states[:, len(self._opening) :]

    @torch.no_grad()
    def memory(self, ids: Tensor, lengths: Tensor) -> Memory:
        ids, last = _after(self._opening, ids), lengths + len(self._opening)
        real = torch.arange(ids.shape[1], device=ids.device) <= last[:, None]
        with self._precision(ids):
            states = self._encoder(input_ids=ids, attention_mask=real).last_hidden_state
        return Memory(states.float(), real)

    def decode(
        self,
        ids: Tensor,
        adjust: Adjust | None = None,
        memory: Memory | None = None,
        cache: Any = None,
        caching: bool = False,
    ) -> tuple[Tensor, Any]:
        """The state after each id, and with no `cache` the one before them all; and a new cache."""
        inputs: dict[str, Any] = {"input_ids": _after(self.start if cache is None else [], ids)}
        if memory is not None:
            inputs["encoder_hidden_states"], inputs["encoder_attention_mask"] = memory
        elif self._encoder is not None:
            inputs["encoder_hidden_states"] = self._blank.to(ids.device).expand(len(ids), -1, -1)
        token = _ADJUST.set(adjust)
        try:
            with self._precision(ids):
                output = self._decoder(**inputs, cache=cache, use_cache=caching)
        finally:
            _ADJUST.reset(token)
        return output.last_hidden_state[:, -ids.shape[1] - (cache is None) :].float(), output.cache

    def _precision(self, ids: Tensor) -> Any:
        if self.dtype == torch.float32:
            return nullcontext()
        return torch.autocast(ids.device.type, self.dtype)


def _digest(model: nn.Module) -> str:
    """Of a few numbers from every weight: enough to tell one release from another."""
    samples = torch.cat([w.flatten()[:: w.numel() // 64 + 1] for w in model.parameters()])
    return hashlib.sha256(samples.sort().values.numpy().tobytes()).hexdigest()


def _after(opening: list[int], ids: Tensor) -> Tensor:
    return torch.cat([ids.new_tensor(opening).expand(len(ids), -1), ids], 1)


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def located(name: str) -> tuple[str, str]:
    """A base's name and revision as a model records them. A folder has no revision."""
    require_extra("pretrained")
    if Path(name).is_dir():
        return str(Path(name).resolve()), ""
    from transformers.utils import cached_file

    with _reaching(name):
        return name, Path(str(cached_file(name, "config.json"))).parent.name


@lru_cache(maxsize=1)
def load_backbone(name: str, revision: str) -> Backbone:
    """It runs no code and unpickles nothing from the base's files."""
    require_extra("pretrained")
    import transformers as hf

    with _reaching(name), _quietly(), torch.inference_mode(False), torch.random.fork_rng([]):
        source: dict[str, Any] = {"revision": revision or "main", "trust_remote_code": False}
        config = hf.AutoConfig.from_pretrained(name, **source)
        tokenizer = hf.AutoTokenizer.from_pretrained(name, **source)
        masked = not config.is_encoder_decoder and type(config) in hf.MODEL_FOR_MASKED_LM_MAPPING
        if masked or tokenizer.eos_token_id is None:
            raise PenblendError(
                f"The base {name!r} cannot write. Choose an encoder-decoder, such as "
                "facebook/bart-base, or a causal model, such as distilbert/distilgpt2."
            )
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
        model = kind.from_pretrained(name, dtype=torch.float32, use_safetensors=True, **source)
        return Backbone(model, tokenizer)


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    try:
        yield
    except PenblendError:
        raise
    except (OSError, ValueError) as error:
        raise PenblendError(
            f"Cannot load the base {name!r}: {str(error).strip().splitlines()[0]}\n"
            "Check its name and the connection, or give a folder that holds it."
        ) from None
