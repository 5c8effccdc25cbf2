"""What a fine-tuned model saves: its adapters, and any other modules that its task has."""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.inference import loading
from penblend.inference.downloads import Pinned
from penblend.inference.tokenizer import BaseTokenizer
from penblend.storage.checked import CheckedFolder
from penblend.storage.config import BaseReference
from penblend.storage.names import WEIGHTS
from penblend.storage.tensors import read_tensors, tensor_bytes
from penblend.training.finetuning import adapters


class FineTuned:
    """Training changes the adapters and the modules in place."""

    def __init__(self, base: BaseReference, model: Any, tokenizer: BaseTokenizer) -> None:
        self.base, self.tokenizer = base, tokenizer
        self.width = loading.embedding_width(model)
        self.adapters: Mapping[str, Tensor] = {}
        self.modules: Mapping[str, nn.Module] = {}  # by the name of each one's file
        self._unused = [model]

    @classmethod
    def untrained(cls, base: Pinned) -> Self:
        """Open a base that has no adapters yet."""
        model, tokenizer = loading.open_base(base)
        return cls(BaseReference(**base._asdict(), digest=loading.digest(model)), model, tokenizer)

    @classmethod
    def read(cls, folder: CheckedFolder, base: BaseReference, rank: int) -> Self:
        """Open a folder's adapters and their base, and check that the two belong together."""
        weights = read_tensors(folder, WEIGHTS)
        model, tokenizer = loading.open_base(Pinned(base.name, base.revision))
        loading.check_digest(loading.digest(model), base, folder.config_path)
        if not adapters.belong_to(model, weights, rank):
            raise PenblendError(
                f"The sizes in {folder.config_path} are not those of the weights beside it."
            )
        saved = cls(base, model, tokenizer)
        saved.adapters = weights
        return saved

    def take_base(self) -> Any:
        """Give away the bare base. Its taker rounds it, so a later taker gets a fresh one."""
        if self._unused:
            return self._unused.pop()
        return loading.open_base(Pinned(self.base.name, self.base.revision))[0]

    @torch.inference_mode(False)
    def merged(self) -> Any:
        """Return the base with the adapters added into its weights."""
        model = self.take_base()
        adapters.merge(model, self.adapters)
        return model

    def tensors(self) -> dict[str, Mapping[str, Tensor]]:
        """Gather the tensors of each file."""
        return {WEIGHTS: self.adapters} | {f: m.state_dict() for f, m in self.modules.items()}

    def files(self) -> dict[str, bytes]:
        """Serialise each file of tensors."""
        return {name: tensor_bytes(tensors) for name, tensors in self.tensors().items()}


def fingerprint(base: BaseReference | None, files: Mapping[str, bytes]) -> str:
    """Hash a model's files together with the digest of the base that they belong to."""
    digest = base.digest if base else ""
    return hashlib.sha256(digest.encode() + b"".join(files.values())).hexdigest()
