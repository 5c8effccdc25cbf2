import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from penblend.cli.options import DeviceFlag, Encoding, Json
from penblend.cli.progress import Meter
from penblend.cli.streams import emit
from penblend.corpus.corpus import tidy
from penblend.corpus.writing import json_line
from penblend.errors import PenblendError
from penblend.text.faults import Fault, reason_for
from penblend.text.files import read_lines

_BATCH_LINES = 32


def verify(
    source: str,
    rewrite: str,
    /,
    *,
    description: Annotated[str, Parameter(name="--as")] = "",
    device: DeviceFlag = "auto",
    encoding: Encoding = None,
    json: Json = False,
) -> int:
    """Check that any system's rewrites keep their meaning, and exit with 1 if one may not.

    Parameters
    ----------
    source
        A text, or a file with one on each line.
    rewrite
        Its rewrite, or a file with one on each line.
    description
        The style that was asked for, which says what may rightly change.
    """
    pairs = _pairs(source, rewrite, encoding)
    from penblend.checks.verification import Verification
    from penblend.inference.devices import chosen_device

    verification, failed = Verification(chosen_device(device)), 0
    verification.models.prepare(old for old, _ in pairs)
    batches = (pairs[start : start + _BATCH_LINES] for start in range(0, len(pairs), _BATCH_LINES))
    with Meter("Verifying", "lines", len(pairs)) as meter:
        for batch in meter.counted(batches):
            findings = verification(batch, description)
            failed += sum(bool(finding.fault) for finding in findings)
            emit(
                _line(*pair, found.chance, found.fault, json)
                for pair, found in zip(batch, findings, strict=True)
            )
    if failed:
        print(f"{failed:,} of {len(pairs):,} did not pass.", file=sys.stderr)
    return int(failed > 0)


def _line(source: str, rewrite: str, chance: float, fault: Fault | None, json: bool) -> str:
    found = {"passed": not fault, "chance": round(chance, 3), "reason": reason_for(fault)}
    if json:
        return json_line({"source": source, "rewrite": rewrite, **found})
    return f"{chance:.2f}\t{reason_for(fault) or 'passed'}"


def _pairs(source: str, rewrite: str, encoding: str | None) -> list[tuple[str, str]]:
    """Read two files line by line, or else take the two arguments as texts."""
    if os.path.isfile(source) != os.path.isfile(rewrite):
        file, other = (source, rewrite) if os.path.isfile(source) else (rewrite, source)
        raise PenblendError(f"Give two files or two texts: {file} is a file, and {other!r} is not.")
    old, new = (
        list(map(tidy, read_lines(Path(given), encoding) if os.path.isfile(given) else [given]))
        for given in (source, rewrite)
    )
    if len(old) != len(new):
        raise PenblendError(f"{source} has {len(old):,} lines, and {rewrite} has {len(new):,}.")
    return list(zip(old, new, strict=True))
