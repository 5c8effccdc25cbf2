"""Candidate rewrites from a model that is shown the user's pairs, or some made of their lines."""

from collections.abc import Sequence
from functools import cached_property

from penblend.engines.judging.judge import Judge, Readers
from penblend.engines.judging.probe import Probe, described
from penblend.engines.judging.rewriter import Order, by_styles, pooled
from penblend.engines.judging.unwanted import Unwanted
from penblend.engines.pretrained.asking.lessons import (
    PARAPHRASE,
    PLAIN,
    Lesson,
    Pair,
    Teacher,
    into_styles,
    spoken_name,
)
from penblend.engines.pretrained.prompted.config import PromptedConfig, Styles
from penblend.engines.pretrained.writing.lines import Copied
from penblend.text.meaning import changes

_BOLDNESS = 0.5  # nats, in saying an example plainly
_BLANK, _IN_THE_WAY, _FOR_A_BLANK = "___", 3.5, 8  # nats against copying a word, and a blank
_FILL = (
    "Some words of each original are blanked out. Rewrite it as a whole sentence, as the examples "
    "do: leave each blank out, or fill it if the sentence needs it."
)


class PromptedDrafter:
    def __init__(self, config: PromptedConfig, shown: Styles, teacher: Teacher) -> None:
        self._config, self._styles, self._teacher = config, shown.styles, teacher
        self._made: dict[int, list[Pair]] = {}
        self._names = [
            ", ".join(filter(None, [spoken_name(name), style.description]))
            for name, style in zip(config.styles, shown.styles, strict=True)
        ]

    def drafts(
        self, paraphrase: bool, orders: Sequence[Order], count: int
    ) -> list[dict[str, float]]:
        def drafted(styles: Sequence[float], alike: Sequence[Order]) -> list[dict[str, float]]:
            sources = [Copied(order.source, order.leans) for order in alike]
            if paraphrase:
                return self._teacher.answers(PARAPHRASE, sources, count)
            lesson = into_styles(styles, self._pairs, self._names, self._config.settings.shown)
            if not self._config.paired or count == 1:
                return self._teacher.answers(lesson, sources, count)
            whole = self._teacher.answers(lesson, sources, count - count // 2)
            filled = self._filled(lesson, styles, sources, count // 2)
            return [pooled(*both, 0) for both in zip(whole, filled, strict=True)]

        return by_styles(orders, drafted)

    @cached_property
    def judge(self) -> Judge:
        readers, config = Readers(self._config.settings), self._config
        texts = [style.examples for style in self._styles]
        if len(texts) == 1:  # even a lone style needs something to be unlike
            texts.append(tuple(plain for plain, _ in self._pairs(0)))
        probe = Probe.fitted([described(readers.encoder, own) for own in texts])
        free = readers.style_changes(list(zip(*texts, strict=True))) if config.paired else ()
        unwanted = [Unwanted(readers.encoder, self._pairs(s)) for s in (0, 1) if config.paired]
        return Judge(readers, probe, config.ranker, free, unwanted)

    def _filled(
        self, lesson: Lesson, styles: Sequence[float], sources: Sequence[Copied], count: int
    ) -> list[dict[str, float]]:
        """With the unwanted words blanked out, since a model copies a word that it can see."""
        shown = [
            (_blanked(Copied(old, self.judge.leans(old, styles))).source, new)
            for old, new in lesson.pairs
        ]
        blanked = {
            source: own
            for source, own in zip((s.source for s in sources), map(_blanked, sources), strict=True)
            if own.source.split() != source.split()
        }
        answers = self._teacher.answers(Lesson(_FILL, shown), list(blanked.values()), count)
        found = dict(zip(blanked, answers, strict=True))
        return [
            {text: nats for text, nats in found.get(source, {}).items() if _BLANK[:2] not in text}
            for source, _ in sources
        ]

    def _pairs(self, style: int) -> list[Pair]:
        """Into this style."""
        examples = self._styles[style].examples
        if self._config.paired:
            return list(zip(self._styles[1 - style].examples, examples, strict=True))
        if style not in self._made:
            examples = examples[: self._config.settings.shown]
            sources = [Copied(text, [-_BOLDNESS] * len(text.split())) for text in examples]
            said = zip(self._teacher.answers(PLAIN, sources, 1), examples, strict=True)
            pairs = ((plain, text) for answers, text in said for plain in answers)
            self._made[style] = [pair for pair in pairs if not changes(*pair)]
        return self._made[style]


def _blanked(copied: Copied) -> Copied:
    usual = min(max(copied.leans), 0)  # what a greater strength adds to every word
    parts = [
        (_BLANK, -_FOR_A_BLANK) if lean - usual < -_IN_THE_WAY else (word, max(lean, 0))
        for word, lean in zip(copied.source.split(), copied.leans, strict=True)
    ]
    return Copied(" ".join(word for word, _ in parts), [lean for _, lean in parts])
