"""The arguments of `rewrite`, as a request to an engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from penblend.corpus.arguments import check_range, text_list
from penblend.corpus.styles.controls import checked_controls
from penblend.corpus.styles.target import Controls, Target
from penblend.corpus.styles.weights import normalised, style_index
from penblend.errors import PenblendError
from penblend.protocols import Engine, Request, VectorMove
from penblend.text.limits import MAX_BRIEF_CHARACTERS, MAX_CANDIDATES, MAX_STRENGTH
from penblend.text.protected import Protected

if TYPE_CHECKING:
    from penblend.emb2emb.mapping import Fgim
    from penblend.emb2emb.mapping import Mapping as LearnedMapping


@dataclass(frozen=True)
class Options:
    """`Model.rewrite` explains each field."""

    to: str | None = None
    from_style: str | None = None
    strength: float = 1
    keep: str | Iterable[str] = ()
    change_names: bool = False
    controls: Controls | None = None
    candidates: int | None = None
    guidance: float = 0
    plain: bool = False
    mapping: str | None = None
    fgim: "Fgim" = None
    n: int = 1
    blend: Mapping[str, float] | None = None
    paraphrase: bool = False
    also: str = ""

    def request(self, engine: Engine, mappings: Mapping[str, "LearnedMapping"]) -> Request:
        config, keep = engine.config, text_list(self.keep)
        controls = checked_controls(self.controls or {}, engine.attributes)
        if self.plain and (keep or self.guidance or self.candidates not in (None, 1)):
            raise PenblendError("A plain rewrite takes no keep terms, guidance or candidates.")
        check_range("strength", self.strength, 0, MAX_STRENGTH)
        check_range("guidance", self.guidance, 0, MAX_STRENGTH)
        if self.candidates is not None:
            check_range("candidates", self.candidates, 1, MAX_CANDIDATES, whole=True)
        check_range("n", self.n, 1, self.candidates or MAX_CANDIDATES, whole=True)
        if self.n > 1 and (self.plain or self.mapping is not None):
            raise PenblendError("A plain or mapped rewrite has one answer, so n must be 1.")
        if self.blend is not None or self.paraphrase:
            target, move = self._restyled(engine, controls), None
        elif self.mapping is not None:
            target, move = self._mapped(self.mapping, mappings, controls)
        elif self.fgim:
            raise PenblendError("FGIM refines a mapping's answer, so it needs a mapping.")
        else:
            target, move = Target.named(self._style(engine), config.styles, controls), None
        if (also := " ".join(self.also.split())) and not engine.restyles:
            raise PenblendError("An instruction of your own needs the default recipe.")
        if len(also) > MAX_BRIEF_CHARACTERS:
            raise PenblendError(f"An instruction is at most {MAX_BRIEF_CHARACTERS} characters.")
        origin = None if self.from_style is None else style_index(self.from_style, config.styles)
        changeable = None if self.change_names else config.changeable
        protected = None if self.plain else Protected(keep, changeable, config.language)
        search = self.strength, self.candidates, self.guidance
        return Request(target, origin, *search, protected, move, self.n, self.paraphrase, also)

    def _style(self, engine: Engine) -> str:
        styles = engine.config.styles
        if len(styles) < 2 and not engine.restyles:
            raise PenblendError("This model knows one style, so there is none to rewrite into.")
        if self.to is None and len(styles) > 1 and not engine.config.paired:
            raise PenblendError(f"Say which style to rewrite to: {', '.join(styles)}.")
        return styles[-1] if self.to is None else self.to

    def _restyled(self, engine: Engine, controls: Controls) -> Target:
        ways = self.to, self.blend, self.paraphrase or None, self.mapping, self.fgim or None
        if sum(way is not None for way in ways) > 1:
            raise PenblendError("Ask for only one of: a style, a blend, a paraphrase, a mapping.")
        if not engine.restyles:
            raise PenblendError(
                "This model cannot paraphrase, or rewrite into a blend. For that, train the "
                "default recipe on labelled text."
            )
        styles = engine.config.styles
        weights = dict.fromkeys(styles, 1.0) if self.blend is None else self.blend
        return Target(normalised(weights, styles), controls)

    def _mapped(
        self, name: str, mappings: Mapping[str, "LearnedMapping"], controls: Controls
    ) -> tuple[Target, VectorMove | None]:
        if self.candidates not in (None, 1) or self.from_style:
            raise PenblendError("A mapping takes no candidates or source style.")
        if (learned := mappings.get(name)) is None:
            known = ", ".join(mappings) or "none; `penblend map` fits one"
            raise PenblendError(f"There is no mapping {name!r}. This model has: {known}.")
        style = learned._target(self.to, self.fgim)
        move = partial(learned._moved, style=style, strength=self.strength, fgim=self.fgim)
        return Target.named(learned.styles[style], learned.styles, controls), move
