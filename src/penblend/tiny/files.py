"""A latent model's parts as the files of its folder. docs/format.md describes them."""

import numpy as np
import torch

from penblend.errors import PenblendError
from penblend.inference.loading import check_digest
from penblend.migrations.on_base.backbone import load_backbone
from penblend.migrations.on_base.network import PretrainedNetwork
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import TOKENIZER, WEIGHTS
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes
from penblend.tiny.config import LatentConfig
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.parts import LatentParts
from penblend.tiny.recipes import TINY
from penblend.training.tokens.seen import Seen
from penblend.training.tokens.tokenizer import Tokenizer

_SEEN = "seen"


def part_files(parts: LatentParts) -> dict[str, bytes]:
    seen = torch.from_numpy(parts.seen.hashes.astype(np.int32))
    return {
        WEIGHTS: tensor_bytes({**parts.autoencoder.state_dict(), _SEEN: seen}),
        TOKENIZER: parts.tokenizer.definition.encode(),
    }


def read_parts(folder: CheckedFolder) -> LatentParts:
    config = LatentConfig.parse(folder.config, str(folder.config_path))
    if config.recipe == "default":  # which was its name in formats 1 and 2
        config = config.model_copy(update={"recipe": TINY})
    weights = read_tensors(folder, WEIGHTS)
    seen = weights.pop(_SEEN, torch.empty(0)).numpy().astype(np.uint32)
    autoencoder = assemble(lambda: Autoencoder(config), weights, str(folder.config_path))
    tokenizer = Tokenizer(folder.read(TOKENIZER).decode())
    if tokenizer.size != config.vocabulary:
        raise PenblendError(f"{folder.folder / TOKENIZER} is not this model's vocabulary.")
    if config.base and isinstance(network := autoencoder.network(), PretrainedNetwork):
        backbone = load_backbone(config.base.name, config.base.revision)
        check_digest(backbone.digest, config.base, folder.config_path)
        network.attach(backbone)
    return LatentParts(config, tokenizer, autoencoder, Seen(seen))
