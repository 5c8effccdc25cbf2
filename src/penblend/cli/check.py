import sys
from collections import Counter
from typing import TYPE_CHECKING

from penblend.cli.options import DeviceFlag, InputFile, Json, LayoutFlags
from penblend.cli.progress import Meter
from penblend.cli.streams import emit, input_lines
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
        List only the passages that are off this voice, and exit with 1 if there are any.
    as_text
        Read the input as plain text, whatever its suffix.
    """
    formats = Formats(layout=layout, as_text=as_text)
    if input and not texts:
        source = readable_input(input, formats)
    else:
        lines = input_lines(texts, input, layout.encoding)
        source = stream_input([text.split("\n") for text in texts] or [lines], formats, False)
    from penblend.api.model import load

    voices, counts = load(model, device=device)._voices, Counter[str]()
    if style is not None and style not in voices.styles:
        known = ", ".join(map(repr, voices.styles))
        raise PenblendError(f"This model has no examples of {style!r}. It can tell {known}.")
    with Meter("Checking", "passages") as meter:
        for batch in meter.counted(batches(source.located(), lambda p: len(p.text), CHUNKS)):
            found = list(zip(batch, voices([passage.text for passage in batch]), strict=True))
            shown = [pair for pair in found if style is None or _is_off(pair[1], style)]
            short = sum(voice.style is None for _, voice in found)
            counts.update(all=len(found), shown=len(shown), short=short)
            emit(_line(*pair, json) for pair in shown)
    if style is None:
        return 0
    closing = f"{counts['shown']:,} of {counts['all']:,} passages are off the voice {style!r}."
    untold = f" {counts['short']:,} are too short to tell." if counts["short"] else ""
    print(closing + untold, file=sys.stderr)
    return int(counts["shown"] > 0)


def _is_off(voice: "Voice", style: str) -> bool:
    shares = voice.shares
    return bool(shares) and max(shares.values()) >= _OFF_VOICE_ODDS * shares[style]


def _line(passage: Located, voice: "Voice", json: bool) -> str:
    if json:
        shares = {name: round(share, 3) for name, share in voice.shares.items()}
        place = {"file": passage.file} if passage.file else {}
        fields = {"line": passage.number, "text": voice.text, "style": voice.style}
        return json_line({**place, **fields, "shares": shares})
    found = f"{voice.style} {voice.shares[voice.style]:.0%}" if voice.style else "too short to tell"
    where = f"{passage.file}:{passage.number}" if passage.file else passage.number
    return f"{where}\t{found}\t{' '.join(voice.text.split())}"
