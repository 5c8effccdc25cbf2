"""The latent engine, extended by what a base changed in it."""

import re
from collections.abc import Sequence
from typing import Self, cast

from tokenizers import decoders
from torch import Tensor

from penblend.gmm_wae.search import Writer
from penblend.inference.loading import check_digest
from penblend.migrations.on_base.backbone import load_backbone
from penblend.migrations.on_base.config import OnBaseConfig
from penblend.migrations.on_base.network import PretrainedNetwork
from penblend.migrations.on_base.refilling import refilled
from penblend.storage.checked import CheckedFolder
from penblend.text.sentences import Span
from penblend.tiny.engine import LatentEngine, read_tokenizer, read_weights
from penblend.tiny.networks.autoencoder import Autoencoder, Network
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.proposer import LatentProposer
from penblend.tiny.rewriting.ranking import Contender, Ranking
from penblend.tiny.sampler import LatentSampler
from penblend.training.tokens.tokenizer import Tokenizer


class BaseVocabulary(Tokenizer):
    def _spelling(self, token: str) -> bytes:
        if isinstance(self._bpe.decoder, decoders.ByteLevel):
            return super()._spelling(token)
        # SentencePiece spells a character that it lacks in bytes, or else marks it as unknown.
        if byte := re.fullmatch("<0x([0-9A-F]{2})>", token):
            return bytes.fromhex(byte[1])
        return ("\ufffd" if token == "<unk>" else token.replace("▁", " ")).encode()


class _Parts(LatentParts):
    def unfamiliar(self, text: str) -> list[Span]:
        return self.seen.unfamiliar(text, words=False)  # a base knows many more

    def reconstructs(self, texts: Sequence[str], vectors: Tensor) -> list[bool]:
        spelled = self.tokenizer.decode(self.tokenizer.encode(texts))
        return [old == new for old, new in zip(texts, spelled, strict=True)]

    def _writer(self, network: Network) -> Writer:
        return _network(self).adapted


class _Sampler(LatentSampler):
    at_once, batch_rows = 1000, 128

    def invents_a_word(self, text: str) -> bool:
        return False


class _Ranking(Ranking):
    finalists, ngram_trust, style_cost, nat_cost, nats_a_word = 12, 0.25, 1.5, 0.14, 5.5

    @property
    def _judge_of_fluency(self) -> Writer:
        return _network(self.parts).adapted

    def _fields(self, options: Sequence[Sequence[str]]) -> list[list[Contender]]:
        fields = super()._fields(options)
        if not self.parts.config.paired:
            self._add_style(fields, 1, _network(self.parts).style_logits)
        return fields


class _Proposer(LatentProposer):
    usual_candidates, batch_sources = 48, 72

    def _ranked(self, ranking: Ranking, options: list[list[str]]) -> list[dict[str, float]]:
        """Let the base add to the small network's shortlists, and then rank them again."""
        parts, sources = self.parts, ranking.sources
        texts = list(map(list, ranking.shortlists(options)))
        more = refilled(parts, _network(parts).adapted, sources, texts, ranking.origins, self.to)
        joined = [first + second for first, second in zip(texts, more, strict=True)]
        return _Ranking(**vars(ranking)).shortlists(list(map(self._mended, sources, joined)))


class OnBaseEngine(LatentEngine):
    sampler_kind, proposer_kind = _Sampler, _Proposer

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        config = OnBaseConfig.parse(folder.config, str(folder.config_path))

        def build() -> Autoencoder:
            autoencoder = Autoencoder(config)
            autoencoder.networks[0] = PretrainedNetwork(config)
            return autoencoder

        autoencoder, seen = read_weights(folder, build)
        parts = _Parts(config, read_tokenizer(folder, config, BaseVocabulary), autoencoder, seen)
        backbone = load_backbone(config.base.name, config.base.revision)
        check_digest(backbone.digest, config.base, folder.config_path)
        _network(parts).attach(backbone)
        return cls(parts)


def _network(parts: LatentParts) -> PretrainedNetwork:
    return cast(PretrainedNetwork, parts.autoencoder.network())
