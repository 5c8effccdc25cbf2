"""Messages sorted by who wrote them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from penblend.corpus.corpus import style_key, tidy
from penblend.corpus.messages.message import Message
from penblend.corpus.naming import Labels, commonest, is_private
from penblend.corpus.spool import Texts
from penblend.errors import PenblendError
from penblend.text.limits import (
    MAX_LINE_CHARACTERS,
    MAX_STYLES,
    MIN_SENTENCES,
    MIN_SENTENCES_A_STYLE,
)

_ONLY_LINKS = re.compile(r"\s*(?:https?://\S+(?:\s+|$))*")


class Authors:
    """An account is one author, under the name that it uses most."""

    def __init__(self, messages: Iterable[Message], skipped: Counter[str]) -> None:
        self._skipped = skipped
        senders: list[tuple[str, str]] = []  # the name and account of each text

        def written() -> Iterator[str]:
            for text, name, account in messages:
                if _ONLY_LINKS.fullmatch(text):
                    skipped["messages with no text of their own"] += 1
                elif len(text) > MAX_LINE_CHARACTERS:
                    skipped[f"messages over {MAX_LINE_CHARACTERS:,} characters"] += 1
                elif not name.strip() and not account:
                    skipped["messages with no author"] += 1
                else:
                    senders.append((tidy(name), account))
                    yield text

        self._texts = Texts.of(written())
        counts = Counter(senders)
        names = {
            account: name
            for (name, account), _ in reversed(counts.most_common())
            if account and name and not is_private(name)
        }
        authors = {
            (name, account): names.get(account) or account or name for name, account in counts
        }
        self._authors = [authors[sender] for sender in senders]
        self.labels = Labels(Counter(self._authors))
        for (name, account), author in authors.items():
            self.labels.aliases[author] |= {name, account} - {""}
            if author == account and account not in names:
                self.labels.nameless.add(author)

    def rows(self, only: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield each text and its author. Rare authors go, unless `only` chooses by name."""
        everyone = self.labels.takes_everyone(only)
        rare = self._rare() if everyone else set()
        if everyone and len({*map(style_key, self.labels.counts.keys() - rare)}) > MAX_STYLES:
            raise PenblendError(
                f"There are {len(self.labels.counts):,} authors, and the limit is {MAX_STYLES} "
                f"styles. Choose with --only NAME. The commonest: {commonest(self.labels.counts)}."
            )
        for text, author in zip(self._texts, self._authors, strict=True):
            if author in rare:
                self._skipped[f"messages of authors with fewer than {MIN_SENTENCES_A_STYLE}"] += 1
            else:
                yield text, author

    def _rare(self) -> set[str]:
        """Find those who wrote too little to be a style, if enough is left without them."""
        keys = {author: style_key(author) for author in self.labels.counts}
        different: defaultdict[str, set[str]] = defaultdict(set)
        for text, author in zip(self._texts, self._authors, strict=True):
            if len(seen := different[keys[author]]) < MIN_SENTENCES_A_STYLE:
                seen.add(tidy(text))
        rare = {name for name, key in keys.items() if len(different[key]) < MIN_SENTENCES_A_STYLE}
        left = sum(count for author, count in self.labels.counts.items() if author not in rare)
        return rare if left >= MIN_SENTENCES else set()
