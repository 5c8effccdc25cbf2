"""Time the chat model beside llama.cpp's server: start-up, one sentence at a time, and a batch."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import torch
from chat_speed import INSTRUCTION, rude_chats, timed
from rewriting import ten_pairs
from runs import measured, parser

from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.inference.server import ServerBackend
from penblend.pretrained.prompts import FewShotPrompt, biased

SINGLES, BATCH = 12, 32
SLOT_TOKENS = 768
FIRST = "this damn printer is jammed again"


@contextmanager
def serving(program, weights, slots):
    """Run llama.cpp's server on loopback, with as many threads as torch has."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = {"-m": weights, "-t": torch.get_num_threads(), "-np": slots, "-c": slots * SLOT_TOKENS}
    flags |= {"--host": "127.0.0.1", "--port": port}
    command = [program, *(str(part) for flag in flags.items() for part in flag)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(URLError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.1)
            yield ServerBackend(f"http://127.0.0.1:{port}/v1", slots)
        finally:
            server.kill()


def show(system, **figures):
    print(json.dumps({"system": system, **figures}), flush=True)


def time_ours(args, chats, job):
    if not (model := args.out / "speed-pairs").exists():
        measured("train", *job.training, "-o", model)
    measured("rewrite", model, FIRST)  # it puts the rounded weights and the prompt on disk
    show("penblend", run="command", **measured("rewrite", model, FIRST))
    backend = LocalBackend(pinned(CHAT_MODEL))
    backend.complete(chats[:1])
    seconds, _ = timed(backend, [[chat] for chat in chats[:SINGLES]])
    show("penblend", one_sentence=round(seconds / SINGLES, 2))
    show("penblend", a_second=round(BATCH / timed(backend, [chats])[0], 2))


def time_theirs(args, weights, chats, pairs):
    began = time.monotonic()
    with serving(args.program, weights, 1) as backend:
        backend.complete([FewShotPrompt(INSTRUCTION, pairs).chat(biased(FIRST))])
        show(weights.name, run="command", seconds=round(time.monotonic() - began, 1))
        backend.complete(chats[-1:])
        seconds, _ = timed(backend, [[chat] for chat in chats[:SINGLES]])
        show(weights.name, one_sentence=round(seconds / SINGLES, 2))
    for slots in args.slots:
        with serving(args.program, weights, slots) as backend:
            # Each slot reads the shared prompt before the clock starts.
            warming = FewShotPrompt(INSTRUCTION, []).chat(biased(FIRST))._replace(max_tokens=8)
            backend.complete([warming])
            backend.complete([warming] * slots)
            show(weights.name, slots=slots, a_second=round(BATCH / timed(backend, [chats])[0], 2))


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("program", type=Path, help="llama-server")
    arguments.add_argument("weights", type=Path, nargs="+", help="the chat model, as GGUF")
    arguments.add_argument("--slots", type=int, nargs="+", default=[4, 8])
    arguments.set_defaults(dev=True)
    args = arguments.parse_args()
    job, chats = ten_pairs(args), rude_chats(args.data, BATCH)
    for weights in args.weights:
        time_theirs(args, weights, chats, job.pairs)
    with torch.inference_mode():
        time_ours(args, chats, job)
