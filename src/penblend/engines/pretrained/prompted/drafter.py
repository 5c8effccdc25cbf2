"""Candidate rewrites from a model that is shown the user's pairs, or some made of their lines."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, zip_longest

from penblend.corpus.corpus import PAIR_STYLES, UNLABELLED
from penblend.engines.judging.judge import Judge, Readers
from penblend.engines.judging.probe import Probe, described
from penblend.engines.judging.rewriter import Order
from penblend.engines.judging.unwanted import Unwanted
from penblend.engines.pretrained.asking.lessons import PARAPHRASE, PLAIN, Lesson, Pair, Teacher
from penblend.engines.pretrained.prompted.config import PromptedConfig, Styles
from penblend.engines.pretrained.writing.lines import Copied
from penblend.text.meaning import changes

_BOLDNESS = 0.5  # nats, in saying an example plainly


class PromptedDrafter:
    def __init__(self, config: PromptedConfig, shown: Styles, teacher: Teacher) -> None:
        self._config, self._styles, self._teacher = config, shown.styles, teacher
        self._made: dict[int, list[Pair]] = {}

    def drafts(
        self, paraphrase: bool, orders: Sequence[Order], count: int
    ) -> list[dict[str, float]]:
        found: dict[int, dict[str, float]] = {}
        alike = defaultdict(list)
        for place, order in enumerate(orders):
            alike[() if paraphrase else tuple(order.styles)].append(place)
        for styles, places in alike.items():
            sources = [Copied(orders[place].source, orders[place].leans) for place in places]
            lesson = self._lesson(styles) if styles else PARAPHRASE
            found.update(zip(places, self._teacher.answers(lesson, sources, count), strict=True))
        return [found[place] for place in range(len(orders))]

    @cached_property
    def judge(self) -> Judge:
        readers, config = Readers(self._config.settings), self._config
        texts = [style.examples for style in self._styles]
        if not config.paired:  # even a lone style needs something to be unlike
            texts.append(tuple(plain for plain, _ in self._pairs(0)) * (len(texts) == 1))
        probe = Probe.fitted([described(readers.encoder, own) for own in texts])
        free = readers.style_changes(list(zip(*texts, strict=True))) if config.paired else ()
        unwanted = [Unwanted(readers.encoder, self._pairs(s)) for s in (0, 1) if config.paired]
        return Judge(readers, probe, config.ranker, free, unwanted)

    def _lesson(self, weights: Sequence[float]) -> Lesson:
        """A blend is shown each style's pairs, in turns and in its share."""
        used = [style for style, weight in enumerate(weights) if weight]
        most = self._config.settings.shown
        groups = (self._pairs(style)[: max(round(most * weights[style]), 1)] for style in used)
        pairs = list(filter(None, chain(*zip_longest(*groups))))
        wanted = " and ".join(filter(None, map(self._description, used)))
        instruction = "Rewrite each sentence" + " as the examples are rewritten" * bool(pairs) + "."
        instruction += f" The style is{' a mixture of' * (len(used) > 1)}: {wanted}." * bool(wanted)
        return Lesson(f"{instruction} Keep its meaning.", pairs)

    def _description(self, style: int) -> str:
        name = self._config.styles[style]
        named = "" if name in (UNLABELLED, *PAIR_STYLES) else name.replace("_", " ")
        return ", ".join(filter(None, [named, self._styles[style].description]))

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
