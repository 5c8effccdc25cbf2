"""Which labels are kept as styles, and what each style is called."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from penblend.corpus.corpus import Corpus, style_key
from penblend.corpus.layout import EVERYONE
from penblend.errors import PenblendError, PenblendWarning

_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.\w")
_GAP = r"[\s().\u2010-\u2015-]{0,2}"
# A number with a country code, or any of nine digits that is neither a date nor a fraction
_PHONE = re.compile(
    rf"\+\d(?:{_GAP}\d){{6,}}|(?<![\d.-])(?!\d{{4}}-\d\d-|\d+\.\d+$)\d(?:{_GAP}\d){{8,}}"
)
_LISTED = 10


def is_private(label: str) -> bool:
    """Say whether a label holds a phone number or an e-mail address."""
    return bool(_ADDRESS.search(label) or _PHONE.search(label))


def commonest(counts: Counter[str]) -> str:
    """List the commonest labels, for a message."""
    return ", ".join(repr(label[:60]) for label, _ in counts.most_common(_LISTED)) or "none"


def name_key(name: str) -> str:
    """Make a key that ignores a phone number's spacing, and a handle's @."""
    key = style_key(name).removeprefix("@")
    return re.sub(r"\D", "", key) if _PHONE.fullmatch(key.lstrip("(")) else key


@dataclass
class Labels:
    """All of a data set's labels. `aliases` has the other names that `--only` knows one by."""

    counts: Counter[str]
    aliases: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    nameless: set[str] = field(default_factory=set)  # labels that are only an account's id

    def corpus(
        self, rows: Iterable[tuple[str, str]], only: Sequence[str], origin: str = "The labels"
    ) -> Corpus:
        """Build a corpus from (text, label), of the styles in `only`, or else of all."""
        if EVERYONE in map(name_key, only) and not self.takes_everyone(only):
            message = f"--only {EVERYONE} keeps just the one of that name. Name any others too."
            warnings.warn(message, PenblendWarning, stacklevel=1)
        pseudonyms = self._pseudonyms()
        styles = {label: pseudonyms.get(label, label) for label in self.counts}
        chosen = self._chosen(styles, only)
        others: Counter[str] = Counter()

        def kept() -> Iterator[tuple[str, str]]:
            for text, label in rows:
                if label in chosen:
                    yield text, styles[label]
                else:
                    others["texts of styles that --only does not name"] += 1

        corpus = Corpus.of_rows(kept(), origin)
        corpus.skipped.update(others)
        if hidden := [style for style in corpus.styles if style in pseudonyms.values()]:
            message = (
                "A phone number, an address or an account's id is no name for a style. In their "
                f"place: {commonest(Counter(hidden))}."
            )
            warnings.warn(message, PenblendWarning, stacklevel=1)
        return corpus

    def takes_everyone(self, only: Sequence[str]) -> bool:
        """Say whether no label is left out. "all" is a name like any other, if a label has it."""
        names = (name_key(name) for label in self.counts for name in (label, *self.aliases[label]))
        return not only or (EVERYONE in map(name_key, only) and EVERYONE not in names)

    def _pseudonyms(self) -> dict[str, str]:
        """Number the private labels in their order, so that a test set gets the same names."""
        private = [label for label in self.counts if label in self.nameless or is_private(label)]
        taken = set(map(style_key, self.counts))
        unused = (name for number in count(1) if (name := f"person {number}") not in taken)
        names = dict(zip(sorted(set(map(name_key, private))), unused, strict=False))
        return {label: names[name_key(label)] for label in private}

    def _chosen(self, styles: dict[str, str], only: Sequence[str]) -> set[str]:
        if self.takes_everyone(only):
            return set(styles)
        known: defaultdict[str, set[str]] = defaultdict(set)  # a name -> the styles that have it
        for label, style in styles.items():
            for name in label, style, *self.aliases[label]:
                known[name_key(name)].add(style_key(style))
        if missing := [name for name in only if name_key(name) not in known]:
            raise PenblendError(
                f"--only {missing[0]!r} matches no author or style. Give one whole name to each "
                f"--only. The commonest: {commonest(self.counts)}."
            )
        wanted = {style for name in only for style in known[name_key(name)]}
        return {label for label, style in styles.items() if style_key(style) in wanted}
