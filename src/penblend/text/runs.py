"""Sharing a rewrite out among the runs of its source: lines, or stretches between markup."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

from penblend.text.differences import matching_blocks, pieces
from penblend.text.sentences import Span, sentence_spans


class Run(NamedTuple):
    """A break reads as one space, and an atom as its text. Neither can change.

    `depth` counts the links and emphases around prose. A run deeper than the rest is "marked".
    """

    text: str
    kind: Literal["prose", "break", "atom"] = "prose"
    depth: int = 0


BREAK = Run(" ", "break")
LINE_BREAK = re.compile(r"((?<!\s)[^\S\r\n]*[\r\n]\s*)")

_UNSPACED = "\u0e00-\u1fff\u2e80-\uabff"  # scripts in which a line may end after any letter
_UNSPACED_LETTER = re.compile(rf"(?=\w)[{_UNSPACED}]")
_WORD_GAP = re.compile(rf"(?<=\S)\s+(?=\S)|(?<=[{_UNSPACED}])(?=\w)")
_HYPHEN = re.compile(r"(?<=\w)[-\u2011](?=\w)")
_CLAUSE_END = re.compile(r"[,;:](?!\S)|[，；]")
_CLAUSE = re.compile(rf"\S.*?(?:{_CLAUSE_END.pattern}|$)")
_SHORTEST_KEYWORD = 4  # shorter words, such as "the", say little about where a phrase went
_LINES_BALANCED_TOGETHER = 16  # so that no word drifts far from its subtitle's time
_SPARE_CHARACTERS = 12  # a word or two
_PUNCTUATION_BONUS = 8  # how many characters a line's end moves to follow a comma or a stop


class _Word(NamedTuple):
    start: int
    end: int
    text: str  # in lower case


def shared_out(runs: Sequence[Run], rewritten: str) -> list[str] | None:
    """Return each run's new text, or None if an atom or a marked run would lose its place.

    A marked run stays on its own words, or takes those that replace them. Lines keep about their
    share of the text.
    """
    source = "".join(run.text for run in runs)
    if rewritten == source:
        return [run.text for run in runs]
    if len(runs) == 1 and runs[0].kind == "prose":
        return [rewritten]
    atoms = {run.text for run in runs if run.kind == "atom"}
    if any(rewritten.count(atom) != source.count(atom) for atom in atoms):
        return None
    base = base_depth(runs)
    runs = [run._replace(depth=max(run.depth - base, 0)) for run in runs]
    before, after = (Counter(word.text for word in _words(text)) for text in (source, rewritten))
    kept = {word for word in before if before[word] == after[word]}
    texts: list[str] = []
    position = 0
    for number, run in [*enumerate(runs), (len(runs), Run("", "atom"))]:
        if run.kind == "atom":
            end = rewritten.find(run.text, position) if run.text else len(rewritten)
            if end < 0:
                return None
            part = _between_atoms(runs[len(texts) : number], rewritten[position:end], kept)
            if part is None:
                return None
            texts += [*part, run.text]
            position = end + len(run.text)
    return [r.text if r.kind == "break" else text for r, text in zip(runs, texts, strict=False)]


def base_depth(runs: Sequence[Run]) -> int:
    """Return the depth of the formatting that all of this prose has."""
    return min((run.depth for run in runs if run.kind == "prose" and run.text), default=0)


def _between_atoms(runs: Sequence[Run], text: str, kept: Container[str]) -> list[str] | None:
    source = "".join(run.text for run in runs)
    if text == source:
        return [run.text for run in runs]
    owners = [number for number, run in enumerate(runs) for _ in run.text]  # by character
    old, new = _words(source), _words(text)
    marks = [n if runs[n].depth else None for n in (owners[word.start] for word in old)]
    # A word that has a footnote's mark after it keeps the mark too, if the other pins allow.
    seams = {
        place for place, (a, b) in enumerate(pairwise(owners), 1) if a != b and runs[b] != BREAK
    }
    noted = [owners[w.start] if w.end in seams else m for w, m in zip(old, marks, strict=True)]
    before, after = [word.text for word in old], [word.text for word in new]
    pins = _pins(before, after, noted, kept) or _pins(before, after, marks, kept)
    if pins is None or (origins := _origins(before, after, marks, pins)) is None:
        return None
    pairs = [(word, None if n is None else old[n]) for word, n in zip(new, origins, strict=True)]
    if (texts := _filled(runs, owners, text, pairs)) is None:
        return None
    _balance_lines(runs, texts)
    return texts if _confine_marks(runs, texts) and _settle_marks(runs, texts) else None


def _filled(
    runs: Sequence[Run], owners: list[int], text: str, pairs: list[tuple[_Word, _Word | None]]
) -> list[str] | None:
    """Put each new word in the run of the old word that it is paired with."""
    source = "".join(run.text for run in runs)
    if not (prose := [n for n, run in enumerate(runs) if run.kind == "prose"]):
        return None
    characters: list[list[str]] = [[] for _ in runs]
    last = read = written = 0
    for word, old in pairs:
        space, letters = text[written : word.start], text[word.start : word.end]
        if old is None:  # an added word goes where the source had the space before it
            home = owners[read] if 0 < read < len(source) else prose[-1 if read else 0]
            ended = runs[home].kind == "break" and source[read - 1] in ".!?"
            homes = [_prose_near(prose, home, later=ended)] * len(letters)
        elif old.text == word.text and old.end - old.start == len(letters):
            homes = owners[old.start : old.end]
        else:
            homes = [owners[old.start]] * len(letters)
        homes = [max(home, last) for home in homes]
        gap = _home_of_space(runs, last, homes[0])
        if runs[gap].kind == "break" and not (space or _UNSPACED_LETTER.match(letters)):
            if (home := _prose_near(prose, gap, later=False)) > gap:
                return None
            homes = [home] * len(letters)  # no line starts with a comma, or in mid-word
        spaces = [gap] * len(space)
        if old is not None:
            in_place = owners[old.start] == homes[0] and (not read or owners[read - 1] == last)
            if in_place and source[read : old.start] == space:
                spaces = [max(home, last) for home in owners[read : old.start]]
            read = old.end
        for last, character in zip(spaces + homes, space + letters, strict=True):
            characters[last].append(character)
        written = word.end
    if runs[-1].kind == "break" and not text[written:]:
        return None
    characters[_home_of_space(runs, last, len(runs) - 1)] += text[written:]
    return list(map("".join, characters))


def _words(text: str) -> list[_Word]:
    """Return the words and signs of a text. A hyphenated word is one word."""
    parts = pieces(_HYPHEN.sub("_", text))
    placed = zip(map(str.lstrip, parts), accumulate(map(len, parts)), strict=True)
    return [_Word(end - len(word), end, word.lower()) for word, end in placed if word]


def _origins(
    old: list[str], new: list[str], marks: list[int | None], pins: list[tuple[int, int]]
) -> list[int | None] | None:
    """Return the old word that each new one repeats or replaces, or None for an added one."""
    matches = [(-1, -1)]
    for (a, b), (c, d) in pairwise([(-1, -1), *pins, (len(old), len(new))]):
        for block in matching_blocks(old[a + 1 : c], new[b + 1 : d]):
            matches += [(a + block.a + n, b + block.b + n) for n in range(1, block.size + 1)]
        matches.append((c, d))
    origins: list[int | None] = []
    for (a, b), (c, d) in pairwise(matches):
        marked, added = [mark is not None for mark in marks[a + 1 : c]], d - b - 1
        if any(marked) and not (marked[0] or marked[-1] or len(marked) == added):
            return None  # nothing shows which of the new words replace the marked ones
        # Words are paired off from the marked end, or else from the last.
        if marked and marked[0]:
            origins += [a + 1 + n * len(marked) // added for n in range(added)]
        else:
            count = min(added, len(marked))
            origins += [None] * (added - count)
            origins += [c - 1 - n * len(marked) // count for n in reversed(range(count))]
        origins.append(c)
    return origins[:-1]


def _pins(
    old: list[str], new: list[str], marks: list[int | None], kept: Container[str]
) -> list[tuple[int, int]] | None:
    """Pair the longest kept word of each marked run with its new place, unless they cross."""
    before, after = (defaultdict[str, list[int]](list) for _ in range(2))
    for side, places in (old, before), (new, after):
        for place, word in enumerate(side):
            places[word].append(place)
    pins = []
    for mark, members in groupby(range(len(old)), key=marks.__getitem__):
        words = [n for n in members if old[n][0].isalnum()]
        keywords = [n for n in words if len(words) == 1 or len(old[n]) >= _SHORTEST_KEYWORD]
        if mark is not None and (keywords := [n for n in keywords if old[n] in kept]):
            place = max(keywords, key=lambda n: (len(before[old[n]]) == 1, len(old[n])))
            if len(before[old[place]]) != len(after[old[place]]):
                return None  # it moved past an atom
            pins.append((place, after[old[place]][bisect_left(before[old[place]], place)]))
    return pins if all(b < d for (_, b), (_, d) in pairwise(pins)) else None


def _prose_near(prose: list[int], run: int, later: bool) -> int:
    """Return this run if it is prose, or else the nearest that is, on the side that is wanted."""
    place = bisect_left(prose, run) if later else bisect_right(prose, run) - 1
    return prose[min(max(place, 0), len(prose) - 1)]


def _home_of_space(runs: Sequence[Run], before: int, after: int) -> int:
    """Return the run that had the source's space between these two."""
    between = range(before, after + 1)
    breaks = (n for n in between if runs[n].kind == "break")
    spaced = (
        n
        for n in between
        if (n < after and runs[n].text[-1:].isspace())
        or (n > before and runs[n].text[:1].isspace())
    )
    return next(breaks, next(spaced, after))


def _confine_marks(runs: Sequence[Run], texts: list[str]) -> bool:
    """Hand to the plain runs what a marked run has spread over, and say whether they could."""
    for n, run in enumerate(runs):
        if not run.depth or (text := texts[n]) == run.text:
            continue
        follows = not n or texts[n - 1].split()[-1:] == runs[n - 1].text.split()[-1:]
        start, end = _replacement(run.text, text, follows)
        for beside, spilled in (n - 1, text[:start]), (n + 1, text[end:]):
            if not spilled:
                continue
            if not (0 <= beside < len(runs) and runs[beside][1:] == ("prose", 0)):
                return False
            texts[beside] = texts[beside] + spilled if beside < n else spilled + texts[beside]
        texts[n] = text[start:end]
    return True


def _replacement(old: str, new: str, is_first: bool) -> Span:
    """Find the one sentence that has a phrase's words. If none has, take a clause at one end."""
    own = {word.text for word in _words(old) if len(word.text) >= _SHORTEST_KEYWORD}

    def shared(span: Span) -> int:
        return len(own & {word.text for word in _words(new[slice(*span)])})

    spans = sentence_spans(new) if len(sentence_spans(old)) == 1 else []
    if not any(map(shared, spans)) and not _CLAUSE_END.search(old):
        spans = [clause.span() for span in spans for clause in _CLAUSE.finditer(new, *span)]
    spans = [span for span in spans if any(map(str.isalnum, new[slice(*span)]))]
    return max(spans if is_first else spans[::-1], key=shared) if spans[1:] else (0, len(new))


def _settle_marks(runs: Sequence[Run], texts: list[str]) -> bool:
    """Move new spaces and signs out of the ends of marked runs, and say whether all still fit."""
    for n, run in enumerate(runs):
        if not run.depth or texts[n] == run.text or not any(map(str.isalnum, run.text)):
            continue
        letters = [place for place, character in enumerate(texts[n]) if character.isalnum()]
        if not letters or len(texts[n]) > 2 * (len(run.text) + _SPARE_CHARACTERS):
            return False
        text = texts[n]
        start = letters[0] if run.text[0].isalnum() else 0
        end = letters[-1] + 1 if run.text[-1].isalnum() else len(text)
        if start and n and runs[n - 1].kind == "prose":
            texts[n - 1] += text[:start]
            texts[n] = text[start:]
        if text[end:] and n + 1 < len(runs) and runs[n + 1].kind == "prose":
            texts[n + 1] = text[end:] + texts[n + 1]
            texts[n] = texts[n].removesuffix(text[end:])
    return True


def _balance_lines(runs: Sequence[Run], texts: list[str]) -> None:
    """Wrap neighbouring lines again where the rewrite left one much too short or too long."""
    chains: list[list[int]] = []  # prose runs of one depth, with only a break between each two
    for n, run in enumerate(runs):
        if run.kind == "prose":
            chain = chains[-1] if chains else []
            follows = chain[-1:] == [n - 2] and runs[n - 2].depth == run.depth
            if follows and len(chain) < _LINES_BALANCED_TOGETHER:
                chain.append(n)
            else:
                chains.append([n])
    for chain in chains:
        whole, widths = "".join(texts[chain[0] : chain[-1] + 1]), [len(runs[n].text) for n in chain]
        shares = [width * len(whole) / max(sum(widths), 1) for width in widths]
        if any(
            (share and not texts[n].strip())
            or not share / 2 - 3 <= len(texts[n]) <= 1.25 * share + _SPARE_CHARACTERS
            for n, share in zip(chain, shares, strict=True)
        ):
            for n, line in zip(chain, _wrapped(whole, shares), strict=False):
                texts[n] = line


def _wrapped(text: str, widths: list[float]) -> list[str]:
    """Cut the text into lines of about these widths, or into none if it has too few words."""
    gaps, lines, start = [gap.span() for gap in _WORD_GAP.finditer(text)], [], 0
    if len(gaps) < len(widths) - 1:
        return []
    for later, target in zip(reversed(range(len(widths) - 1)), accumulate(widths), strict=False):
        costs = [
            abs(end - target) - _PUNCTUATION_BONUS * (text[end - 1] in ",;:.!?，。")
            for end, _ in gaps[: len(gaps) - later]
        ]
        best = costs.index(min(costs))
        lines.append(text[start : gaps[best][0]])
        start, gaps = gaps[best][1], gaps[best + 1 :]
    return [*lines, text[start:]]
