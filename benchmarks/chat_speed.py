"""Time the chat model on a batch, beside a busy process, and on one sentence at a time."""

import json
import time
from unittest.mock import patch

import torch
from runs import busy_process, parser, read

from penblend.inference import drafting
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.pretrained.examples import spread
from penblend.pretrained.prompts import FewShotPrompt, biased

INSTRUCTION = "Rewrite the text: say the same without the rudeness or swearing."


def rude_chats(data, count):
    rows = spread(read(data / "paradetox/valid.tsv")[1:], count)
    return [FewShotPrompt(INSTRUCTION, []).chat(biased(row.split("\t")[0])) for row in rows]


def timed(backend, batches):
    began = time.monotonic()
    replies = [found for batch in batches for found, _ in backend.complete(batch)]
    return time.monotonic() - began, [[reply.text for reply in own] for own in replies]


def beside_a_busy_process(backend, chats):
    idle, _ = timed(backend, [chats])
    with busy_process():
        busy, _ = timed(backend, [chats])
    return {"idle seconds": round(idle, 1), "times as long when busy": round(busy / idle, 2)}


def one_at_a_time(backend, chats):
    singly = [[chat] for chat in chats]
    drafted, texts = timed(backend, singly)
    with patch.object(drafting, "_LONGEST_DRAFT", 0):
        plain, plain_texts = timed(backend, singly)
    return {
        "seconds a sentence": round(drafted / len(chats), 2),
        "with no drafts": round(plain / len(chats), 2),
        "equal": sum(a == b for a, b in zip(texts, plain_texts, strict=True)),
    }


if __name__ == "__main__":
    measures = {"busy": beside_a_busy_process, "single": one_at_a_time}
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    arguments.add_argument("--lines", type=int, default=12)
    args = arguments.parse_args()
    chats = rude_chats(args.data, args.lines)
    backend = LocalBackend(pinned(CHAT_MODEL))
    with torch.inference_mode():
        backend.complete(chats[:1])  # it loads the model and reads the shared prompt
        for name in args.only:
            print(json.dumps(measures[name](backend, chats)), flush=True)
