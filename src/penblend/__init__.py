"""Write and rewrite text in a style that you describe, or that your own text shows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from penblend.errors import PenblendError, PenblendWarning

if TYPE_CHECKING:
    from penblend.api.augment import augment
    from penblend.api.model import Model, load
    from penblend.api.rewrite import rewrite
    from penblend.api.train import train
    from penblend.emb2emb.codec import Codec
    from penblend.emb2emb.fitting import fit_mapping
    from penblend.emb2emb.mapping import Mapping
    from penblend.evaluation.evaluate import evaluate
    from penblend.rewriting.results import Rewrite

__version__ = "0.1.0"
__all__ = [
    "Codec",
    "Mapping",
    "Model",
    "PenblendError",
    "PenblendWarning",
    "Rewrite",
    "augment",
    "evaluate",
    "fit_mapping",
    "load",
    "rewrite",
    "train",
]

# Imported on first use, so that `import penblend` and `--help` do not wait for torch.
_HOMES = {
    "Codec": "emb2emb.codec",
    "Mapping": "emb2emb.mapping",
    "fit_mapping": "emb2emb.fitting",
    "Model": "api.model",
    "Rewrite": "rewriting.results",
    "augment": "api.augment",
    "evaluate": "evaluation.evaluate",
    "load": "api.model",
    "rewrite": "api.rewrite",
    "train": "api.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'penblend' has no attribute {name!r}")
    return getattr(import_module(f"penblend.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
