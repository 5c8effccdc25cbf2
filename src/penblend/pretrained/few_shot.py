"""What a model's examples teach: the chat model's prompt, its biases, and the changes allowed."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

from penblend.checks.models import CheckingModels
from penblend.checks.word_checks import KINDS, changes_of_pairs
from penblend.corpus.styles.target import Target
from penblend.inference.chat import ChatBackend
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.courtesies import Courtesies
from penblend.pretrained.drawn_voice import description_of, from_neutral
from penblend.pretrained.examples import Examples, Pair, StyleExamples
from penblend.pretrained.finishing import Finishing
from penblend.pretrained.keep_rates import KeepRates
from penblend.pretrained.prompts import (
    PARAPHRASE,
    PROOFREADING,
    FewShotPrompt,
    as_described,
    in_a_voice,
    into_styles,
    like_lines,
    style_in_words,
    styles_in_words,
)
from penblend.pretrained.stock_examples import stock_prompt
from penblend.protocols import Request, Source
from penblend.text.languages import ENGLISH


class StylePrompt(NamedTuple):
    """What a chat model is shown, how its copying is biased, and how its replies are finished."""

    prompt: FewShotPrompt
    rates: KeepRates
    finishing: Finishing
    first: FewShotPrompt | None = None  # for a first attempt at English; it fails on other texts
    bolder: FewShotPrompt | None = None  # for a second, where that changed too little
    courtesies: Sequence[Courtesies] = ()

    def finished(self, source: Source, text: str) -> str:
        for courtesies in self.courtesies:
            text = courtesies.without_inventions(source.text, text, source.context)
        return self.finishing(source.text, text)


class FewShot:
    """A style that has only lines gets its pairs from the chat model, when first needed."""

    def __init__(
        self,
        config: LanguageConfig,
        examples: Examples,
        models: CheckingModels,
        backend: Callable[[], ChatBackend],
    ) -> None:
        self._config, self._examples, self._styles = config, examples, examples.styles
        self._models, self._backend = models, backend
        self._shown, self._usual_changes = cache(self._with_pairs), cache(self._changes)
        self._courtesies, self._voice = cache(self._courtesies_of), cache(self._voice_of)

    def prompt(self, request: Request) -> StylePrompt:
        """Make the prompt for a request."""
        if request.options.paraphrase:
            return StylePrompt(PARAPHRASE, KeepRates(), Finishing())
        if request.options.proofread:
            return StylePrompt(PROOFREADING, KeepRates(), Finishing())
        config, target = self._config, request.target
        if self.is_described(target):
            wanted = self.in_words(target)
            return StylePrompt(as_described(wanted), KeepRates(), Finishing(), stock_prompt(wanted))
        styles = [
            (name, self._shown(style) if target.weights[style] else StyleExamples())
            for style, name in enumerate(config.styles)
        ]
        reverses = "claim" in self.allowed(target)
        prompt = into_styles(target.weights, styles, config.settings.shown, reverses)
        pairs = self._shown(target.style).pairs if config.paired else prompt.pairs
        courteous = (self._courtesies(n) for n, weight in enumerate(target.weights) if weight)
        courtesies = [found for found in courteous if found.pairs]
        usual = StylePrompt(prompt, self.keep_rates(target), Finishing.of(pairs))
        if courtesies or reverses or target.is_blend or not (voice := self._voice(target.style)):
            return usual._replace(courtesies=courtesies)
        given, voiced = self._styles[target.style], in_a_voice(voice, prompt.pairs)
        if given.pairs:  # which training chose among many, so they show the voice by themselves
            return usual._replace(bolder=voiced)
        return usual._replace(first=voiced, bolder=as_described(voice, given.examples))

    def in_words(self, target: Target) -> str:
        """Name the target, as far as its styles have descriptions or telling names."""
        return styles_in_words(self._used(target))

    def is_described(self, target: Target) -> bool:
        """Say whether the target's styles have only descriptions."""
        return all(s.description and not (s.examples or s.pairs) for _, s in self._used(target))

    def keep_rates(self, target: Target) -> KeepRates:
        """Give the rates of the pairs into a style. A blend has none."""
        if target.is_blend or not self._styles:
            return KeepRates()
        return self._styles[target.style].keep_rates or KeepRates()

    def allowed(self, target: Target) -> set[str]:
        """Find the kinds of change in meaning that a rewrite into the target may make."""
        if not self._styles:
            return set(self._config.free)
        used = (style for style, weight in enumerate(target.weights) if weight)
        return set().union(*map(self._usual_changes, used))

    def _used(self, target: Target) -> list[tuple[str, StyleExamples]]:
        names = self._config.styles
        styles = zip(names, self._styles or [StyleExamples()] * len(names), strict=True)
        return list(compress(styles, target.weights))

    def _changes(self, style: int) -> set[str]:
        """Of pairs, only the chosen ones count, since a large set's loose pairs would allow all."""
        config = self._config
        if not config.paired:
            return {*config.free, *["addition"] * bool(self._courtesies(style).pairs)}
        pairs, names = self._shown(style).pairs, set(config.free) - KINDS.keys()
        by_models = self._models.usual_changes(pairs[: config.settings.shown])
        return names | by_models | changes_of_pairs(*zip(*pairs, strict=True))

    def _with_pairs(self, style: int) -> StyleExamples:
        """Give a style its pairs. Where they cannot show its own wording, its lines do."""
        given, pairs = self._styles[style], self._courtesies(style).pairs
        if self._config.paired:
            return given.model_copy(update={"pairs": self._examples.pairs_into(style)})
        if not pairs and (made := given.pairs or self._from_neutral(given.examples)):
            return given.model_copy(update={"pairs": made})
        return given.model_copy(update={"pairs": pairs, "instruction": like_lines(given.examples)})

    def _courtesies_of(self, style: int) -> Courtesies:
        config = self._config
        applies = not config.paired and config.language == ENGLISH and "claim" not in config.free
        messages = self._styles[style].examples if applies else ()
        return Courtesies(messages, lambda texts: self._models.encoder(texts))

    def _from_neutral(self, examples: Sequence[str]) -> list[Pair]:
        if self._config.language != ENGLISH or not examples:
            return []
        return from_neutral(examples, self._config.settings.shown, self._backend())

    def _voice_of(self, style: int) -> str:
        """Describe a style of English lines: as the user did, or else as the chat model does."""
        given, config = self._styles[style], self._config
        if config.paired or config.language != ENGLISH or not given.examples:
            return ""
        name = style_in_words(config.styles[style], given).rstrip(".")
        if given.description:
            return name
        drawn = description_of(given.examples, self._backend())
        return ", ".join(filter(None, [name and f"the style of {name}", drawn]))
