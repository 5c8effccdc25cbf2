"""The verifier of meaning: a cross-encoder that reads a style, a source and a rewrite at once.

It is a frozen model of entailment with a low-rank adapter, which ships with the package.
judges/README.md gives its data and its error rates, and the command that rebuilds it.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import torch
from rapidfuzz.distance import LCSseq
from safetensors.torch import load_file
from torch import Tensor, nn

from penblend.checks.entailment import batches_by_length, near_positions
from penblend.inference.downloads import MULTILINGUAL_ENTAILMENT, VERIFIER_BASE, download, pinned
from penblend.inference.loading import load_classifier
from penblend.text.faults import Kind
from penblend.text.languages import ENGLISH, language_of
from penblend.text.sentences import sentence_spans

_ADAPTERS = Path(__file__).with_name("adapters")
_ENGLISH, _MULTILINGUAL = "english.safetensors", "multilingual.safetensors"
_BASES = {_ENGLISH: VERIFIER_BASE, _MULTILINGUAL: MULTILINGUAL_ENTAILMENT}
_LONGEST_PIECE = 400  # characters, since one fault among more is lost in all that is right
_ALLOWED_WEIGHT = 0.1  # which doubts no rewrite, but ranks one that changes more below the others
# The order of the outputs. The first is for no fault, and the last for the style.
FAULTS = {
    "lost": Kind.LOST,
    "added": Kind.ADDED,
    "changed": Kind.CHANGED,
    "actor": Kind.ACTOR,
    "answered": Kind.ANSWERED,
    "commentary": Kind.COMMENTARY,
    "broken": Kind.BROKEN,
}


class Case(NamedTuple):
    style: str  # in words, which may be none. It says which changes are allowed.
    source: str
    rewrite: str


class Opinion(NamedTuple):
    faithful: float  # the chance that the rewrite keeps the content
    fault: Kind  # the likeliest one, if it does not
    styled: float  # the chance that it has the style, if that is given in words


class Adapted(nn.Module):
    """A frozen linear layer, in any precision, with a low-rank update (Hu et al. 2021)."""

    def __init__(self, frozen: nn.Module, down: Tensor, up: Tensor) -> None:
        super().__init__()
        self.frozen, self.down, self.up = frozen, nn.Parameter(down), nn.Parameter(up)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.frozen(inputs) + inputs @ self.down.T @ self.up.T


def adapt(model: Any, weights: Mapping[str, Tensor]) -> None:
    """Put an adapter's updates and its output layer into a base."""
    weights = {name: weight.to(model.device, torch.float32) for name, weight in weights.items()}
    for name in [name.removesuffix(".down") for name in weights if name.endswith(".down")]:
        halves = weights[f"{name}.down"], weights[f"{name}.up"]
        model.set_submodule(name, Adapted(model.get_submodule(name), *halves))
    model.classifier = nn.Linear(1, 1, device="meta")
    model.classifier.weight = nn.Parameter(weights["classifier.weight"])
    model.classifier.bias = nn.Parameter(weights["classifier.bias"])


def logits_of(model: Any, tokenizer: Any, cases: Sequence[Case]) -> Tensor:
    """Read each case in one pass, however long it is, since DeBERTa's positions are relative."""
    firsts = [f"({case.style}) {case.source}" if case.style else case.source for case in cases]
    options = {"padding": True, "split_special_tokens": True, "verbose": False}
    batch = tokenizer(firsts, [case.rewrite for case in cases], return_tensors="pt", **options)
    with near_positions(model, batch.input_ids.shape[1]):
        return model(**batch.to(model.device)).logits.float().cpu()


def opinions_of(logits: Tensor, allowed: Collection[Kind] = ()) -> list[Opinion]:
    """Turn the outputs [cases, faults + 2] into chances. An `allowed` fault counts for little."""
    kinds = [*FAULTS.values()]
    weights = torch.tensor([_ALLOWED_WEIGHT if kind in allowed else 1 for kind in kinds])
    faults = logits[:, :-1].softmax(1)[:, 1:] * weights
    likeliest = [kinds[place] for place in faults.argmax(1).tolist()]
    styled = logits[:, -1].sigmoid().tolist()
    return list(map(Opinion, (1 - faults.sum(1)).tolist(), likeliest, styled))


class Verifier:
    """One base with one adapter."""

    def __init__(self, base: str, adapter: Path, device: str = "cpu") -> None:
        kind = "AutoModelForSequenceClassification"
        self._model, self._tokenizer = load_classifier(pinned(base), device, kind)
        adapt(self._model, load_file(adapter))
        self._lock = threading.Lock()  # since `near_positions` changes the model while it runs

    @torch.inference_mode()
    def logits(self, cases: Sequence[Case]) -> Tensor:
        """Give the outputs [cases, faults + 2]."""
        logits = torch.empty(len(cases), len(FAULTS) + 2)
        for places in batches_by_length(cases):
            with self._lock:
                logits[places] = logits_of(self._model, self._tokenizer, [cases[n] for n in places])
        return logits


class Verifiers:
    """The English verifier and the multilingual one. Each is loaded when a text first needs it."""

    def __init__(self, language: str = ENGLISH, device: str = "cpu") -> None:
        """`language` is that of a text which is too short to show its own."""
        self._language = language
        self._loaded = cache(lambda name: Verifier(_BASES[name], _ADAPTERS / name, device))

    def prepare(self, texts: Iterable[str]) -> None:
        """Download the bases that these texts will need."""
        for name in sorted({*map(self._adapter_for, texts)}):
            download(pinned(_BASES[name]))

    def __call__(self, cases: Sequence[Case], allowed: Collection[Kind] = ()) -> list[Opinion]:
        """Give an opinion of each case, which for a long one is that of its worst piece."""
        pieces = [list(_pieces(case)) for case in cases]
        flat = [piece for own in pieces for piece in own]
        logits, groups = torch.empty(len(flat), len(FAULTS) + 2), defaultdict(list)
        for place, case in enumerate(flat):
            groups[self._adapter_for(case.source)].append(place)
        for name, places in groups.items():
            logits[places] = self._loaded(name).logits([flat[place] for place in places])
        found = iter(opinions_of(logits, allowed))
        return [min(islice(found, len(own)), key=attrgetter("faithful")) for own in pieces]

    def _adapter_for(self, text: str) -> str:
        return _ENGLISH if language_of(text, self._language) == ENGLISH else _MULTILINGUAL


def _pieces(case: Case) -> Iterator[Case]:
    """Halve a long source between sentences, and its rewrite where both halves match best."""
    style, source, rewrite = case
    if len(source) <= _LONGEST_PIECE or not (_cuts(source) and _cuts(rewrite)):
        yield case
        return
    middle = min(_cuts(source), key=lambda cut: abs(cut - len(source) / 2))
    first, last = source[:middle].strip(), source[middle:]
    cut = max(
        _cuts(rewrite),
        key=lambda n: LCSseq.similarity(first, rewrite[:n]) + LCSseq.similarity(last, rewrite[n:]),
    )
    yield from _pieces(Case(style, first, rewrite[:cut].strip()))
    yield from _pieces(Case(style, last, rewrite[cut:]))


def _cuts(text: str) -> list[int]:
    return [start for start, _ in sentence_spans(text)[1:]]
