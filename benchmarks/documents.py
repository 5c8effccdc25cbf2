"""Rewrite whole documents and mails, beside the stock chat model.

Each kind gets a folder with the aligned files sources, asks, ours and stock, to be read. A line of
them is a document's block, in its order, or a whole mail.
"""

import argparse
import json
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import torch
from rewriting import PROFESSIONAL, Job, Line, UntaggedBackend, stock, stock_chat
from runs import read, write

import penblend
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.inference.reuse import keeping_models
from penblend.rewriting.pipeline import Rewriting
from penblend.text.context import uses
from penblend.text.documents.formats import paragraphs_of

HERE = Path(__file__).parent
NEW_LINE = " ⏎ "
ALSO_ALONE = 4  # every such document is rewritten with no context too


class WholeReplies(UntaggedBackend):
    """It keeps all the lines of a reply."""

    def _answer(self, chat, tokens):
        return self._reply(tokens).strip().strip('"')


def described(backend, style):
    model = penblend.train([], describe={"wanted": style})
    model._engine.backend = backend
    return model


def rewritten(backend, style, source, output):
    """Rewrite a file, and give the seconds that it took."""
    model, began = described(backend, style), time.monotonic()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    model.rewrite_file(source, output)
    return time.monotonic() - began


def drifting(terms, sources, texts):
    """Count the terms that some block lost."""
    pairs = list(zip(sources, texts, strict=True))
    return sum(any(uses(old, term) and not uses(new, term) for old, new in pairs) for term in terms)


def documents(backend, folder, part):
    columns, counts = defaultdict(list), Counter()
    rows = [row.split("\t") for row in read(HERE / "documents/index.tsv") if row.startswith(part)]
    for number, (name, style, named) in enumerate(rows):
        source, terms = HERE / "documents" / name, named.split("; ")
        ours, alone = folder / "with-context" / source.name, folder / "alone" / source.name
        seconds = rewritten(backend, style, source, ours)
        sources = paragraphs_of(source, None)
        asked = [Line(block, f"say it in {style}") for block in sources]
        blocks = {"ours": paragraphs_of(ours, None), "stock": stock(backend, Job([], asked), asked)}
        if number % ALSO_ALONE == 0:
            with patch.object(Rewriting, "contexts", lambda *_: {}):
                counts["some, seconds alone"] += rewritten(backend, style, source, alone)
            counts["some, drifting alone"] += drifting(terms, sources, paragraphs_of(alone, None))
            counts.update({"some, seconds": seconds, "some, terms": len(terms)})
        counts["terms"] += len(terms)
        for system, texts in blocks.items():
            counts[f"drifting, {system}"] += drifting(terms, sources, texts)
            columns[system] += texts
        columns["sources"] += sources
        columns["asks"] += [f"say this block of {source.name} in {style}"] * len(sources)
        print(json.dumps({"so far": name, **{k: round(v) for k, v in counts.items()}}), flush=True)
    return columns


def mails(backend, _, part):
    files = sorted((HERE / "mails" / part).iterdir())
    texts = [file.read_text(encoding="utf-8").strip() for file in files]
    chats = [stock_chat(f"Rewrite the text: say it in {PROFESSIONAL}.", [], text) for text in texts]
    replies = zip(texts, WholeReplies(backend).complete(chats), strict=True)
    columns = {
        "sources": texts,
        "asks": [f"say this mail in {PROFESSIONAL}, ready to send (⏎ ends a line)"] * len(texts),
        "ours": [result.text for result in described(backend, PROFESSIONAL).rewrite(texts)],
        "stock": [found[0].text if found else text for text, (found, _) in replies],
    }
    return {name: [re.sub(r"\s*\n\s*", NEW_LINE, t) for t in own] for name, own in columns.items()}


if __name__ == "__main__":
    kinds = {"documents": documents, "mails": mails}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--out", type=Path, default=Path("runs"))
    arguments.add_argument("--only", nargs="+", choices=kinds, default=list(kinds))
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning files")
    args, backend = arguments.parse_args(), LocalBackend(pinned(CHAT_MODEL))
    part = "dev" if args.dev else "test"
    with keeping_models(), torch.inference_mode():
        assert backend.runtime  # it is loaded before anything is timed
        for kind in args.only:
            folder = args.out / f"{kind}-{part}"
            for name, texts in kinds[kind](backend, folder, part).items():
                write(folder / f"{name}.txt", texts)
