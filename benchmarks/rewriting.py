"""Rewrite each job's lines with the default recipe and with the stock chat model, to be read.

Each job gets a folder, with the aligned files sources, asks, ours, stock and any people.
"""

import json
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from runs import measured, paired_task, parser, read, write, yelp_sources

import penblend
from penblend.inference.chat import Message
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend
from penblend.pretrained.examples import spread
from penblend.pretrained.prompts import FewShotPrompt, biased
from penblend.rewriting.rows import rewrite_rows
from penblend.text.metrics.words import words

PROFESSIONAL = "polite, professional business English"
OWN_LINES = Path(__file__).with_name("lines")
AUTHORS = {
    "austen": "put it in the English of a Jane Austen novel",
    "bible": "put it in the English of the King James Bible",
    "shakespeare": "put it in the English of Shakespeare",
}


class Line(NamedTuple):
    source: str
    ask: str  # what the stock model and the reader are told
    to: str | None = None
    person: str = ""  # a rewrite by a person
    controls: tuple = ()  # of (name, value)


class Job(NamedTuple):
    training: list  # the arguments of `penblend train`, but for -o
    lines: list[Line]
    pairs: list = []  # that the stock model is shown
    examples: list = []  # of the style, for the stock model


def yelp(args):
    wanted = [(text, to) for to, own in yelp_sources(args.data, args.dev).items() for text in own]
    people = [""] * len(wanted) if args.dev else read(args.data / "yelp/test/ref.0.txt")
    lines = [
        Line(text, f"make it a {to} review", to, person)
        for (text, to), person in zip(wanted, people, strict=True)
    ]
    return Job([args.data / "yelp/train"], lines[5::10])


def of_pairs(name, ask, args, shown=10):
    task, train = paired_task(args.data, name, args.dev), args.data / name / "train.tsv"
    both = zip(task.sources, task.references[0], strict=True)
    pairs = spread([row.split("\t")[:2] for row in read(train)[1:]], shown)
    return Job([train], [Line(source, ask, None, person) for source, person in both], pairs)


def ten_pairs(args):
    job = JOBS["paradetox"](args)
    write(path := args.out / "ten-pairs.tsv", map("\t".join, [("source", "target"), *job.pairs]))
    return job._replace(training=[path])


def king_james(args):
    job = of_pairs("kjv_web", AUTHORS["bible"], args)
    lines = [Line(line.person, line.ask, "source", line.source) for line in job.lines]
    return Job(job.training, lines, [pair[::-1] for pair in job.pairs])


def messages(args):
    texts = read(OWN_LINES / "dev_messages.txt" if args.dev else args.inputs / "messages.txt")
    lines = [Line(text, f"say it in {PROFESSIONAL}") for text in texts]
    return Job([f"--describe=professional={PROFESSIONAL}"], lines)


def support(args):
    firm, curt = (
        ("AppleSupport", "dev_curt_replies") if args.dev else ("TeamYouTube", "curt_replies")
    )
    replies = spread(read(args.data / f"support/train/{firm}.txt"), 12)
    write(path := args.out / "replies.txt", replies)
    ask = "say it as a warm, helpful support agent would"
    lines = [Line(text, ask) for text in read(OWN_LINES / f"{curt}.txt")]
    return Job([path], lines, examples=replies[:10])


def everyday(args):
    texts = read(OWN_LINES / "dev_everyday.txt" if args.dev else args.inputs / "everyday.txt")
    styles = list(AUTHORS)
    wanted = (styles[place * len(styles) // len(texts)] for place in range(len(texts)))
    lines = [Line(text, AUTHORS[to], to) for text, to in zip(texts, wanted, strict=True)]
    return Job([args.data / "open_styles/train"], lines)


def tense_voice(args):
    rows = read(args.data / "tense_voice" / ("valid.tsv" if args.dev else "test.tsv"))[1:]
    lines = []
    for source, target, tense, voice in (row.split("\t") for row in rows):
        wanted = (
            f"the {v} {name}" for name, v in [("tense", tense), ("voice", voice)] if v != "same"
        )
        controls = ("tense", tense), ("voice", voice)
        lines.append(Line(source, f"put it in {' and '.join(wanted)}", None, target, controls))
    return Job([args.data / "tense_voice/train.tsv", "--attributes=tense,voice"], lines)


JOBS = {
    "yelp": yelp,
    # On dev lines, the stock model did better with none of these noisy pairs than with ten.
    "turkcorpus": partial(of_pairs, "wikisimple", "say it more simply", shown=0),
    "messages": messages,
    "support": support,
    "onestop": partial(of_pairs, "onestop", "say it more simply", shown=3),
    "paradetox": partial(of_pairs, "paradetox", "say the same without the rudeness or swearing"),
    "ten_pairs": ten_pairs,
    "everyday": everyday,
    "kjv_web": king_james,
    "german": partial(of_pairs, "cocoa/de", "say it in German with Sie in place of du"),
    "french": partial(of_pairs, "cocoa/fr", "say it in French with vous in place of tu"),
    "tense_voice": tense_voice,
}


def model_of(args, name, job):
    """Train with no flag but -o, or reuse the model of an earlier run."""
    if not (folder := args.out / name / "model").exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        minutes = [f"--minutes={args.minutes}"] if args.minutes else []
        print(json.dumps({"job": name, **measured("train", *job.training, "-o", folder, *minutes)}))
    return penblend.load(folder)


def ours(model, lines):
    options = [{"to": line.to, "controls": dict(line.controls)} for line in lines]
    return rewrite_rows(model.rewrite, [line.source for line in lines], options)


class UntaggedBackend(LocalBackend):
    """It shares another's model, and asks for no tags."""

    def __init__(self, backend):
        vars(self).update(vars(backend))

    def _opening(self, chat):
        return ""


class StockBackend(UntaggedBackend):
    """It takes a reply's first whole line."""

    def _stops(self, chat, tokens):
        reply = self._reply(tokens)
        return reply.endswith("\n") and reply.rstrip(" \n*")[-1:] not in ":,"


def stock_chat(instruction, pairs, source):
    messages = [Message("system", f"{instruction} Reply with the rewrite only.")]
    for old, new in reversed(pairs):
        messages += [Message("user", f'Rewrite:\n"{old}"'), Message("assistant", new)]
    chat = FewShotPrompt(instruction, []).chat(biased(source))
    return chat._replace(messages=[*messages, chat.messages[-1]])


@torch.inference_mode()
def stock(backend, job, lines):
    """Ask once, greedily, with a plain instruction and no checks."""
    examples = "".join(f"\n{text}" for text in job.examples)
    more = f" Examples of the style:{examples}\n" if examples else ""
    chats = [stock_chat(f"Rewrite the text: {n.ask}.{more}", job.pairs, n.source) for n in lines]
    replies = zip(lines, StockBackend(backend).complete(chats), strict=True)
    return [found[0].text if found else line.source for line, (found, _) in replies]


def run(args, name, backend):
    job = JOBS[name](args)
    lines, model = (
        spread(job.lines[args.shift :] + job.lines[: args.shift], args.lines),
        model_of(args, name, job),
    )
    model._engine.backend = backend
    began = time.monotonic()
    results = ours(model, lines)
    middle = time.monotonic()
    columns = {"ours": [result.text for result in results], "stock": stock(backend, job, lines)}
    rates = len(lines) / (middle - began), len(lines) / (time.monotonic() - middle)

    sources, asks, _, people, _ = zip(*lines, strict=True)
    report = {"job": name, **Counter(result.status for result in results)}
    for (system, texts), rate in zip(columns.items(), rates, strict=True):
        exact = sum(words(a) == words(b) for a, b in zip(texts, people, strict=True)) / len(lines)
        report[system] = {"a second": round(rate, 2), "exact": round(100 * exact)}
    print(json.dumps(report), flush=True)
    columns |= {"sources": sources, "asks": asks, "reasons": [r.reason for r in results]}
    columns["statuses"] = [result.status for result in results]
    for system, texts in (columns | ({"people": people} if all(people) else {})).items():
        write(args.out / name / ("dev" if args.dev else "test") / f"{system}.txt", texts)


def arguments_of(description):
    arguments = parser(description, minutes=None)
    arguments.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    arguments.add_argument("--inputs", type=Path, help="has messages.txt and everyday.txt")
    arguments.add_argument("--lines", type=int, default=100, help="the most of each job")
    arguments.add_argument("--shift", type=int, default=0, help="take the lines this far along")
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning sets")
    return arguments


if __name__ == "__main__":
    args = arguments_of(__doc__).parse_args()
    backend = LocalBackend(pinned(CHAT_MODEL))
    with torch.inference_mode():
        assert backend.runtime  # it is loaded once for both sides, before either is timed
    for name in args.only:
        run(args, name, backend)
