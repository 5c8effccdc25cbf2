"""The arguments of `rewrite`, as a request to an engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from penblend.corpus.arguments import check_range, text_list
from penblend.corpus.glossaries import read_glossary
from penblend.corpus.styles.controls import checked_controls
from penblend.corpus.styles.target import Controls, Target
from penblend.corpus.styles.weights import normalised, style_index
from penblend.errors import PenblendError
from penblend.protocols import Engine, Options, Request, VectorMove
from penblend.text.glossary import Glossary
from penblend.text.limits import MAX_BRIEF_CHARACTERS, MAX_CANDIDATES, MAX_STRENGTH
from penblend.text.protected import Protected

# A learned mapping's styles, the one that the options ask for, and the move there
Mapped = Callable[[Options], tuple[Sequence[str], int, VectorMove]]


def request_for(options: Options, engine: Engine, mappings: Mapping[str, Mapped]) -> Request:
    """Check the options, and find what they name in this model."""
    config, keep = engine.config, text_list(options.keep)
    controls = checked_controls(options.controls or {}, engine.attributes)
    entries = read_glossary(options.glossary)
    if options.plain and (keep or options.guidance or options.candidates not in (None, 1)):
        raise PenblendError("A plain rewrite takes no keep terms, guidance or candidates.")
    if options.plain and (entries or options.proofread):
        raise PenblendError(
            "A plain rewrite checks nothing, so it has no glossary or proofreading."
        )
    check_range("strength", options.strength, 0, MAX_STRENGTH)
    check_range("guidance", options.guidance, 0, MAX_STRENGTH)
    if options.candidates is not None:
        check_range("candidates", options.candidates, 1, MAX_CANDIDATES, whole=True)
    check_range("n", options.n, 1, options.candidates or MAX_CANDIDATES, whole=True)
    if options.n > 1 and (options.plain or options.mapping is not None):
        raise PenblendError("A plain or mapped rewrite has one answer, so n must be 1.")
    if options.proofread:
        target, move = _proofread(options, engine, controls), None
    elif options.blend is not None or options.paraphrase:
        target, move = _restyled(options, engine, controls), None
    elif options.mapping is not None:
        target, move = _mapped(options, options.mapping, mappings, controls)
    elif options.fgim:
        raise PenblendError("FGIM refines a mapping's answer, so it needs a mapping.")
    else:
        target, move = Target.named(_style(options, engine), config.styles, controls), None
    if (also := " ".join(options.also.split())) and not engine.restyles:
        raise PenblendError("An instruction of your own needs the default recipe.")
    if len(also) > MAX_BRIEF_CHARACTERS:
        raise PenblendError(f"An instruction is at most {MAX_BRIEF_CHARACTERS} characters.")
    origin = None if options.from_style is None else style_index(options.from_style, config.styles)
    changeable = None if options.change_names else config.changeable
    glossary = Glossary({} if options.plain else config.glossary | entries)
    kept = [*keep, *glossary.kept]
    protected = Protected(kept, changeable, config.language, config.keeps_quotations)
    checked = replace(options, keep=keep, controls=controls, also=also, glossary=entries)
    return Request(checked, target, origin, None if options.plain else protected, move, glossary)


def _proofread(options: Options, engine: Engine, controls: Controls) -> Target:
    if not engine.config.has_chat_model:
        raise PenblendError("Proofreading needs a chat model, and this model has none.")
    styling = options.to, options.blend, options.paraphrase, options.mapping, options.also
    if any(styling) or controls or options.from_style or options.strength != 1:
        raise PenblendError(
            "Proofreading changes only errors, so it takes no style, strength or instruction."
        )
    return Target.named(engine.config.styles[0], engine.config.styles, controls)


def _style(options: Options, engine: Engine) -> str:
    styles = engine.config.styles
    if len(styles) < 2 and not engine.restyles:
        raise PenblendError("This model knows one style, so there is none to rewrite into.")
    if options.to is None and len(styles) > 1 and not engine.config.paired:
        raise PenblendError(f"Say which style to rewrite to: {', '.join(styles)}.")
    return styles[-1] if options.to is None else options.to


def _restyled(options: Options, engine: Engine, controls: Controls) -> Target:
    ways = (
        options.to,
        options.blend,
        options.paraphrase or None,
        options.mapping,
        options.fgim or None,
    )
    if sum(way is not None for way in ways) > 1:
        raise PenblendError("Ask for only one of: a style, a blend, a paraphrase, a mapping.")
    if not engine.restyles:
        raise PenblendError(
            "This model cannot paraphrase, or rewrite into a blend. For that, train the "
            "default recipe on labelled text."
        )
    styles = engine.config.styles
    weights = dict.fromkeys(styles, 1.0) if options.blend is None else options.blend
    return Target(normalised(weights, styles), controls)


def _mapped(
    options: Options, name: str, mappings: Mapping[str, Mapped], controls: Controls
) -> tuple[Target, VectorMove | None]:
    if options.candidates not in (None, 1) or options.from_style:
        raise PenblendError("A mapping takes no candidates or source style.")
    if (learned := mappings.get(name)) is None:
        known = ", ".join(mappings) or "none; `penblend map` fits one"
        raise PenblendError(f"There is no mapping {name!r}. This model has: {known}.")
    styles, style, move = learned(options)
    return Target.named(styles[style], styles, controls), move
