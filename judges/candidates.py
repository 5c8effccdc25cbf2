"""Make more marked rows: have the chat model write a sheet, and join a reader's marks to it."""

import argparse
from pathlib import Path

import torch
from rows import table

from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.pretrained.prompts import FewShotPrompt, biased

INSTRUCTION = "Rewrite the text in the style that is asked for. Keep its meaning."
LABELS = "STYLE", "SOURCE", "REWRITE"


def write_sheet(cases: list[tuple[str, str, str]], sheet: Path) -> None:
    blocks = (
        "\n".join([str(number), *map(": ".join, zip(LABELS, case, strict=True))])
        for number, case in enumerate(cases)
    )
    sheet.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


@torch.inference_mode()
def candidates(sources: Path) -> list[tuple[str, str, str]]:
    rows = [row[:2] for row in table(sources)]
    chats = [FewShotPrompt(INSTRUCTION, [], [style]).chat(biased(text)) for style, text in rows]
    proposals = zip(rows, LocalBackend(pinned(CHAT_MODEL)).complete(chats), strict=True)
    return [(style, text, found[0].text) for (style, text), (found, _) in proposals if found]


def joined(sheet: Path, marks: Path) -> list[list[str]]:
    by_number = {number: rest for number, *rest in map(str.split, marks.read_text().splitlines())}
    blocks = (
        block.split("\n") for block in sheet.read_text(encoding="utf-8").strip().split("\n\n")
    )
    return [[line.partition(": ")[2] for line in case] + by_number[n] for n, *case in blocks]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path)
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("--sources", type=Path, help="a table that starts with style and source")
    step.add_argument("--marks", type=Path, help="print the sheet's rows with these marks")
    args = parser.parse_args()
    if args.sources:
        write_sheet(candidates(args.sources), args.sheet)
    else:
        print("style\tsource\trewrite\tfault\tstyled")
        print(*map("\t".join, joined(args.sheet, args.marks)), sep="\n")
