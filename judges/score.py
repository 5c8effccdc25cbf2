"""Score adapters on marked candidates, in the form of data/marked, as the product runs them."""

import argparse
import json
from pathlib import Path

import torch
from rows import NO_FAULT, marked

from penblend.checks.judge import FAITHFUL
from penblend.checks.verifier import Verifier, opinions_of


def auc(chances: torch.Tensor, is_right: torch.Tensor) -> float:
    """Give the chance that a right line is ranked above a wrong one."""
    gaps = chances[is_right, None] - chances[~is_right]
    return round(float((gaps.sign() + 1).mean() / 2), 3)


def main(args: argparse.Namespace) -> None:
    rows = marked(args.marks)
    is_faithful = torch.tensor([row.fault == NO_FAULT for row in rows])
    for adapter in args.adapters:
        opinions = opinions_of(Verifier(args.base, adapter).logits([row.case for row in rows]))
        faithful, styled = torch.tensor([(found.faithful, found.styled) for found in opinions]).T
        passed = faithful >= FAITHFUL
        figures = {
            "content AUC": auc(faithful, is_faithful),
            "style AUC": auc(styled, torch.tensor([row.styled for row in rows])),
            "passed": round(100 * float(passed.float().mean())),
            "faithful, of those": round(100 * float(is_faithful[passed].float().mean())),
        }
        print(json.dumps({"adapter": str(adapter), **figures}), flush=True)
        if args.opinions:
            adapter.with_suffix(".json").write_text(
                json.dumps([[a, b.name, c] for a, b, c in opinions])
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("marks", type=Path)
    parser.add_argument("base")
    parser.add_argument("adapters", type=Path, nargs="+")
    parser.add_argument("--opinions", action="store_true", help="write them beside each adapter")
    main(parser.parse_args())
