from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import penblend
from penblend.cli.options import DeviceFlag, Json, OutputFile, Requests, Server
from penblend.cli.progress import Meter
from penblend.cli.streams import emit
from penblend.corpus.arguments import check_range
from penblend.corpus.styles.weights import parse_weights
from penblend.corpus.writing import table_header, table_line
from penblend.storage.outputs import check_new_file, table_kind
from penblend.text.limits import MAX_SAMPLES

_COLUMNS = ("text", "style")


def generate(
    model: Path,
    /,
    *,
    n: Annotated[int, Parameter(name="-n")] = 10,
    style: str | None = None,
    blend: str | None = None,
    mix: str | None = None,
    seed: int | None = None,
    temperature: float | None = None,
    top_p: float = 1,
    beam: int = 1,
    independent: bool = False,
    raw: bool = False,
    start: str = "",
    about: str = "",
    sentences: int = 1,
    server: Server = None,
    requests: Requests = None,
    device: DeviceFlag = "auto",
    output: OutputFile = None,
    json: Json = False,
) -> None:
    """Write new sentences. A .csv, .tsv or .jsonl output also gets each one's style.

    Parameters
    ----------
    model
        The model's folder or hub id.
    n
        How many sentences.
    style
        One style. With no style, blend or mix, all the styles are mixed evenly.
    blend
        Each sentence lies between these styles: travel=0.7,fiction=0.3.
    mix
        Each sentence has one style, in these shares: travel=0.7,fiction=0.3.
    seed
        Repeats the output.
    temperature
        0 is greedy, and more is more varied. The default is the recipe's.
    top_p
        Nucleus sampling: the share of probability to draw from.
    beam
        The width of a beam search, in place of sampling.
    independent
        Blend a separate draw from each Gaussian, instead of one shared draw.
    raw
        Keep every draw: no filters, steering or selection.
    start
        The words that each sample begins with. This and the next two need fluent or prompted.
    about
        A topic, such as rain.
    sentences
        Make each sample a paragraph of this many.
    """
    check_range("n", n, 0, MAX_SAMPLES, whole=True)
    check_new_file(output)
    kind = table_kind(output, json)
    loaded = penblend.load(model, server=server, requests=requests, device=device)
    from penblend.writing.options import GenerateOptions

    blended, mixed = (None if w is None else parse_weights(w, loaded.styles) for w in (blend, mix))
    decoding = seed, temperature, top_p, beam, independent, raw
    options = GenerateOptions(n, style, blended, mixed, *decoding, start, about, sentences)
    with Meter("Writing", "samples", n) as meter:
        rounds = meter.counted(loaded._generated(options))
        samples = chain(next(rounds, []), chain.from_iterable(rounds))  # refuses before any header
        if kind is None:
            emit(samples, output)
        else:
            rows = (table_line(_COLUMNS, (sample, sample.style), kind) for sample in samples)
            emit(chain(table_header(_COLUMNS, kind), rows), output)
