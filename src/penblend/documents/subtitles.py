"""The words of SubRip and WebVTT cues. Numbers, timings, notes and tags stay."""

import re
from collections.abc import Iterator, Sequence

from penblend.documents.passages import Passage, Placed, passages_of, prose

_MARKUP = re.compile(r"[<>{]|&(?! )|^\s*[-–]")
_SPEAKER = re.compile(r"(?:<[^>]*>|\{\\[^}]*\})*\s*[-–]\s*|<v[ .]")
_TAG = re.compile(r"<[^>]*>|\{\\[^}]*\}")


def subtitle_passages(lines: Sequence[str]) -> Iterator[Passage]:
    """A passage for each speaker of each cue. The lines have their endings."""
    source, end, in_cue = "".join(lines), 0, False
    groups: list[list[Placed]] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        start, end = end, end + len(line)
        if "-->" in line or not line.strip() or (line.strip().isdigit() and "-->" in following):
            in_cue = "-->" in line
            groups.append([])
        elif in_cue:
            if speaker := _SPEAKER.match(line):
                groups.append([])
                start += 0 if speaker[0].startswith("<v") else speaker.end()
            for tag in _TAG.finditer(source, start, end):
                groups[-1] += prose(source, start, tag.start())
                start = tag.end()
            groups[-1] += prose(source, start, end)
    return passages_of(source, groups, _MARKUP)
