"""Opening a pretrained model. This runs no code of the model's, and unpickles nothing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.inference.devices import moved
from penblend.inference.downloads import Pinned, download, reaching
from penblend.inference.int8 import TRIAL_TEXT, has_int8
from penblend.inference.phases import phase
from penblend.inference.rounding_cache import RoundingCache
from penblend.inference.tokenizer import BaseTokenizer
from penblend.storage.config import BaseReference

_BFLOAT16_WIDTH = 256  # below this, bfloat16 saves no time


def suits_bfloat16(width: int) -> bool:
    """Say whether bfloat16 is faster. A CPU that lacks it multiplies far more slowly so."""
    return width >= _BFLOAT16_WIDTH and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def open_base(model: Pinned, as_stored: bool = False) -> tuple[Any, BaseTokenizer]:
    """Load a model that writes, with a tokenizer that is safe for a user's text."""
    weights, tokenizer = load_base(model, as_stored)
    return weights, BaseTokenizer(tokenizer, weights)


@torch.inference_mode(False)
def load_base(model: Pinned, as_stored: bool = False) -> tuple[Any, Any]:
    """Load a frozen model that writes, in float32 unless `as_stored`, with its tokenizer."""
    with _transformers(model) as (hf, source):
        config = hf.AutoConfig.from_pretrained(**source)
        tokenizer = _tokenizer(hf, source)
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:  # as it makes of no files
            raise ValueError("it has no tokenizer.json")
        masked = not config.is_encoder_decoder and type(config) in hf.MODEL_FOR_MASKED_LM_MAPPING
        if masked or tokenizer.eos_token_id is None:
            raise PenblendError(
                f"The base {model.name!r} cannot write. Choose an encoder-decoder, such as "
                "facebook/bart-base, or a causal model, such as distilbert/distilgpt2."
            )
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
        dtype = "auto" if as_stored else torch.float32
        weights = kind.from_pretrained(dtype=dtype, use_safetensors=True, **source)
    return weights.eval().requires_grad_(False), tokenizer


def load_encoder(model: Pinned, device: str, kind: str = "AutoModel") -> tuple[Any, Any]:
    """Load a model that only reads, with its tokenizer. It goes to the device if it works there."""
    with _transformers(model) as (hf, source):
        options = {"dtype": torch.float32, "use_safetensors": True, **source}
        weights = getattr(hf, kind).from_pretrained(**options).eval().requires_grad_(False)
        tokenizer = _tokenizer(hf, source)
    if device != "cpu":
        trial = partial(_read_trial_text, weights, tokenizer)
        moved(weights, device, torch.float32, trial, trial())
    return weights, tokenizer


def load_classifier(model: Pinned, device: str, kind: str) -> tuple[Any, Any]:
    """Load a model that labels texts or tokens, in 8 bits where the CPU has them."""
    weights, tokenizer = load_encoder(model, device, kind)
    if weights.device.type == "cpu" and has_int8():
        RoundingCache(weights, model.name).quantise(partial(_read_trial_text, weights, tokenizer))
    return weights, tokenizer


def embedding_width(model: Any) -> int:
    """Return the size of one token's embedding."""
    return model.get_input_embeddings().weight.shape[1]


def check_causal(tokenizer: BaseTokenizer, name: str) -> None:
    """Refuse an encoder-decoder, where a model must write text from nothing."""
    if not tokenizer.causal:
        raise PenblendError(
            f"The base {name!r} is an encoder-decoder, which only fluent on pairs can use. Here, "
            "choose a causal one, or leave the default."
        )


def digest(model: nn.Module) -> str:
    """Hash a few numbers from every weight, which is enough to tell one release from another."""
    samples = torch.cat([w.flatten()[:: w.numel() // 64 + 1] for w in model.parameters()])
    return hashlib.sha256(samples.float().sort().values.numpy().tobytes()).hexdigest()


def check_digest(found: str, base: BaseReference, config_path: Path) -> None:
    """Refuse a base that is not the one that a model was trained on."""
    if found != base.digest:
        raise PenblendError(
            f"The base {base.name} has changed since {config_path.parent} was trained. Put the "
            f"old one's folder as base.name in {config_path}."
        )


def _tokenizer(hf: Any, source: dict[str, Any]) -> Any:
    """Load a tokenizer without its cache of the words that it has read, which are the user's."""
    tokenizer = hf.AutoTokenizer.from_pretrained(**source)
    with suppress(AttributeError):  # only BPE and Unigram have one
        tokenizer.backend_tokenizer.model._resize_cache(0)
    return tokenizer


def _read_trial_text(model: Any, tokenizer: Any) -> Tensor:
    return model(**tokenizer(TRIAL_TEXT, return_tensors="pt").to(model.device))[0]


@contextmanager
def _transformers(model: Pinned) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield the library, silenced, and the arguments that say what it loads."""
    source = {"pretrained_model_name_or_path": download(model), "trust_remote_code": False}
    with phase(f"Opening {model.name}"), reaching(model.name), torch.random.fork_rng([]):
        import transformers
        from transformers.utils import logging

        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield transformers, source
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()
