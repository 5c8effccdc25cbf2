"""Count the wrong rewrites of lines/faults.tsv that pass, and the right ones that do not."""

import json
from collections import Counter
from pathlib import Path

from runs import read

from penblend.checks.verification import Verification

if __name__ == "__main__":
    verification, counts = Verification(), Counter()
    rows = [line.split("\t") for line in read(Path(__file__).parent / "lines/faults.tsv")[1:]]
    for style, source, right, wrong, fault in rows:
        good, bad = verification([(source, right), (source, wrong)], style)
        counts[f"{fault}, passed"] += not bad.fault
        counts["right, refused"] += good.is_refused
        counts["right, for review"] += bool(good.fault) and not good.is_refused
    print(json.dumps({"cases": len(rows), **counts}))
