import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from penblend.cli.options import DeviceFlag, InputFile, Json, LayoutFlags
from penblend.cli.progress import Meter
from penblend.cli.streams import emit, input_lines
from penblend.corpus.glossaries import read_glossary
from penblend.corpus.layout import GUESS
from penblend.corpus.writing import json_line
from penblend.errors import PenblendError
from penblend.rewriting.batches import CHUNKS, batches
from penblend.rewriting.folders import readable_input
from penblend.rewriting.formats import Formats
from penblend.rewriting.inputs import Located, stream_input

if TYPE_CHECKING:
    from penblend.pretrained.voices import Voice

_OFF_VOICE_ODDS = 2  # for another style, so that a close call fails nobody's build


def check(
    model: str,
    /,
    *texts: str,
    style: str | None = None,
    glossary: Path | None = None,
    input: InputFile = None,
    as_text: bool = False,
    json: Json = False,
    device: DeviceFlag = "auto",
    layout: LayoutFlags = GUESS,
) -> int:
    """Say which of a model's styles each passage has, or list those that are off one voice.

    Parameters
    ----------
    model
        The model's folder or hub id.
    texts
        Passages; otherwise --input, which may be a folder, or standard input is read.
    style
        List only the passages that are off this voice or have a term to avoid, and exit with 1 if
        there are any.
    glossary
        A table of terms, as for `penblend rewrite`, besides any that the model has.
    as_text
        Read the input as plain text, whatever its suffix.
    """
    formats, entries = Formats(layout=layout, as_text=as_text), read_glossary(glossary)
    if input and not texts:
        source = readable_input(input, formats)
    else:
        lines = input_lines(texts, input, layout.encoding)
        source = stream_input([text.split("\n") for text in texts] or [lines], formats, False)
    from penblend.api.model import load

    opened, counts = load(model, device=device), Counter[str]()
    voices = opened._voices
    if style is not None and style not in voices.styles:
        known = ", ".join(map(repr, voices.styles))
        raise PenblendError(f"This model has no examples of {style!r}. It can tell {known}.")
    with Meter("Checking", "passages") as meter:
        for batch in meter.counted(batches(source.located(), lambda p: len(p.text), CHUNKS)):
            found = opened.check([passage.text for passage in batch], glossary=entries)
            for passage, voice in zip(batch, found, strict=True):
                is_off = style is not None and _is_off(voice, style)
                counts.update(all=1, off=is_off, short=not voice.style, avoided=bool(voice.avoided))
                if style is None or is_off or voice.avoided:
                    emit([_line(passage, voice, json)])
    if style is None:
        return 0
    closing = f"{counts['off']:,} of {counts['all']:,} passages are off the voice {style!r}."
    untold = f" {counts['short']:,} are too short to tell." if counts["short"] else ""
    avoided = f" {counts['avoided']:,} have a term to avoid." if counts["avoided"] else ""
    print(closing + untold + avoided, file=sys.stderr)
    return int(counts["off"] + counts["avoided"] > 0)


def _is_off(voice: "Voice", style: str) -> bool:
    shares = voice.shares
    return bool(shares) and max(shares.values()) >= _OFF_VOICE_ODDS * shares[style]


def _line(passage: Located, voice: "Voice", json: bool) -> str:
    if json:
        shares = {name: round(share, 3) for name, share in voice.shares.items()}
        place = {"file": passage.file} if passage.file else {}
        fields = {"line": passage.number, "text": voice.text, "style": voice.style}
        return json_line({**place, **fields, "shares": shares, "avoided": voice.avoided})
    found = f"{voice.style} {voice.shares[voice.style]:.0%}" if voice.style else "too short to tell"
    found += "".join(f'; for "{term}" say "{new}"' for term, new in voice.avoided.items())
    where = f"{passage.file}:{passage.number}" if passage.file else passage.number
    return f"{where}\t{found}\t{' '.join(voice.text.split())}"
