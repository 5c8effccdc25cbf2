import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import penblend
from penblend.cli.data import warn_of_idle_flags
from penblend.cli.options import InputFile, Json, LayoutFlags, OutputFile, named_controls
from penblend.cli.streams import check_new_file, chunks, emit, input_lines, is_typed, table_kind
from penblend.corpus.columns import columns_named, pair_columns, text_column
from penblend.corpus.corpus import style_key
from penblend.corpus.layout import GUESS
from penblend.corpus.reading import is_table
from penblend.corpus.table_files import JSON_KINDS, cell_text
from penblend.corpus.tables import Table, read_table
from penblend.corpus.text_files import kind
from penblend.corpus.writing import RESULT_COLUMNS, table_header, table_line
from penblend.documents.blocks import Block, line_blocks, markdown_blocks, text_blocks
from penblend.errors import PenblendWarning
from penblend.rewriting.rows import rewrite_rows
from penblend.text.differences import marked

if TYPE_CHECKING:
    from penblend import Model, Rewrite

Rewriting = Callable[..., list["Rewrite"]]  # (sources, **options)
RowControls = Callable[[list[Any]], dict[str, float | str]]
Shown = Callable[[str, str], str]  # (source, rewrite) -> what to print

_LINE_COLUMNS = ("source", "text", "status", "reason")


def rewrite(
    model: Path,
    /,
    *texts: str,
    to: str | None = None,
    from_style: Annotated[str | None, Parameter(name="--from")] = None,
    strength: float = 1,
    keep: tuple[str, ...] = (),
    change_names: bool = False,
    control: tuple[str, ...] = (),
    candidates: int | None = None,
    guidance: float = 0,
    plain: bool = False,
    mapping: str | None = None,
    fgim: bool = False,
    fgim_loss: Literal["classifier", "full"] = "classifier",
    input: InputFile = None,
    output: OutputFile = None,
    diff: bool = False,
    json: Json = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Rewrite sentences, a document or a table's column into another style.

    Parameters
    ----------
    model
        The model's folder or hub id.
    texts
        Sentences; otherwise --input or standard input is read.
    to
        The style wanted. A model of pairs defaults to its target.
    from_style
        The style that the text has; otherwise it is inferred.
    strength
        0 returns the input, and more changes more.
    keep
        A term that must survive exactly. Repeat the flag for more.
    change_names
        Let names, and quantities in words, change like any other words.
    control
        For a model of pairs: length=0.8, a ratio; or new=0.1, the share that is new; or the
        value of an attribute, such as tense=future. Repeat the flag for more.
    candidates
        How many rewrites to choose among. The default suits the model, and 1 is fastest.
    guidance
        How far to steer each choice away from the opposite style.
    plain
        One greedy pass, with no guidance, ranking or abstaining.
    mapping
        Move the vector with this mapping, fitted by `penblend map`.
    fgim
        Refine the mapping's answer by gradient steps, until its classifier is sure.
    fgim_loss
        What those steps follow: the classifier's loss, or the mapping's whole loss.
    diff
        Show the edits: [-removed-]{+added+}.
    """
    check_new_file(output, input)
    wanted_kind = table_kind(output, json)
    shown: Shown = marked if diff else lambda source, text: text
    controls = named_controls(control)
    reasons: Counter[str] = Counter()

    if input:
        warn_of_idle_flags(input, layout)
    if fgim_loss != "classifier" and not fgim:
        warnings.warn("--fgim-loss does nothing without --fgim.", PenblendWarning, stacklevel=1)

    def rewriting(loaded: "Model") -> Rewriting:
        call = partial(
            loaded.rewrite,
            to=to,
            candidates=candidates,
            guidance=guidance,
            mapping=mapping,
            fgim=fgim_loss if fgim else None,
            from_style=from_style,
            strength=strength,
            keep=keep,
            change_names=change_names,
            controls=controls,
            plain=plain,
        )
        call([])  # refuses bad options even when there is no input
        return lambda sources, **options: _counted(call(sources, **options), reasons)

    if input and not texts and is_table(input, layout):
        table = read_table(input, layout)
        pair = pair_columns(table, layout)
        column = pair[0] if pair else text_column(table, layout)
        usual = (
            ".jsonl" if kind(input) in JSON_KINDS else ".tsv" if kind(input) == ".tsv" else ".csv"
        )
        loaded = penblend.load(model)
        # Attributes describe a pair's target, so they say nothing of the way back.
        forward = to is None or style_key(to) == style_key(loaded.styles[-1])
        of_row = _row_controls(table, loaded._engine.attributes if forward else (), controls)
        emit(
            _table_lines(table, column, rewriting(loaded), of_row, wanted_kind or usual, shown),
            output,
        )
    else:
        lines = input_lines(texts, input, layout.encoding)
        if input and kind(input) in {".md", ".markdown"}:
            blocks = markdown_blocks(list(lines))
        else:
            blocks = text_blocks(lines, layout) if input or layout.lines else line_blocks(lines)
        batches = chunks(blocks, lambda block: len(block.text), is_typed(texts, input))
        emit(_document_lines(batches, rewriting(penblend.load(model)), wanted_kind, shown), output)
    for reason, count in reasons.most_common(5):
        print(f"{count:,} unchanged: {reason}", file=sys.stderr)


def _counted(results: list["Rewrite"], reasons: Counter[str]) -> list["Rewrite"]:
    # A reason's quoted part is the user's text; without it, the tally stays small.
    unchanged = (r for r in results if r.status == "unchanged" and r.source.strip())
    reasons.update(result.reason.partition(":")[0] for result in unchanged)
    return results


def _row_controls(
    table: Table, attributes: Collection[str], flags: dict[str, float | str]
) -> RowControls:
    """A column with an attribute's name sets it for each row, unless a flag does for all."""
    flagged = set(map(style_key, flags))
    columns = columns_named(table, [a for a in attributes if style_key(a) not in flagged]).items()
    return lambda row: (
        flags | {name: value for name, index in columns if (value := cell_text(row[index]).strip())}
    )


def _table_lines(
    table: Table, column: int, rewriting: Rewriting, controls: RowControls, kind: str, shown: Shown
) -> Iterator[str]:
    names = list(table.names)
    for name in RESULT_COLUMNS:
        while name in names:
            name += "_2"
        names.append(name)
    if above := table.skipped["rows above the table"]:
        print(f"{above} rows above the header are not copied.", file=sys.stderr)
    yield from table_header(names, kind)
    for rows in chunks(table.rows, lambda row: len(cell_text(row[column])), typed=False):
        options = [{"controls": controls(row)} for row in rows]
        results = rewrite_rows(rewriting, [cell_text(row[column]) for row in rows], options)
        for row, result in zip(rows, results, strict=True):
            text = shown(result.source, result.text)
            yield table_line(names, [*row, text, result.status, result.reason], kind)


def _document_lines(
    batches: Iterable[list[Block]], rewriting: Rewriting, kind: str | None, shown: Shown
) -> Iterator[str]:
    if kind:
        yield from table_header(_LINE_COLUMNS, kind)
    for blocks in batches:
        for block, result in zip(blocks, rewriting([b.text for b in blocks]), strict=True):
            for parts, line in zip(block.lines, block.laid_out(result.text), strict=True):
                source = "".join(parts)
                status = "unchanged" if line == source else "rewritten"
                row = source, shown(source, line), status, result.reason
                yield table_line(_LINE_COLUMNS, row, kind) if kind else row[1]
