"""Write sentences in a blend of styles, and rewrite them into another, with a model of your own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from penblend.errors import PenblendError, PenblendWarning

if TYPE_CHECKING:
    from penblend.augmentation.augment import augment
    from penblend.codec import Codec
    from penblend.evaluation.evaluate import evaluate
    from penblend.mappings.fitting import fit_mapping
    from penblend.mappings.mapping import Mapping
    from penblend.model import Model, load
    from penblend.rewriting.results import Rewrite
    from penblend.training.train import train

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
    "train",
]

# Imported on first use, so that `import penblend` and `--help` do not wait for torch.
_HOMES = {
    "Codec": "codec",
    "Mapping": "mappings.mapping",
    "fit_mapping": "mappings.fitting",
    "Model": "model",
    "Rewrite": "rewriting.results",
    "augment": "augmentation.augment",
    "evaluate": "evaluation.evaluate",
    "load": "model",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'penblend' has no attribute {name!r}")
    return getattr(import_module(f"penblend.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
