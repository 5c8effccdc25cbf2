"""The trained model, as users hold it."""

import hashlib
import os
import secrets
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from penblend.codec import Vectors
from penblend.data.arguments import check_range, check_seed, text_list
from penblend.data.controls import check_controls
from penblend.data.protected import Protected
from penblend.data.sentences import spliced
from penblend.data.weights import describe_weights, style_index
from penblend.errors import PenblendError, PenblendWarning
from penblend.limits import MAX_CANDIDATES, MAX_SAMPLES, MAX_STRENGTH
from penblend.models.candidates import Search
from penblend.models.coder import BATCH_ROWS, Coder
from penblend.models.files import model_files, read_coder, read_metrics
from penblend.models.generator import Generator, Sample, chosen_decoding, planned_orders
from penblend.models.mapping import Fgim
from penblend.models.mapping import Mapping as LearnedMapping
from penblend.models.passages import Rewrite, rewrite_passages
from penblend.models.rewriter import MappedMove, Rewriter, StyleMove
from penblend.nn.networks import SlotNetwork
from penblend.storage.checked import MAPPINGS, CheckedFolder
from penblend.storage.folders import exclusive, is_vacant, replace_files
from penblend.storage.hub import local_folder
from penblend.storage.tensors import tensor_bytes

_CANDIDATES, _BASE_CANDIDATES = 16, 48


class Model:
    """Made by `penblend.train` or `penblend.load`. Several threads may share one."""

    def __init__(self, coder: Coder, metrics: bytes) -> None:
        self._coder, self._metrics = coder, metrics
        self._mappings: dict[str, LearnedMapping] = {}

    def __repr__(self) -> str:
        return f"<penblend.Model recipe={self._coder.config.recipe!r} styles={self.styles}>"

    @property
    def styles(self) -> list[str]:
        return list(self._coder.config.styles)

    @property
    def dim(self) -> int:
        """The length of a sentence vector."""
        return self._coder.autoencoder.dim

    @property
    def slots(self) -> tuple[int, int]:
        """How many token slots a vector starts with, and the width of each."""
        width = self._coder.config.settings.slot
        return self._coder.autoencoder.content_dim // width, width

    @cached_property
    def fingerprint(self) -> str:
        """Equal for models that have the same vocabulary and weights."""
        weights = tensor_bytes(self._coder.autoencoder.state_dict())
        return hashlib.sha256(self._coder.tokenizer.definition.encode() + weights).hexdigest()

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model's folder atomically. `overwrite` replaces a model, and nothing else."""
        folder = Path(folder)
        with exclusive(folder):
            if not is_vacant(folder):
                if not overwrite:
                    raise PenblendError(
                        f"{folder} already exists. Pass overwrite=True to replace it."
                    )
                CheckedFolder(folder)
            replace_files(folder, self._files())

    def _files(self) -> dict[str, bytes | None]:
        mappings = {
            f"{MAPPINGS}/{name}/{file}": content
            for name, mapping in self._mappings.items()
            for file, content in mapping._files().items()
        }
        return {**model_files(self._coder, self._metrics), **mappings}

    @torch.inference_mode()
    def encode(self, texts: str | Iterable[str]) -> Vectors:
        """Vectors [texts, dim]. No label is needed. A text too long for one vector is refused."""
        texts, coder = text_list(texts), self._coder
        for number, row in enumerate(rows := coder.tokenizer.encode(texts), 1):
            if len(row) > coder.config.max_tokens:
                raise PenblendError(
                    f"Text {number} has {len(row)} tokens, and this model's vector holds "
                    f"{coder.config.max_tokens}. Split it, as rewrite and reconstruct do."
                )
        return coder.encode(rows).numpy()

    @torch.inference_mode()
    def decode(self, vectors: ArrayLike) -> list[str]:
        """One sentence for each row of `vectors` [n, dim], decoded greedily."""
        try:
            array = np.array(vectors, dtype=np.float32)
        except (TypeError, ValueError):
            raise PenblendError(f"Expected rows of {self.dim} numbers.") from None
        if array.shape[:1] == (0,):
            return []
        if array.shape[1:] != (self.dim,):
            raise PenblendError(f"Expected vectors of shape (n, {self.dim}), not {array.shape}.")
        if not (np.abs(array) < 1e15).all():
            raise PenblendError("The vectors hold NaN, infinite or enormous numbers.")
        batches = torch.from_numpy(array).split(BATCH_ROWS)
        return [text for batch in batches for text in self._coder.decode(batch)]

    def continues_word(self, slots: Vectors) -> list[bool]:
        """For each of `slots` [n, width], whether its token is glued to the one before."""
        if not isinstance(network := self._coder.autoencoder.network(), SlotNetwork):
            raise PenblendError("This model's vectors have no slots.")
        tokens = network.nearest_tokens(torch.tensor(slots)[None])[0].tolist()
        return [self._coder.tokenizer.continues_word[token] for token in tokens]

    def _settled(self, vectors: torch.Tensor) -> torch.Tensor:
        return self._coder.autoencoder.settled(vectors)

    def token_loss(self, vectors: torch.Tensor, targets: Sequence[str]) -> torch.Tensor:
        """The mean cross-entropy of the targets' tokens, with a gradient for `vectors`."""
        return self._coder.token_loss(vectors, text_list(targets))

    def reconstruct(self, texts: str | Iterable[str]) -> list[str]:
        """Each text through the vector and back; a long one piece by piece."""
        texts = text_list(texts)
        spans = [self._coder.spans(text, by_sentence=False) for text in texts]
        pieces = [text[a:b] for text, own in zip(texts, spans, strict=True) for a, b in own]
        decoded = (
            text
            for start in range(0, len(pieces), BATCH_ROWS)
            for text in self.decode(self.encode(pieces[start : start + BATCH_ROWS]))
        )
        return [
            spliced(text, own, [next(decoded) for _ in own])
            for text, own in zip(texts, spans, strict=True)
        ]

    def interpolate(self, first: str, last: str, steps: int = 7) -> list[str]:
        """`steps` sentences on a path from one text's vector to the other's, ends included."""
        check_range("steps", steps, 2, 1000, whole=True)
        start, end = torch.tensor(self.encode([first, last]))
        return self.decode(self._coder.autoencoder.walk(start, end, steps).numpy())

    @torch.inference_mode()
    def generate(
        self,
        n: int = 10,
        *,
        style: str | None = None,
        blend: Mapping[str, float] | None = None,
        mix: Mapping[str, float] | None = None,
        seed: int | None = None,
        temperature: float | None = None,
        top_p: float = 1,
        beam: int = 1,
        independent: bool = False,
        raw: bool = False,
    ) -> list[Sample]:
        """`n` new sentences in one `style`, each a `blend` of styles, or a `mix` of pure ones.

        With none of the three, the styles are mixed evenly. `independent` blends a separate draw
        from each Gaussian. `raw` keeps every draw; otherwise repeats, loops, invented words
        and training lines are dropped, with a warning if fewer than `n` remain.
        """
        settings = self._coder.config.settings
        check_range("n", n, 0, MAX_SAMPLES, whole=True)
        check_seed(seed := secrets.randbits(32) if seed is None else seed)
        random = torch.Generator().manual_seed(int(seed))
        decoding = chosen_decoding(settings.temperature, temperature, top_p, beam, random)
        orders = planned_orders(self._coder.config, n, style, blend, mix)
        generator = Generator(
            self._coder, decoding, independent, not raw, settings.select and not raw
        )
        samples = [
            Sample(text, describe_weights(weights, self.styles))
            for count, weights in orders
            for text in generator.sentences(count, weights)
        ]
        if len(samples) < n:
            reasons = ", ".join(f"{k:,} {why}" for why, k in generator.rejected.most_common())
            warnings.warn(
                f"Only {len(samples):,} of {n:,} sentences passed the filters ({reasons}). "
                "Raise the temperature, or ask for raw samples.",
                PenblendWarning,
                stacklevel=3,
            )
        return [samples[place] for place in torch.randperm(len(samples), generator=random).tolist()]

    @torch.inference_mode()
    def rewrite(
        self,
        texts: str | Iterable[str],
        to: str | None = None,
        *,
        from_style: str | None = None,
        strength: float = 1,
        keep: str | Iterable[str] = (),
        controls: Mapping[str, float] | None = None,
        candidates: int | None = None,
        guidance: float = 0,
        plain: bool = False,
        mapping: str | None = None,
        fgim: Fgim = None,
    ) -> list[Rewrite]:
        """Each text in the style `to`, which for a model of pairs defaults to the target.

        `strength` 0 returns the input, and more changes more. Numbers, links, addresses and the
        `keep` terms survive exactly. `plain` is one greedy pass that checks nothing.
        `controls` asks a model of pairs for a `length` ratio, or a share of `new` tokens.
        `mapping` names a saved mapping to move the vector, and `fgim` refines its answer.
        """
        config, keep = self._coder.config, text_list(keep)
        if plain and (keep or guidance or candidates not in (None, 1)):
            raise PenblendError("A plain rewrite takes no keep terms, guidance or candidates.")
        if guidance and config.settings.network != "slots":
            raise PenblendError(f"Guidance needs the default network, not {config.recipe}'s.")
        if controls and not (config.paired and config.settings.network == "slots"):
            raise PenblendError("Controls are learned from pairs, by the default network.")
        check_controls(controls or {})
        if candidates is None:
            usual = _BASE_CANDIDATES if config.base else _CANDIDATES
            candidates = 1 if plain or mapping or (config.paired and not controls) else usual
        check_range("strength", strength, 0, MAX_STRENGTH)
        check_range("guidance", guidance, 0, MAX_STRENGTH)
        check_range("candidates", candidates, 1, MAX_CANDIDATES, whole=True)
        if mapping is None:
            if fgim:
                raise PenblendError("FGIM refines a mapping's answer, so it needs a mapping.")
            move: StyleMove | MappedMove = self._style_move(to, from_style)
        elif candidates > 1 or from_style:
            raise PenblendError("A mapping takes no candidates or source style.")
        else:
            learned = self._mapping(mapping)
            style = learned._target(to, fgim)
            move = partial(learned._moved, style=style, strength=strength, fgim=fgim)
        search = Search(strength, candidates, guidance, controls or {})
        protected = None if plain else Protected(keep)
        return rewrite_passages(Rewriter(self._coder, move, search, protected), text_list(texts))

    def _style_move(self, to: str | None, origin: str | None) -> StyleMove:
        styles = self.styles
        if len(styles) < 2:
            raise PenblendError("This model knows one style, so there is none to rewrite into.")
        if to is None and not self._coder.config.paired:
            raise PenblendError(f"Say which style to rewrite to: {', '.join(styles)}.")
        return StyleMove(
            1 if to is None else style_index(to, styles),
            None if origin is None else style_index(origin, styles),
        )

    def _mapping(self, name: str) -> LearnedMapping:
        if name in self._mappings:
            return self._mappings[name]
        known = ", ".join(self._mappings) or "none; `penblend map` fits one"
        raise PenblendError(f"There is no mapping {name!r}. This model has: {known}.")


def load(folder: str | os.PathLike[str]) -> Model:
    """Open a folder or a hub id. This checks every file, and runs no code from any of them."""
    checked = CheckedFolder(local_folder(Path(folder)))
    model = Model(read_coder(checked), read_metrics(checked))
    for path in sorted(checked.folder.glob(f"{MAPPINGS}/[!.]*/")):
        try:
            model._mappings[path.name] = LearnedMapping.load(path, model)
        except PenblendError as error:  # the model itself is whole, and stays usable
            warnings.warn(f"A mapping is left out: {error}", PenblendWarning, stacklevel=2)
    return model
