"""Time and peak memory of `penblend rewrite` on 100 lines, and on ten times as many."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from runs import measured, read, write

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("pairs", type=Path, help="a TSV file with 1,000 different sources")
    args = arguments.parse_args()
    sources = list(dict.fromkeys(row.split("\t")[0] for row in read(args.pairs)[1:]))[:1000]
    with TemporaryDirectory() as folder:
        for lines in sources[::10], sources:
            write(path := Path(folder, f"{len(lines)}.txt"), lines)
            cost = measured(
                "rewrite", args.model, "-i", path, "-o", path.with_stem(f"new{len(lines)}")
            )
            print(json.dumps({"lines": len(lines), **cost}), flush=True)
