from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from penblend.cli.options import LayoutFlags
from penblend.cli.progress import Meter
from penblend.cli.streams import emit
from penblend.corpus.layout import GUESS
from penblend.corpus.writing import json_line
from penblend.storage.outputs import check_new_file


def evaluate(
    system: Path,
    test: Path,
    /,
    *,
    train: Path,
    to: str | None = None,
    reference: tuple[Path, ...] = (),
    pool: int | None = None,
    seed: int = 0,
    report: Path | None = None,
    json: Annotated[bool, Parameter(help="Print one JSON object.")] = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Score a model, or another system's output, beside real text and copying.

    Parameters
    ----------
    system
        A model; or rewrites of the test set, one a line; or samples labelled with their styles.
    test
        Held-out sentences or pairs.
    train
        The data that the judge and the language model are fitted on.
    to
        The style that every rewrite should have; otherwise the one after its source's.
    reference
        A file of reference rewrites, one for each test sentence. Repeat the flag for more.
    pool
        How many samples to score for each style and blend. The default is 1,000; or from a
        pretrained model 30, and none if it learned from pairs.
    seed
        For sampling, the judge and the intervals.
    report
        Also write the scores, charts and examples to this new HTML file.
    """
    check_new_file(report)
    from penblend.evaluation.evaluate import evaluate_files
    from penblend.evaluation.page import report_page
    from penblend.evaluation.tables import report_lines

    evaluation = evaluate_files(system, test, train, layout, to, reference, pool, seed, Meter)
    heading = f"{system.resolve().name}, tested on {test.resolve().name}"
    emit([json_line(evaluation.report)] if json else report_lines(evaluation, heading))
    if report:
        with Meter("Making the report"):
            emit([report_page(evaluation, heading)], report)
