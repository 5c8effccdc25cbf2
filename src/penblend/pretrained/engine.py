"""A model of `prompted` or `fluent`, as the rest of penblend sees it."""

import copy
import json
import math
from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from typing import Any, Self

from penblend.checks.judge import ProofreadingJudge, StyleScale, VerifyingJudge
from penblend.checks.models import CheckingModels
from penblend.checks.probe import StyleProbe
from penblend.checks.word_ranker import word_judge
from penblend.errors import PenblendError
from penblend.inference.chat import ChatBackend
from penblend.inference.local import LocalBackend
from penblend.inference.runtime import Runtime
from penblend.inference.server import ServerBackend
from penblend.pretrained.chat_proposer import ChatProposer
from penblend.pretrained.chat_sampler import ChatSampler
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.examples import Examples
from penblend.pretrained.few_shot import FewShot
from penblend.pretrained.finishing import Finishing
from penblend.pretrained.paired.proposer import PairedProposer
from penblend.pretrained.style_scale import landing_scale
from penblend.pretrained.styled.parts import StyledParts
from penblend.pretrained.styled.proposer import StyledProposer
from penblend.pretrained.styled.sampler import StyledSampler
from penblend.protocols import Judge, Request, Sampler, Stage
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import EXAMPLES
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS
from penblend.training.finetuning.saved import FineTuned, fingerprint

# A student of pairs does as well as the chat model down to here, which only a light edit reaches.
_LIGHT_EDIT_LOGPROB = math.log(5e-5)
# One that reverses a claim is hard to check, so it must outweigh all its other rewrites.
_SURE_LOGPROB = math.log(0.5)
_MOST_ASKED = 2  # times the usual distance, whatever the strength
_KEPT_LANDINGS = 32


class LanguageEngine:
    """A chat model with examples, a fine-tuned student, or both. Each is loaded on first use."""

    vectors = None
    device = "cpu"  # of every model, unless another is set before they load

    def __init__(
        self,
        config: LanguageConfig,
        examples: Examples | None,
        fine_tuned: FineTuned | None = None,
        styled: StyledParts | None = None,
    ) -> None:
        self.config, self.fine_tuned, self._styled = config, fine_tuned, styled
        self._examples = examples or Examples(styles=())
        kept = zip(config.styles, self._examples.styles, strict=False)
        self.examples = {name: style.examples for name, style in kept}
        self.passage_characters = config.passage_characters
        self.attributes = {
            name: sorted({values[place] for values in config.combinations})
            for place, name in enumerate(config.attributes)
        }
        self._landing = lru_cache(_KEPT_LANDINGS)(self._landing_of)
        if fine_tuned and styled:
            fine_tuned.modules = styled.modules()

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        origin, examples = str(folder.config_path), None
        config = LanguageConfig.parse(folder.config, origin)
        if config.has_examples:
            examples = Examples.parse(json.loads(folder.read(EXAMPLES)), EXAMPLES)
            if len(examples.styles) != len(config.styles):
                raise PenblendError(f"The styles in {origin} are not those of its examples.")
        if config.base is None:
            return cls(config, examples)
        tuned = FineTuned.read(folder, config.base, config.settings.rank)
        styled = None if config.paired else StyledParts.read(folder, config, tuned.width)
        return cls(config, examples, tuned, styled)

    @cached_property
    def backend(self) -> ChatBackend:
        """The chat model on this machine, unless a server has been put in its place."""
        assert self.config.teacher
        return LocalBackend(self.config.pinned(self.config.teacher), self.device)

    @property
    def writes(self) -> bool:
        return bool(self._styled or self.config.teacher)

    @property
    def rewrites(self) -> bool:
        return bool(self.config.student_rewrites or self.config.teacher)

    @property
    def restyles(self) -> bool:
        return bool(self.config.teacher or (self._styled and self.rewrites))

    @cached_property
    def sampler(self) -> Sampler | None:
        if self._styled and not (self.config.teacher and self.config.run.is_too_short_to_write):
            return StyledSampler(self.config, self._runtime, self._styled)
        if self.config.teacher:
            styles = dict(zip(self.config.styles, self._examples.styles, strict=True))
            return ChatSampler(self.backend, self.config.settings, styles, self._models)
        return None

    def place(self, device: str, server: str | None, requests: int | None) -> None:
        self.device = device
        if server is not None:
            self.backend = ServerBackend(server, requests)

    def student(self) -> Self:
        if not self.config.teacher:
            return self
        alone = copy.copy(self)
        alone.record(teacher=None)
        return alone

    def fits(self, text: str) -> bool:
        if self.fine_tuned and self.config.student_rewrites:
            return len(self.fine_tuned.tokenizer.encode([text])[0]) <= self.config.settings.longest
        return len(text) <= MAX_PARAGRAPH_CHARACTERS

    def prepare(self, request: Request, texts: Iterable[str]) -> None:
        config = self.config
        if config.teacher and not request.target.attributes:
            self.backend.prepare()
        if request.options.proofread:
            self._models.prepare_for_proofreading()
        elif any(style.examples for style in self._examples.styles) or config.has_probe:
            self._models.prepare_for_examples()
        if request.protected:
            self.judge(request).prepare(texts)

    def stages(self, request: Request) -> list[Stage]:
        config, controls = self.config, request.target.attributes
        if not self.rewrites:
            raise PenblendError(
                "This model writes new sentences, and learned no rewrites. For that, train it "
                "with teaching above 0."
            )
        if request.options.guidance or (
            controls and not (config.paired and config.student_rewrites)
        ):
            raise PenblendError(
                "Guidance needs the recipe tiny, and controls need fluent on pairs. Here, raise "
                "the strength."
            )
        if request.options.also and (controls or not config.teacher):
            raise PenblendError("An instruction of your own needs a chat model, and no controls.")
        if controls or not config.teacher:  # a chat model was told nothing of the controls
            return self._student_stages(request)
        settings = config.settings
        usual = (
            (settings.teacher_candidates, 0)
            if config.base
            else (settings.candidates, settings.boldness)
        )
        chat = ChatProposer(self.backend, partial(self._few_shot.prompt, request), request, *usual)
        if request.options.proofread:
            return [Stage(chat.propose, finish=partial(self._models.corrected, request.protected))]
        stages = [Stage(chat.propose), Stage(chat.retry)]
        if config.student_leads and not request.options.needs_chat:
            is_checked = "claim" not in self._few_shot.allowed(request.target)
            least = _LIGHT_EDIT_LOGPROB if is_checked else _SURE_LOGPROB
            student = self._student_stages(request)[0]
            stages.insert(0, student._replace(min_logprob=least, in_order=is_checked))
        return stages

    def judge(self, request: Request) -> Judge:
        config, target, options = self.config, request.target, request.options
        if target.attributes or not (config.teacher or config.has_probe):
            return word_judge(config, request)
        assert request.protected
        if options.proofread:
            return ProofreadingJudge(request.protected, models=self._models)
        if options.paraphrase:
            return VerifyingJudge(request.protected, models=self._models, style=options.also)
        few_shot = self._few_shot
        return VerifyingJudge(
            request.protected,
            few_shot.allowed(target),
            models=self._models,
            style=", ".join(filter(None, [few_shot.in_words(target), options.also])),
            is_described=few_shot.is_described(target),
            scale=self._scale(request),
            unwanted=few_shot.keep_rates(target).unwanted(),
        )

    @property
    def summary(self) -> str:
        config, parts = self.config, []
        if config.teacher:
            parts.append(f"the chat model {config.teacher}, with examples in {EXAMPLES}")
        if config.base:
            parts.append(f"a student with adapters of rank {config.settings.rank}")
        controls = "".join(f"; {name} is {' or '.join(v)}" for name, v in self.attributes.items())
        return f"It uses {' and '.join(parts)}{controls}"

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.config.base, self.files())

    def files(self) -> dict[str, bytes]:
        files = self.fine_tuned.files() if self.fine_tuned else {}
        if self.config.has_examples:
            files[EXAMPLES] = self._examples.model_dump_json(indent=1).encode()
        return files

    def record(self, **fields: Any) -> None:
        self.config = self.config.model_copy(update=fields)

    def _student_stages(self, request: Request) -> list[Stage]:
        if self._styled:
            propose = StyledProposer(
                self.config, self._runtime, self._styled, self._models, request
            )
            return [Stage(propose, folded=True)]
        paired = PairedProposer(self.config, self._runtime, request)
        finish = Finishing.of(self._examples.pairs_into(request.target.style))
        return [Stage(way, folded=True, finish=finish) for way in (paired.propose, paired.retry)]

    def _scale(self, request: Request) -> StyleScale | None:
        """Judge a voice in the style space, and a claim, such as a sentiment, by the probe."""
        target = request.target
        is_claim = "claim" in self._few_shot.allowed(target)
        if self._examples.styles and not is_claim:
            scale, strength = self._landing(tuple(target.weights)), request.options.strength
            if scale and (strength > 1 or request.options.also):
                scale = scale._replace(already=None)
            return scale and scale._replace(least=scale.least * min(strength, _MOST_ASKED))
        probe = self._probe
        return probe.scale(self._models.encoder, target.weights, is_claim) if probe else None

    def _landing_of(self, weights: tuple[float, ...]) -> StyleScale | None:
        return landing_scale(self.config, self._examples, weights, self._models)

    @cached_property
    def _runtime(self) -> Runtime:
        assert self.fine_tuned
        return Runtime(self.fine_tuned.merged(), self.fine_tuned.tokenizer, self.device)

    @cached_property
    def _models(self) -> CheckingModels:
        config = self.config
        return CheckingModels(config.settings.models(config.pinned, config.language), self.device)

    @cached_property
    def _few_shot(self) -> FewShot:
        return FewShot(self.config, self._examples, self._models, lambda: self.backend)

    @cached_property
    def _probe(self) -> StyleProbe | None:
        """The saved probe, or else one of the examples, if two styles have any."""
        if self._styled:
            return self._styled.probe
        texts = [style.examples for style in self._examples.styles]
        if sum(map(bool, texts)) < 2:
            return None
        return StyleProbe.fitted(texts, list(map(self._models.encoder, texts)))
