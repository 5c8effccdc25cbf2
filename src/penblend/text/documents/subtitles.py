"""The sentences of SubRip and WebVTT cues. Timings, tags, speakers' names and sounds stay."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape
from itertools import accumulate, groupby, pairwise

from penblend.errors import PenblendError
from penblend.text.documents.passages import (
    SENTENCE_END,
    Passage,
    Placed,
    atom,
    edge,
    end_of_passage,
    shifted,
    trimmed,
)
from penblend.text.runs import Run, shared_out
from penblend.text.sentences import sentence_spans, spliced

_LONGEST_PAUSE = 2  # seconds, after which a capital starts a sentence even if no stop came before
_CUES_A_STOP = 10  # captions with fewer stops than this do not mark their sentences

_BRACKETED = r"\[[^][]{2,}\]"  # words that describe a sound
_MARKUP = re.compile(rf"{_BRACKETED}|[<>{{]|&(?! )|^\s*[-–]")
_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d+)(?:[.,:]\d+)?")
_TAGS = r"(?:<[^<>]*>|\{\\[^{}]*\}|\s)*"
_SOUND = rf"(?:{_BRACKETED}|\([^)]*\))"
_SPEAKER = re.compile(rf"{_TAGS}(?:[-–—]|>>+|&gt;&gt;|(?:{_SOUND} ?)?[A-Z][A-Z .'#\d]+:(?!\S))\s*")
_OPENING = re.compile(
    rf"(?:<v[ .][^<>]*>|\{{\\[^{{}}]*\}}|{_BRACKETED}|\s)*(?:{_TAGS}(?:\.\.\.|…) *)?"
)
_CLOSING = re.compile(r"(?:\.\.\.|…)(?:</\w+>)*$")
_NO_SPEECH = re.compile(rf"{_TAGS}(?:[-–]\s*)?(?:{_SOUND}{_TAGS}$|[♪♫])")
_VOICE = re.compile(r"<v[ .][^<>]*>")
_PIECE = re.compile(
    r"(?P<reading><rt>[^<]*(?:</rt>)?)|(?P<tag></?[\w:.]+(?: [^<>]*)?>|\{\\[^{}]*\})|"
    rf"(?P<sound>{_BRACKETED})|(?P<entity>&#?\w{{1,32}};)|.(?:(?!{_BRACKETED})[^<{{&])*"
)
# <c> is no emphasis: automatic captions put it around every word or two.
_EMPHASIS = re.compile(r"<(/?)(?:[biu]|font|lang)\b", re.IGNORECASE)


@dataclass
class _Line:
    """One line of speech, and the lines of later cues that show it again."""

    start: int
    end: int
    cue: int
    pause: int  # seconds since the cue before
    runs: list[Placed] = field(default_factory=list)
    repeats: list[list[Placed]] = field(default_factory=list)
    new_speaker: bool = False

    @property
    def text(self) -> str:
        return "".join(placed.run.text for placed in self.runs)


@dataclass(frozen=True)
class RollingCaptions(Passage):
    """Lines that are shown more than once, or a word at a time. All showings get one wording."""

    repeats: Sequence[Sequence[Sequence[Placed]]] = ()  # for each line

    def respelled(self, rewritten: str) -> str | None:
        if (texts := shared_out([placed.run for placed in self.runs], rewritten)) is None:
            return None
        edits = list(zip(self.runs, texts, strict=True))
        parts = groupby(edits, key=lambda edit: edit[0].run.kind == "break")
        lines = ["".join(text for _, text in part) for is_break, part in parts if not is_break]
        for line, repeats in zip(lines, self.repeats, strict=True):
            for runs in repeats:
                if (texts := shared_out([placed.run for placed in runs], line)) is None:
                    return None
                edits += zip(runs, texts, strict=True)
        changed = sorted((p.start, p.end, text) for p, text in edits if text != p.run.text)
        source = spliced(self.source, [edit[:2] for edit in changed], [edit[2] for edit in changed])
        added = self._marks([source]) - self._marks([self.source])
        return source if all(map(str.strip, lines)) and not added else None

    def parts(self, spans: Iterable[tuple[int, int]]) -> Iterator[Passage]:
        return iter([self])


def subtitle_passages(lines: Sequence[str]) -> Iterator[Passage]:
    """Yield a passage for each sentence, over however many cues. The lines have their endings."""
    source, position, skipped = "".join(lines), 0, list[str]()
    for group in _groups(source, _speech(source, _cues(lines), skipped)):
        runs = trimmed(p for line in group for p in [edge(line.start), *line.runs, edge(line.end)])
        last = max([runs[-1].end, *(r[-1].end for line in group for r in line.repeats)])
        first, position = position, end_of_passage(source, last)
        repeats = [[shifted(repeat, first) for repeat in line.repeats] for line in group]
        if any(repeats) or any(re.search(r"<\d", source[x.start : x.end]) for x in group):
            yield RollingCaptions(
                source[first:position], shifted(runs, first), _MARKUP, (), repeats
            )
        else:
            yield Passage(source[first:position], shifted(runs, first), _MARKUP)
    yield Passage(source[position:], skipped=skipped)


def _cues(lines: Sequence[str]) -> list[list[_Line]]:
    """Return each cue's lines. Only in WebVTT does a blank line end a cue, since notes follow."""
    web = any("WEBVTT" in line for line in lines[:3])
    placed = zip(lines, accumulate(map(len, lines), initial=0), strict=False)
    cues: list[list[_Line]] = []
    in_cue, pause, hidden_at = False, 0, 0
    for (line, start), (following, _) in pairwise(
        [*((line, start) for line, start in placed if web or line.strip()), ("", 0)]
    ):
        if "-->" in line and len(times := _TIME.findall(line)) >= 2:
            shown, hidden = (3600 * int(h or 0) + 60 * int(m) + int(s) for h, m, s in times[:2])
            in_cue, pause, hidden_at = True, shown - hidden_at, hidden
            cues.append([])
        elif not line.strip():  # YouTube starts a cue with a line of one space
            in_cue = in_cue and not cues[-1] and bool(line.strip("\r\n"))
        elif in_cue and not (line.strip().isdigit() and "-->" in following):
            cues[-1].append(_Line(start, start + len(line.rstrip()), len(cues), pause))
    if not cues and not web and any(map(str.strip, lines)):
        raise PenblendError("It has no cue's times, such as 00:00:01,000 --> 00:00:02,000.")
    return cues


def _speech(source: str, cues: list[list[_Line]], skipped: list[str]) -> list[_Line]:
    """Return each spoken line once, with its runs and its repeats."""
    spoken, on_screen, voice = list[_Line](), list[_Line](), ""
    for cue in cues:
        shown = []
        for line in cue:
            if _NO_SPEECH.match(source, line.start, line.end):
                skipped.append("lines of sounds or song")
                continue
            if named := _VOICE.search(source, line.start, line.end):
                line.new_speaker, voice = named[0] != voice, named[0]
            while speaker := _SPEAKER.match(source, line.start, line.end):
                line.start, line.new_speaker = speaker.end(), True
            if opening := _OPENING.match(source, line.start, line.end):
                line.start = opening.end()
            if closing := _CLOSING.search(source, line.start, line.end):
                line.end = closing.start()
            line.runs = trimmed(_runs(source, line.start, line.end))
            shown += [line] * bool(line.runs)
        before, now = [line.text for line in on_screen], [line.text for line in shown]
        rolled = next((n for n in range(len(now), 0, -1) if now[:n] == before[-n:]), 0)
        for n in range(rolled):
            on_screen[n - rolled].repeats.append(shown[n].runs)
            shown[n] = on_screen[n - rolled]
        spoken += shown[rolled:]
        on_screen = shown
    return spoken


def _runs(source: str, start: int, end: int) -> Iterator[Placed]:
    depth = 0
    for piece in _PIECE.finditer(source, start, end):
        if piece["tag"] and (emphasis := _EMPHASIS.match(piece[0])):
            depth = max(depth + (-1 if emphasis[1] else 1), 0)
        elif piece["sound"]:
            yield Placed(*piece.span(), atom(piece[0]))
        elif not (piece["tag"] or piece["reading"]):
            text = unescape(piece[0]).replace("\xa0", " ") if piece["entity"] else piece[0]
            yield Placed(*piece.span(), Run(text, depth=depth))


def _groups(source: str, lines: list[_Line]) -> Iterator[list[_Line]]:
    """Yield the lines of each sentence, or of each cue if the captions mark no sentences."""
    stops = sum(bool(re.search(r"[.!?。！？؟।](?!\w)", line.text)) for line in lines)
    punctuated = stops * _CUES_A_STOP >= len({line.cue for line in lines})
    group: list[_Line] = []
    repeated_until = 0
    for line in lines:
        # A passage holds all of its repeats, so it also holds any line that comes before one.
        if group and line.start > repeated_until:
            last = group[-1]
            goes_on = line.cue == last.cue or (punctuated and _goes_on(source, last, line))
            if line.new_speaker or not goes_on:
                yield group
                group = []
        group.append(line)
        repeated_until = max([repeated_until, *(runs[-1].end for runs in line.repeats)])
    if group:
        yield group


def _goes_on(source: str, last: _Line, line: _Line) -> bool:
    """Say whether the sentence at the end of one cue goes on in the next."""
    if line.text.startswith(last.text):  # a caption that grows a word at a time
        return False
    if source.startswith(("...", "…"), last.end):
        return line.text[0].islower() or source.endswith(("...", "…"), 0, line.start)
    if SENTENCE_END.search(last.text):  # which may end an abbreviation
        ends = [end for _, end in sentence_spans(f"{last.text} {line.text}")]
        return last.text[-1] == "." and len(last.text) not in ends
    return line.text[0].islower() or line.pause <= _LONGEST_PAUSE
