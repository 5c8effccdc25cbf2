"""Finding, downloading and opening a pretrained model. It runs no code and unpickles nothing."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn

from penblend.config import BaseReference
from penblend.errors import PenblendError
from penblend.extras import require_extra
from penblend.storage.hub import cause_of

_WIDE = 256  # below this, bfloat16 saves no time
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"


def suits_bfloat16(width: int) -> bool:
    """A CPU that has it multiplies several times faster so, and any other far more slowly."""
    return width >= _WIDE and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def located(name: str) -> tuple[str, str]:
    """A base's name and revision as a model records them. A folder has no revision."""
    require_extra("pretrained")
    if Path(name).is_dir():
        if not any((Path(name) / file).is_file() for file in (_WEIGHTS, _SHARDS)):
            raise PenblendError(f"Cannot load the base {name!r}: it has no {_WEIGHTS}.")
        return str(Path(name).resolve()), ""
    from huggingface_hub import hf_hub_download

    with _reaching(name):
        return name, Path(hf_hub_download(name, "config.json")).parent.name


def download(name: str, revision: str) -> None:
    """Fetch the weights unless they are here already. The hub's client shows a progress bar."""
    if Path(name).is_dir():
        return
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    with _reaching(name):
        try:
            hf_hub_download(name, _WEIGHTS, revision=revision or None)
        except EntryNotFoundError:
            index = Path(hf_hub_download(name, _SHARDS, revision=revision or None))
            for shard in sorted({*json.loads(index.read_bytes())["weight_map"].values()}):
                hf_hub_download(name, shard, revision=revision or None)


def load_tokenizer(name: str, revision: str) -> Any:
    """Refuses a base that cannot write."""
    with _transformers(name, revision) as (hf, source):
        config = hf.AutoConfig.from_pretrained(name, **source)
        tokenizer = hf.AutoTokenizer.from_pretrained(name, **source)
    masked = not config.is_encoder_decoder and type(config) in hf.MODEL_FOR_MASKED_LM_MAPPING
    if masked or tokenizer.eos_token_id is None:
        raise PenblendError(
            f"The base {name!r} cannot write. Choose an encoder-decoder, such as "
            "facebook/bart-base, or a causal model, such as distilbert/distilgpt2."
        )
    return tokenizer


def load_weights(name: str, revision: str, as_stored: bool = False) -> Any:
    """A frozen model of transformers, in float32 unless it is wanted `as_stored`."""
    require_extra("pretrained")
    download(name, revision)
    with _transformers(name, revision) as (hf, source), torch.random.fork_rng([]):
        config = hf.AutoConfig.from_pretrained(name, **source)
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
        dtype = "auto" if as_stored else torch.float32
        model = kind.from_pretrained(name, dtype=dtype, use_safetensors=True, **source)
    return model.eval().requires_grad_(False)


def load_encoder(name: str, kind: str = "AutoModel") -> tuple[Any, Any]:
    """A model that reads and does not write, and its tokenizer."""
    name, revision = located(name)
    download(name, revision)
    with _transformers(name, revision) as (hf, source), torch.random.fork_rng([]):
        options = {"dtype": torch.float32, "use_safetensors": True, **source}
        model = getattr(hf, kind).from_pretrained(name, **options).eval().requires_grad_(False)
        return model, hf.AutoTokenizer.from_pretrained(name, **source)


def digest(model: nn.Module) -> str:
    """Of a few numbers from every weight: enough to tell one release from another."""
    samples = torch.cat([w.flatten()[:: w.numel() // 64 + 1] for w in model.parameters()])
    return hashlib.sha256(samples.float().sort().values.numpy().tobytes()).hexdigest()


def check_digest(found: str, base: BaseReference, config_path: Path) -> None:
    if found != base.digest:
        raise PenblendError(
            f"The base {base.name} has changed since {config_path.parent} was trained. Put the "
            f"old one's folder as base.name in {config_path}."
        )


@contextmanager
def _transformers(name: str, revision: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The library, silenced, and the arguments that pin what it loads."""
    require_extra("pretrained")
    import transformers
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with _reaching(name):
            yield transformers, {"revision": revision or "main", "trust_remote_code": False}
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    from huggingface_hub.errors import EntryNotFoundError

    try:
        yield
    except PenblendError:
        raise
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise PenblendError(
            f"Cannot load the base {name!r}: {cause_of(error)}\n"
            "Check its name and the connection, or give a folder that holds it as safetensors."
        ) from None
