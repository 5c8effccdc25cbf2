"""Rewrite lines into voices that are learned from 12 examples each, beside the stock chat model.

It writes the aligned files sources, asks, ours, stock, statuses and reasons, to be read.
`described.py --marks --statuses` gives the figures of the status for them too.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import torch
from rewriting import AUTHORS, OWN_LINES, Job, Line, stock
from runs import parser, read, write

import penblend
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.pretrained.examples import spread

EXAMPLES, SHOWN_TO_READER = 12, 4
ASKS = AUTHORS | {"presidential": "put it in the English of a US president's speech"}


class Voice(NamedTuple):
    name: str  # which is "text" where neither system is told one
    ask: str  # what the reader is told
    examples: list[str]
    sources: list[str]


def voices(data, dev, lines):
    """Yield the half of the voices that is for tuning, or else the other half."""
    everyday = read(OWN_LINES / "suite_everyday.txt")[0 if dev else 1 :: 2]
    curt = read(OWN_LINES / f"{'dev_' * dev}curt_replies.txt")
    for turn, firm in enumerate(["AppleSupport"] if dev else ["TeamYouTube", "AdobeCare"]):
        examples = spread(read(data / f"support/train/{firm}.txt"), EXAMPLES)
        ask = "say it as a warm, helpful support agent would"
        yield Voice("text", ask, examples, spread(curt[turn:], lines))
    for turn, name in enumerate(["austen", "shakespeare"] if dev else ["bible", "presidential"]):
        examples = spread(read(data / f"open_styles/train/{name}.txt"), EXAMPLES)
        yield Voice(name, ASKS[name], examples, spread(everyday[turn:], lines))
    written = defaultdict(list)
    for voice, text in (row.split("\t") for row in read(OWN_LINES / "voices.tsv")[1:]):
        written[voice].append(text)
    for turn, voice in enumerate([*written][:4] if dev else [*written][4:]):
        examples = written[voice][:EXAMPLES]
        ask = f"say it in a voice that is {voice}, like: {' | '.join(examples[:SHOWN_TO_READER])}"
        yield Voice("text", ask, examples, spread(everyday[turn:], lines))


def rewritten(voice, backend):
    model = penblend.train(voice.examples, [voice.name] * len(voice.examples))
    model._engine.backend = backend
    results = model.rewrite(voice.sources)
    ask = ASKS.get(voice.name, "say it in the style of the examples")
    asked = [Line(source, ask) for source in voice.sources]
    return {
        "sources": voice.sources,
        "asks": [voice.ask] * len(results),
        "ours": [result.text for result in results],
        "stock": stock(backend, Job([], asked, examples=voice.examples[:10]), asked),
        "statuses": [result.status for result in results],
        "reasons": [result.reason for result in results],
    }


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("--lines", type=int, default=15, help="for each voice")
    arguments.add_argument("--dev", action="store_true", help="rewrite into the tuning voices")
    args, columns = arguments.parse_args(), defaultdict(list)
    backend = LocalBackend(pinned(CHAT_MODEL))
    for voice in voices(args.data, args.dev, args.lines):
        with torch.inference_mode():
            for name, texts in rewritten(voice, backend).items():
                columns[name] += texts
        print(voice.ask[:60], dict(Counter(columns["statuses"])), flush=True)
    for name, texts in columns.items():
        write(args.out / f"learned-{'dev' if args.dev else 'test'}" / f"{name}.txt", texts)
