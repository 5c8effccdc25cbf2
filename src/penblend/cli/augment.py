import re
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from penblend.cli.data import read_data
from penblend.cli.options import DeviceFlag, Json, LayoutFlags, OutputFile, Requests, Resume, Server
from penblend.cli.progress import Meter
from penblend.cli.streams import emit
from penblend.corpus.corpus import Corpus
from penblend.corpus.layout import GUESS
from penblend.corpus.writing import table_header, table_line
from penblend.rewriting.resumable import resumable, write_partial
from penblend.storage.outputs import check_new_file, encoded_lines, table_kind

_UNNAMED = re.compile(r"column \d+")  # what the reader calls a column that has no header


def augment(
    data: Path,
    /,
    *,
    n: Annotated[int, Parameter(name="-n")] = 10,
    output: OutputFile = None,
    resume: Resume = False,
    base: str | None = None,
    encoder: str | None = None,
    paraphrase: bool = False,
    server: Server = None,
    requests: Requests = None,
    device: DeviceFlag = "auto",
    seed: int | None = None,
    json: Json = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Write new rows for each label of your data, as a table with its columns of text and label.

    Parameters
    ----------
    data
        A table, or a folder of LABEL.txt files.
    n
        How many rows for each label.
    base
        The chat model that writes them, by hub id or folder.
    encoder
        The sentence encoder that checks their labels. The default one knows English.
    paraphrase
        Say your own rows in other words, in place of writing new ones. This is slower.
    seed
        Repeats the output.
    """
    check_new_file(output)
    kind = table_kind(output, json) or (".tsv" if output else ".csv")
    with resumable(output, resume) as journal, Meter("Writing", "rows") as meter:
        corpus = read_data(data, layout)
        columns, meter.total = _columns(corpus), n * len(corpus.styles)
        run = {"data": [corpus.digest(), columns], "n": n, "base": base, "encoder": encoder}
        run |= {"paraphrase": paraphrase, "server": server, "device": device, "seed": seed}
        seed = journal.begin(run | {"json": json}, secrets.randbits(32) if seed is None else seed)
        from penblend.api.augment import Augmentation

        augmentation = Augmentation(
            corpus, n, base, encoder, paraphrase, server, requests, seed, device, journal
        )
        kept = 0

        def lines() -> Iterator[str]:
            nonlocal kept
            yield from table_header(columns, kind)
            for rows in augmentation.rounds():
                yield from (table_line(columns, (row, row.style), kind) for row in rows)
                kept += len(rows)
                meter.advance(len(rows), timed=journal.is_live)

        if output:
            write_partial(encoded_lines(lines(), output, "utf-8"), output)
        else:
            emit(lines())
    report = f"Kept {kept:,} of {augmentation.drawn:,} drafts, for {len(corpus.styles)} labels."
    print(report, file=sys.stderr)
    for kind, (alone, augmented) in augmentation.gains().items():
        print(
            f"Cross-validated on your rows, a classifier of {kind} goes from {alone:.1f}% right to "
            f"{augmented:.1f}%.",
            file=sys.stderr,
        )


def _columns(corpus: Corpus) -> tuple[str, str]:
    """Name the output's columns as the data's are named, where they have names."""
    named = {role: name for role, name in corpus.columns.items() if not _UNNAMED.fullmatch(name)}
    text, label = named.get("text", "text"), named.get("style", "label")
    return ("text", "label") if text == label else (text, label)
