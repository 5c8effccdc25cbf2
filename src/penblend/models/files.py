"""A model's parts as the files of its folder. docs/format.md describes them."""

import numpy as np
import torch

from penblend.config import ModelConfig
from penblend.data.seen import Seen
from penblend.data.tokenizer import Tokenizer
from penblend.errors import PenblendError
from penblend.models.card import model_card
from penblend.models.coder import Coder
from penblend.nn.autoencoder import Autoencoder
from penblend.nn.backbone import load_backbone
from penblend.nn.pretrained import PretrainedNetwork
from penblend.storage.checked import WEIGHTS, CheckedFolder, with_config
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes

TOKENIZER, CARD = "tokenizer.json", "README.md"
METRICS, RESUME = "metrics.jsonl", "resume.safetensors"
_SEEN = "seen"


def model_files(
    coder: Coder, metrics: bytes, resume: bytes | None = None
) -> dict[str, bytes | None]:
    """None marks a file that the folder must not keep."""
    seen = torch.from_numpy(coder.seen.hashes.astype(np.int32))
    checked = {
        WEIGHTS: tensor_bytes({**coder.autoencoder.state_dict(), _SEEN: seen}),
        TOKENIZER: coder.tokenizer.definition.encode(),
    }
    if resume:
        checked[RESUME] = resume
    described = {CARD: model_card(coder.config).encode(), METRICS: metrics, RESUME: None}
    return {**described, **with_config(coder.config.model_dump(), checked)}


def read_coder(folder: CheckedFolder) -> Coder:
    config = ModelConfig.parse(folder.config, str(folder.config_path))
    weights = read_tensors(folder, WEIGHTS)
    seen = weights.pop(_SEEN, torch.empty(0)).numpy().astype(np.uint32)
    autoencoder = assemble(lambda: Autoencoder(config), weights, str(folder.config_path))
    tokenizer = Tokenizer(folder.read(TOKENIZER).decode())
    if tokenizer.size != config.vocabulary:
        raise PenblendError(f"{folder.folder / TOKENIZER} is not this model's vocabulary.")
    if config.base and isinstance(network := autoencoder.network(), PretrainedNetwork):
        backbone = load_backbone(config.base.name, config.base.revision)
        if backbone.digest != config.base.digest:
            raise PenblendError(
                f"The base {config.base.name} has changed since {folder.folder} was trained. Put "
                f"the old one's folder as base.name in {folder.config_path}."
            )
        network.attach(backbone)
    return Coder(config, tokenizer, autoencoder, Seen(seen))


def read_metrics(folder: CheckedFolder) -> bytes:
    path = folder.folder / METRICS
    return path.read_bytes() if path.is_file() else b""
