"""From `default`, `prompted` or `fluent` and a corpus, to a model or to what is left to train."""

import gc
import math
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any, Self

import torch

from penblend.checks.models import CheckingModels
from penblend.checks.word_checks import changes_of_corpus
from penblend.checks.word_ranker import BY_WORDS
from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference import downloads, loading
from penblend.inference.downloads import Pinned, pinned
from penblend.inference.endpoint import is_url
from penblend.inference.local import LocalBackend
from penblend.inference.server import ServerBackend
from penblend.pretrained import preparation
from penblend.pretrained.config import (
    DEFAULT,
    FLUENT,
    FOREIGN_DEFAULTS,
    PAIRED_DEFAULTS,
    PROMPTED,
    STYLED_DEFAULTS,
    LanguageConfig,
    LanguageSettings,
)
from penblend.pretrained.engine import LanguageEngine
from penblend.pretrained.paired.task import PairedTask
from penblend.pretrained.response_cache import ResponseCache
from penblend.pretrained.styled.task import StyledTask
from penblend.pretrained.synthetic_pairs import PairMaker, SyntheticPairs
from penblend.protocols import Engine
from penblend.storage.config import Run
from penblend.text.languages import CHECKED_LANGUAGES, ENGLISH, main_language
from penblend.text.limits import MIN_SENTENCES_A_STYLE
from penblend.text.names import changed_terms
from penblend.training.finetuning.trainer import FineTuning, FineTuningPlan
from penblend.training.loop import part_way
from penblend.training.plan import Plan, RunContext

_ENOUGH_PAIRS = 1000  # for a student to be worth asking before the chat model
_ENOUGH_A_STYLE = 300  # sentences, from which a student writes better than the chat model
_STUDENT_CHARACTERS = 250  # of a usual side, since about twice that is all that a student reads
_TEACHER_PACE = 26e6  # bytes of its weights, for each second until a fast CPU has a student
_ASKED_A_STEP = 2  # sentences, where the run is given in steps
_ASKED_A_STYLE = 32  # sentences for the chat model's examples, and as many again for a trial


@dataclass(frozen=True)
class LanguagePlan(Plan):
    """It chooses or makes examples for a chat model. With a `base`, it trains a student too."""

    settings: LanguageSettings
    chat_model: Pinned | None  # that the saved model names
    server: str | None  # that stands in for the chat model during training
    language: str
    paired: bool

    takes_chat_model = True

    @classmethod
    def of(
        cls,
        recipe: str,
        overrides: Mapping[str, Any],
        base: str | None,
        teacher: str | None,
        corpus: Corpus,
    ) -> Self:
        """Choose the recipe if it is the default, and pin every model that it will use."""
        language = main_language(corpus.sample())
        if recipe == DEFAULT:
            suits = _suits_a_student(corpus, language)
            recipe = FLUENT if base or suits else PROMPTED
        server = teacher if teacher and is_url(teacher) else None
        named = None if server else teacher
        if language != ENGLISH:
            overrides = {**FOREIGN_DEFAULTS, **overrides}
        if recipe == PROMPTED:
            chat = pinned(named or base or downloads.CHAT_MODEL)
            return cls(recipe, _settings(overrides), None, chat, server, language, corpus.paired)
        usual = PAIRED_DEFAULTS if corpus.paired else STYLED_DEFAULTS
        settings = _settings({**usual, **overrides})
        student = pinned(
            base or (downloads.PAIRED_BASE if corpus.paired else downloads.STYLED_BASE)
        )
        has_chat = settings.teacher_candidates if corpus.paired else settings.teaching
        chat_model = pinned(named or downloads.CHAT_MODEL) if has_chat else None
        return cls(recipe, settings, student, chat_model, server, language, corpus.paired)

    @property
    def trains(self) -> bool:
        return self.base is not None

    @property
    def learns_attributes(self) -> bool:
        return self.trains

    @property
    def asks_teacher(self) -> bool:
        return bool(self.base and self.chat_model and not self.paired)

    def within(self, seconds: float) -> Self:
        """Give up the student, if a CPU could not ask the teacher and train it in this time."""
        chat_model = self._local_teacher()
        if not chat_model or seconds > downloads.weight_bytes(chat_model) / _TEACHER_PACE:
            return self
        warnings.warn(
            "The time is too short to train a student, which needs about 10 minutes on two cores. "
            "This model works through the chat model and your examples instead.",
            PenblendWarning,
            stacklevel=4,
        )
        chosen = self.settings.model_dump(exclude_unset=True).items() - STYLED_DEFAULTS.items()
        settings = _settings(dict(chosen))
        return replace(self, recipe=PROMPTED, settings=settings, base=None)

    def downloads(self) -> list[Pinned]:
        needed = super().downloads()
        if self.asks_teacher or (self.paired and self.chat_model):
            needed += self._checking_models()
        if self.asks_teacher:
            is_english = self.language == ENGLISH
            needed.append(
                pinned(downloads.VERIFIER_BASE if is_english else downloads.MULTILINGUAL_ENTAILMENT)
            )
        if teacher := self._local_teacher():
            downloads.check_memory(teacher)
            needed.append(teacher)
        return needed

    def summary(self) -> str:
        chat = self.chat_model.name if self.chat_model else ""
        if self.base is None:
            parts = [f"the chat model {chat} is shown your examples, and nothing is trained"]
        elif self.paired:
            parts = [f"{self.base.name} learns your pairs"]
            parts += [f"the chat model {chat} rewrites what it is unsure of"] if chat else []
        else:
            parts = [f"{self.base.name} learns to write in your styles"]
            parts += [f"{'the server' if self.server else chat} first makes pairs"] if chat else []
        summary = f"Recipe {self.recipe}: {', and '.join(parts)}."
        if self.chat_model and not self._local_teacher():
            summary += downloads.later_download(self.chat_model)
        if self.language not in CHECKED_LANGUAGES:
            summary += (
                f"\nThe text's language, {self.language!r}, is one whose meaning cannot be checked,"
                " so every rewrite will be marked for review."
            )
        return summary

    def without_training(self, corpus: Corpus, device: str) -> LanguageEngine | None:
        return None if self.trains else self.prompted(corpus, device)

    def start(self, corpus: Corpus, context: RunContext) -> FineTuning:
        return self._fine_tuning(corpus, context, asking=True).start(corpus, context)

    def resume(self, corpus: Corpus, engine: Engine, context: RunContext) -> FineTuning:
        return self._fine_tuning(corpus, context, asking=False).resume(corpus, engine, context)

    @torch.inference_mode()
    def prompted(self, corpus: Corpus, device: str) -> LanguageEngine:
        """Make the model that has no student. It loads no chat model until it is used."""
        corpus.check_trainable(fewest=0)
        fields: dict[str, Any] = {"passage_characters": preparation.MESSAGE_CHARACTERS}
        if corpus.paired:
            examples = preparation.examples_of_pairs(corpus, self.settings, self._models(device))
            fields |= {
                "free": changes_of_corpus(corpus),
                "changed_terms": changed_terms(zip(*corpus.texts.values(), strict=True)),
                "passage_characters": preparation.chat_passage_characters(corpus, examples),
            }
        else:
            examples = preparation.examples_of_lines(corpus, self.settings)
        config = LanguageConfig(
            **self._chat_fields(),
            **fields,
            recipe=self.recipe,
            settings=self.settings,
            styles=tuple(corpus.styles),
            paired=corpus.paired,
            language=self.language,
            run=Run(progress=1),
            sentences=tuple(len(style.examples) for style in examples.styles),
        )
        return LanguageEngine(config, examples)

    @torch.inference_mode()
    def _fine_tuning(self, corpus: Corpus, context: RunContext, asking: bool) -> FineTuningPlan:
        """Make the examples. The first process may ask the teacher; the rest read its replies."""
        assert self.base
        workers = context.workers
        if workers.rank or not asking:
            context = replace(context, deadline=-math.inf)
        if workers.rank:
            workers.most(0)  # which waits for the first
        make_task = (self._paired_task if self.paired else self._styled_task)(corpus, context)
        if not workers.rank:
            workers.most(0)
        gc.collect()  # the teacher has cycles, and must be gone before the student is loaded
        return FineTuningPlan(self.recipe, self.settings, self.base, make_task)

    def _paired_task(self, corpus: Corpus, context: RunContext) -> partial[PairedTask]:
        fields: dict[str, Any] = {
            "student_rewrites": True,
            "free": changes_of_corpus(corpus),
            "passage_characters": preparation.passage_characters(corpus),
        }
        if self.chat_model is None:
            return partial(PairedTask, chat_fields=fields | {"ranker": BY_WORDS}, examples=None)
        train = hold_out(corpus)[0].described(corpus.descriptions)
        examples = preparation.examples_of_pairs(train, self.settings, self._models(context.device))
        return partial(PairedTask, chat_fields=self._chat_fields() | fields, examples=examples)

    def _styled_task(self, corpus: Corpus, context: RunContext) -> partial[StyledTask]:
        if self.chat_model is None:
            return partial(StyledTask, chat_fields={}, examples=None, synthetic=None)
        assert self.base
        # A wrong base is refused before the teacher spends its minutes.
        loading.check_causal(loading.open_base(self.base, as_stored=True)[1], self.base.name)
        train = hold_out(corpus)[0].described(corpus.descriptions)
        synthetic = self._synthetic_pairs(train, context)
        fields = self._chat_fields() | {
            "student_rewrites": bool(synthetic.training),
            "passage_characters": 0 if synthetic.training else preparation.MESSAGE_CHARACTERS,
            "free": synthetic.allowed,
            "has_probe": True,
        }
        examples = None
        if self.settings.teacher_candidates:
            examples = preparation.examples_of_lines(corpus, self.settings, synthetic.shown)
        else:
            fields |= {"teacher": None, "has_examples": False}
        if not any(synthetic.shown) and context.deadline > time.monotonic():
            warnings.warn(
                "The teacher made no sound pairs, so rewriting will be poor. Give it more minutes, "
                "more text or a better --teacher.",
                PenblendWarning,
                stacklevel=2,
            )
        return partial(StyledTask, chat_fields=fields, examples=examples, synthetic=synthetic)

    def _synthetic_pairs(self, train: Corpus, context: RunContext) -> SyntheticPairs:
        assert self.chat_model
        settings, run, server = self.settings, context.run, self.server
        backend = ServerBackend(server) if server else LocalBackend(self.chat_model, context.device)
        # Beside the chat model, a student's rewrites of labels would be too seldom sure to pay.
        most = 0 if settings.teacher_candidates else settings.taught
        most = min(most, run.steps * _ASKED_A_STEP) if run.steps else most
        cache = ResponseCache(
            backend,
            server or self.chat_model.name,
            context.answers,
            part_way(context.deadline, settings.teaching),
            expected=min(max(most, _ASKED_A_STYLE * (len(train.styles) + 1)), len(train)),
        )
        return PairMaker(train, settings, self._models(context.device), cache, run.seed).make(most)

    def _local_teacher(self) -> Pinned | None:
        return self.chat_model if self.asks_teacher and not self.server else None

    def _models(self, device: str) -> CheckingModels:
        return CheckingModels(self.settings.models(pinned, self.language), device)

    def _checking_models(self) -> list[Pinned]:
        names = self.settings.models(pinned, self.language)
        return list(filter(None, (names.encoder, names.entailment, names.name_finder)))

    def _chat_fields(self) -> dict[str, Any]:
        assert self.chat_model
        models = self.chat_model, *self._checking_models()
        return {
            "teacher": self.chat_model.name,
            "revisions": {name: revision for name, revision in models if revision},
            "ranker": BY_WORDS,
            "has_examples": True,
        }


def _settings(values: Mapping[str, Any]) -> LanguageSettings:
    if unknown := sorted(values.keys() - LanguageSettings.model_fields):
        raise PenblendError(
            f"Bad setting: {unknown[0]}: there is no such setting. The small network's settings "
            "need --recipe tiny."
        )
    return LanguageSettings.parse(values, "Bad setting")


def _suits_a_student(corpus: Corpus, language: str) -> bool:
    """The default students know only English, and those of pairs only short texts."""
    if corpus.attributes or language != ENGLISH:
        return bool(corpus.attributes)
    if corpus.paired:
        is_short = median(map(len, corpus.sample())) <= _STUDENT_CHARACTERS
        return is_short and len(corpus) // 2 >= _ENOUGH_PAIRS
    is_large = len(corpus) >= _ENOUGH_A_STYLE * max(len(corpus.styles), 1)
    return is_large and min(map(len, corpus.texts.values())) >= 2 * MIN_SENTENCES_A_STYLE
